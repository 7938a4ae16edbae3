//! The only code that calls LLVM, or knows which release it is. It knows nothing of how the back end behaves.
//!
//! inkwell owns the context, modules, target and passes. Its value accessors panic on valid IR
//! (metadata operands, target types), so `ir` reads values through the C API instead. No type of either leaves here.
#![allow(unsafe_code, reason = "LLVM's C API")]

mod plain;

pub use plain::*;

with_llvm! {
    mod compile;
    mod disassemble;
    mod excerpt;
    mod facts;
    mod fatal;
    mod instance;
    pub mod ir;
    mod link;
    mod load;
    mod passes;
    mod write;

    pub use compile::compile;
    pub use disassemble::{inspect, recover};
    pub use excerpt::excerpt;
    pub use facts::facts;
    pub use fatal::{die, die_on_fatal_errors};
    pub use instance::Instance;
    pub use link::optimize_at_link;
    pub use load::load;
    pub use passes::PassRunner;
}

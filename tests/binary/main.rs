//! Calls and frames recovered from machine code, checked against what the compiler says it emitted.

#[path = "../support/mod.rs"]
mod support;

mod calls;
mod causes;
mod compiler;
mod frames;
mod hidden;
mod linking;
mod source;
mod uncounted;
mod worker;

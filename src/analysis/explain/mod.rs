//! What lies behind a kernel's figures, for findings and for `why`.

mod causes;
pub mod edit;
pub mod frames;
pub mod functions;
pub mod guess;
mod kernel;
pub mod lds;
pub mod machine;
pub mod objects;
pub mod registers;
pub mod rows;
pub mod runtimes;
pub mod spills;
pub mod words;

pub use causes::{CauseDetail, ExplainedCause};
pub use kernel::{Explanation, most_notable, predicted_peak};

//! What lies behind a kernel's figures, for findings and for `why`.

mod causes;
pub mod frames;
pub mod functions;
pub mod guess;
mod kernel;
pub mod lds;
pub mod words;

pub use causes::{CauseDetail, ExplainedCause};
pub use kernel::{Explanation, most_notable};

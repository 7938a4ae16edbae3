//! What lies behind a kernel's figures, for findings and for `why`.

pub mod guess;
pub mod lds;
pub mod words;

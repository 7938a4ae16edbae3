//! Functions, calls and frames, recovered from machine code.

use serde::{Deserialize, Serialize};

use crate::program::Program;

#[derive(Debug, Serialize, Deserialize)]
pub struct Recovered {
    pub program: Program,
    pub notes: Vec<String>,
}

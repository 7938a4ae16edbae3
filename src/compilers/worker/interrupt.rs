//! The flag by which another thread ends a command early.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::problem::Problem;

#[derive(Clone, Default)]
pub struct Interrupt(pub Arc<AtomicBool>);

impl Interrupt {
    /// An error once the flag is set.
    pub fn check(&self) -> Result<(), Problem> {
        if self.0.load(Ordering::Relaxed) { Err(Problem::tool("it was interrupted")) } else { Ok(()) }
    }
}

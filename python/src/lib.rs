//! The module `scratchlint._native`: runs one command of the public library, and gives its JSON and its table.

mod commands;
mod runner;

use std::path::PathBuf;

use pyo3::prelude::*;
use scratchlint::Analyzer;

use commands::{Answer, Call};

/// The workers and threads of one process. A forked child makes its own.
#[pyclass(frozen, module = "scratchlint._native")]
struct Engine {
    workers: Analyzer,
    runner: runner::Runner,
}

#[pymethods]
impl Engine {
    #[new]
    fn new(worker: Option<PathBuf>) -> Self {
        Self { workers: worker.map_or_else(Analyzer::new, Analyzer::with_worker), runner: Default::default() }
    }

    fn run(&self, py: Python<'_>, call: Call) -> PyResult<Answer> {
        self.runner.run(py, |interrupt| call.answer(self.workers.sharing_workers().stop_on(interrupt)))
    }
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<Engine>()
}

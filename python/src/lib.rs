//! The module `scratchlint._native`: runs one command of the public library, and gives its JSON and its table.

mod call;
mod runner;

use std::path::PathBuf;

use pyo3::prelude::*;
use scratchlint::Analyzer;

use call::Call;
use pyo3::exceptions::PyTypeError;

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

    /// Gives the exit status, the JSON and the table. The table is `None` if the command could not begin.
    fn run(&self, py: Python<'_>, call: Call) -> PyResult<(u8, String, Option<String>)> {
        let answer = self
            .runner
            .run(py, |interrupt| call.answer(self.workers.sharing_workers().stop_on(interrupt)))?;
        let answer = answer.map_err(|misuse| PyTypeError::new_err(misuse.to_string()))?;
        Ok((answer.status as u8, answer.document, answer.table))
    }
}

#[pyfunction]
fn triton_caches() -> Vec<PathBuf> {
    scratchlint::call::triton_caches()
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(triton_caches, module)?)?;
    module.add_class::<Engine>()
}

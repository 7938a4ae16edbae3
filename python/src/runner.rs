//! Runs a job without the GIL, while the caller's thread watches for Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// As much as a program's main thread has.
const STACK_BYTES: usize = 8 << 20;
/// Each has a thread for each core, and starts quickly.
const MOST_IDLE_POOLS: usize = 2;

/// Each call has a pool to itself, so that none waits behind another's compile.
/// Rayon's global pool would not do: a forked child has none of its threads.
#[derive(Default)]
pub struct Runner {
    idle: Mutex<Vec<ThreadPool>>,
}

impl Runner {
    /// If a signal handler raises, the job's flag is set, and the exception is passed on once the job has ended.
    pub fn run<T: Send>(&self, py: Python<'_>, job: impl FnOnce(Arc<AtomicBool>) -> T + Send) -> PyResult<T> {
        let waiting = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let pool = waiting
            .map_or_else(|| ThreadPoolBuilder::new().stack_size(STACK_BYTES).build(), Ok)
            .map_err(|error| PyRuntimeError::new_err(format!("cannot start threads: {error}")))?;
        let outcome = py.detach(|| run_watching_signals(&pool, job));
        self.keep_if_needed(pool);
        outcome
    }

    /// A burst of calls must not leave its threads behind.
    fn keep_if_needed(&self, pool: ThreadPool) {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        if idle.len() < MOST_IDLE_POOLS {
            idle.push(pool);
        }
    }
}

fn run_watching_signals<T: Send>(
    pool: &ThreadPool,
    job: impl FnOnce(Arc<AtomicBool>) -> T + Send,
) -> PyResult<T> {
    let interrupt = Arc::new(AtomicBool::new(false));
    let (done, result) = mpsc::channel();
    pool.in_place_scope(|scope| {
        let flag = interrupt.clone();
        scope.spawn(move |_| drop(done.send(job(flag))));
        loop {
            match result.recv_timeout(SIGNAL_INTERVAL) {
                Ok(answer) => return Ok(answer),
                // The job has panicked, and the scope passes that on.
                Err(RecvTimeoutError::Disconnected) => return Err(PyRuntimeError::new_err("the job died")),
                Err(RecvTimeoutError::Timeout) => {}
            }
            // A daemon thread can be here while the interpreter shuts down.
            if let Some(Err(raised)) = Python::try_attach(|py| py.check_signals()) {
                interrupt.store(true, Ordering::Relaxed);
                return Err(raised);
            }
        }
    })
}

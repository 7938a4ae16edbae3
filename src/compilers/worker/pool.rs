//! Worker processes: started when first needed, kept across files, replaced when they die.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use super::process::Worker;
use super::{Interrupt, Job, Limits, Llvm, wire};
use crate::ir::llvm::Refusal;
use crate::support::problem::Problem;
use crate::support::resources::cores;

/// A worker keeps the memory of its largest job, so after one this large it is not kept.
const LARGE_JOB_BYTES: usize = 8 << 20;

/// As many workers as there are threads asking at once. No more than one for each core stay idle.
#[derive(Clone, Default)]
pub struct Workers {
    idle: Arc<Mutex<Vec<Worker>>>,
    /// Unset, it is looked for.
    program: Option<PathBuf>,
    interrupt: Interrupt,
}

impl Workers {
    pub fn of_program(program: PathBuf) -> Self {
        Self { program: Some(program), ..Self::default() }
    }

    fn keep_if_needed(&self, worker: Worker) {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        if idle.len() < cores() {
            idle.push(worker);
        }
    }
}

impl Llvm for Workers {
    fn share(&self, interrupt: Interrupt) -> Box<dyn Llvm> {
        Box::new(Self { interrupt, ..self.clone() })
    }

    fn run(&self, job: &Job<'_>) -> Result<Vec<u8>, Refusal> {
        self.interrupt.check()?;
        let limits = Limits::from_environment()?;
        let request = postcard::to_stdvec(job).map_err(Problem::tool)?;
        let waiting = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut worker = match waiting.and_then(Worker::if_still_fit) {
            Some(worker) => worker,
            None => Worker::start(self.program.as_deref(), &limits)?,
        };
        let answer = worker.exchange(Some(&request), limits.time(job, request.len()), &self.interrupt);
        let mut answer = answer.map_err(|cause| match job {
            Job::Run(invocation) => {
                Refusal::of_tool(format!("{} did not finish: {cause}", invocation.program.display()))
            }
            _ => Refusal::unreadable(format!("LLVM failed on this input: {cause}")),
        })?;
        if request.len().max(answer.len()) < LARGE_JOB_BYTES {
            self.keep_if_needed(worker);
        }
        match answer.pop() {
            Some(wire::DONE) => Ok(answer),
            ending => Err(wire::refusal(&answer, ending)),
        }
    }
}

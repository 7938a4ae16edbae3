//! A build's commands, each of which is asked for its jobs at most once.

use std::sync::OnceLock;

use super::database::Entry;
use super::driver::{self, Jobs};
use super::job::DeviceJob;
use crate::compilers::toolchain::Tools;
use crate::ir::llvm::Ir;
use crate::program::Program;
use crate::support::problem::Problem;

pub struct Build<'a> {
    pub entries: Vec<Entry>,
    pub tools: &'a Tools,
    jobs: Vec<OnceLock<Result<Jobs, Problem>>>,
}

/// One source for one target.
#[derive(Clone)]
pub struct Task<'a> {
    /// The position of its entry.
    pub position: usize,
    pub entry: &'a Entry,
    pub job: &'a DeviceJob,
    /// The kernels that were asked for, if not all were.
    pub kernels: Option<Vec<String>>,
}

impl<'a> Build<'a> {
    pub fn new(entries: Vec<Entry>, tools: &'a Tools) -> Self {
        Self { jobs: entries.iter().map(|_| OnceLock::new()).collect(), entries, tools }
    }

    pub fn jobs(&self, position: usize) -> Result<&Jobs, &Problem> {
        let entry = &self.entries[position];
        let ask = || driver::device_jobs(entry, self.tools.llvm()).map_err(|problem| problem.at(&entry.name));
        self.jobs[position].get_or_init(ask).as_ref()
    }

    /// None for a command that fails.
    pub fn tasks(&self, position: usize) -> Vec<Task<'_>> {
        let jobs = self.jobs(position).map_or(&[][..], |jobs| &jobs.for_gpus);
        jobs.iter().map(|job| Task { position, entry: &self.entries[position], job, kernels: None }).collect()
    }
}

impl Task<'_> {
    pub fn is_same_as(&self, other: &Task<'_>) -> bool {
        std::ptr::eq(self.job, other.job)
    }
}

/// The functions of the `bitcode` that `job` made.
pub fn outline(job: &DeviceJob, bitcode: &[u8], tools: &Tools) -> Result<Program, Problem> {
    match (tools.llvm().outline(Ir { bytes: bitcode, writer: None }), job.clang()) {
        (Err(refusal), Some(clang)) if refusal.is_unreadable => {
            let text = tools.of_program(&clang)?.disassemble(bitcode, tools.llvm())?;
            Ok(tools.llvm().outline(Ir { bytes: &text, writer: None })?)
        }
        (outcome, _) => Ok(outcome?),
    }
}

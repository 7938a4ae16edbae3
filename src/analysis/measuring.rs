//! `--measure`: compiles what the wanted kernels need, on all cores.

use rayon::prelude::*;

use super::{Modules, Plan};
use crate::codeobject;
use crate::compilers::toolchain::Tools;
use crate::ir::llvm::{Compiled, Form, Request};
use crate::model::{Measurement, ModuleSplitter};
use crate::program::{FunctionId, Program};
use crate::support::problem::Problem;
use crate::target::Codegen;

/// More partitions than threads make up for how roughly their cost is known.
const PARTITIONS_PER_THREAD: usize = 3;

pub struct Measurer<'a> {
    pub modules: &'a Modules<'a>,
    pub plan: &'a Plan,
    pub codegen: &'a Codegen,
    pub wants_pressure: bool,
    pub tools: &'a Tools,
}

impl Measurer<'_> {
    /// Gives `program` the real frames of `kernels` and their callees, and perhaps of others.
    pub fn measure(
        &self,
        program: &mut Program,
        as_written: Option<&Program>,
        kernels: &[FunctionId],
    ) -> Result<Measurement, Problem> {
        let requests = as_written.and_then(|as_written| self.requests(as_written, program, kernels));
        let parts = requests.unwrap_or_default();
        let is_cut = parts.iter().any(|request| !request.dropped.is_empty());
        let mut outcomes = Vec::new();
        if is_cut {
            let compiled = parts.into_iter().par_bridge().map(|request| self.compile(request));
            outcomes = compiled.collect::<Result<_, _>>().unwrap_or_default();
        }
        // A compiler can fail on a part of a module that it takes whole.
        if outcomes.is_empty() {
            outcomes.push(self.compile(Request::whole(Form::Assembly))?);
        }
        let mut measurement = Measurement::default();
        for (request, compiled) in outcomes {
            let listing =
                codeobject::read_with(&compiled.object, self.wants_pressure).map_err(Problem::tool)?;
            measurement
                .add(
                    program,
                    (listing, &compiled.remarks),
                    &request.dropped,
                    self.codegen,
                    self.plan.is_faithful(),
                )
                .map_err(Problem::tool)?;
        }
        Ok(measurement)
    }

    fn compile(&self, request: Request) -> Result<(Request, Compiled), Problem> {
        let request = Request { llvm_options: self.plan.llvm_options.clone(), ..request };
        let compiled = self.modules.compile(self.plan, self.codegen, &request, self.tools)?;
        Ok((request, compiled))
    }

    fn requests(
        &self,
        as_written: &Program,
        program: &Program,
        kernels: &[FunctionId],
    ) -> Option<Vec<Request>> {
        if !self.modules.can_be_cut(self.plan) {
            return None;
        }
        // Each partition would repeat the link-time optimization of the whole.
        let threads = if self.codegen.optimizes_at_link { 1 } else { rayon::current_num_threads() };
        let splitter = ModuleSplitter::new(as_written, program, self.codegen.release());
        let partitions =
            splitter.partitions(kernels, if threads > 1 { threads * PARTITIONS_PER_THREAD } else { 1 })?;
        let request = |partition| Request {
            dropped: splitter.dropped_from(partition),
            ..Request::whole(Form::Assembly)
        };
        Some(partitions.iter().map(request).collect())
    }
}

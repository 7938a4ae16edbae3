//! IR in the forms in which `advise` changes it: as text, and made again from its source.

use rustc_hash::FxHashSet;

use super::{Modules, Plan};
use crate::compilers::toolchain::{Backend, Tools};
use crate::compilers::worker::Job;
use crate::ir::llvm::Ir;
use crate::ir::text::{bitcode, without_bodies};
use crate::support::problem::Problem;
use crate::support::text::without_byte_order_mark;
use crate::target::Codegen;

impl Modules<'_> {
    /// Text that the plan's compiler reads, without the bodies of the `dropped` functions.
    pub fn to_text(
        &self,
        plan: &Plan,
        codegen: &Codegen,
        dropped: Vec<String>,
        tools: &Tools,
    ) -> Result<Vec<u8>, Problem> {
        let (Backend::External(toolchain), Some(file)) = (&plan.backend, self.only_file()) else {
            let job = Job::Extract {
                modules: self.readable(),
                codegen: codegen.clone(),
                dropped,
                optimizes: false,
            };
            return Ok(tools.llvm().run(&job)?);
        };
        let text = if bitcode::starts(file) {
            toolchain.disassemble(file, tools.llvm())?
        } else {
            without_byte_order_mark(file).to_vec()
        };
        let dropped: FxHashSet<&[u8]> = dropped.iter().map(|name| name.as_bytes()).collect();
        Ok(without_bodies(&text, |name| dropped.contains(name)).unwrap_or(text))
    }

    pub fn has_source(&self) -> bool {
        self.command.is_some() && self.only_file().is_some()
    }

    /// What its compile command makes with these options too.
    pub fn rebuilt_with(&self, options: &[String], tools: &Tools) -> Result<Modules<'static>, Problem> {
        let command = self.command.as_ref().ok_or_else(|| Problem::input("it has no compile command"))?;
        Ok(self.made_as(command.again_with(options, tools)?))
    }
}

/// Runs the optimizer of the plan's compiler over `text`.
pub fn optimized(text: &[u8], plan: &Plan, codegen: &Codegen, tools: &Tools) -> Result<Vec<u8>, Problem> {
    if let Backend::External(toolchain) = &plan.backend {
        return toolchain.optimize(text, codegen, tools.llvm());
    }
    let (modules, codegen) =
        (vec![Ir { bytes: text, writer: None }], Codegen { optimizes_at_link: false, ..codegen.clone() });
    Ok(tools.llvm().run(&Job::Extract { modules, codegen, dropped: Vec::new(), optimizes: true })?)
}

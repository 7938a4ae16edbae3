//! IR in the forms in which `advise` changes it: as text, and made again from its source.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::{Modules, Plan};
use crate::compilers::sources::Command;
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

    /// What makes it from source.
    pub fn command(&self) -> Option<&Command> {
        self.only_file().and(self.command.as_ref())
    }

    pub fn sources(&self) -> Vec<PathBuf> {
        self.command().map(Command::sources).unwrap_or_default()
    }

    /// Whether it is made from source, and its line tables may name this file.
    pub fn has_code_from(&self, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().as_encoded_bytes();
        self.command.is_some() && self.only_file().is_some_and(|ir| memchr::memmem::find(ir, name).is_some())
    }

    /// With the kernels that a named header does not lead to.
    pub fn with_all_kernels(&self) -> Self {
        Self { kernels: None, ..self.clone() }
    }

    /// What [`Command::again_with`] makes.
    pub fn rebuilt_with(
        &self,
        arguments: &[String],
        copies: &[(&Path, String)],
        tools: &Tools,
    ) -> Result<Modules<'static>, Problem> {
        let command = self.command().ok_or_else(|| Problem::input("it has no compile command"))?;
        Ok(self.made_as(command.again_with(arguments, copies, tools)?))
    }
}

/// Runs the optimizer of the plan's compiler over `text`.
pub fn optimized(text: &[u8], plan: &Plan, codegen: &Codegen, tools: &Tools) -> Result<Vec<u8>, Problem> {
    if let Backend::External(toolchain) = &plan.backend {
        return toolchain.optimize(text, codegen, tools.llvm());
    }
    let modules = vec![Ir { bytes: text, writer: None }];
    let codegen = Codegen { optimizes_at_link: false, ..codegen.clone() };
    Ok(tools.llvm().run(&Job::Extract { modules, codegen, dropped: Vec::new(), optimizes: true })?)
}

//! Bitcode to text and back, by the toolchain that wrote it. That is how any release's bitcode can be read.

use std::path::Path;
use std::sync::Arc;

use super::generate::CLANG_ON_IR;
use super::{Toolchain, Tools, run};
use crate::compilers::worker::{Invocation, Llvm};
use crate::ir::llvm::BUILT_IN;
use crate::ir::text::bitcode;
use crate::support::problem::Problem;
use crate::target::{Codegen, Compiler, Producer, TRIPLE};

impl Toolchain {
    pub fn disassemble(&self, bitcode: &[u8], llvm: &dyn Llvm) -> Result<Vec<u8>, Problem> {
        self.convert(bitcode, true, llvm)
    }

    pub fn assemble(&self, text: &[u8], llvm: &dyn Llvm) -> Result<Vec<u8>, Problem> {
        self.convert(text, false, llvm)
    }

    /// Text through the optimizer.
    pub fn optimize(&self, text: &[u8], codegen: &Codegen, llvm: &dyn Llvm) -> Result<Vec<u8>, Problem> {
        let cpu = format!("-mcpu={}", codegen.cpu.value.processor);
        let invocation = match (&self.programs.opt, &self.programs.clang) {
            (Some(opt), _) => Invocation::new(
                opt,
                [&*cpu, &format!("-passes={}", codegen.optimizer_pipeline()), "-S", "-o", "-", "-"],
                text,
            ),
            (None, Some(clang)) => {
                let target = format!("--target={TRIPLE}");
                let level = format!("-O{}", codegen.opt_level.value);
                let on_ir = CLANG_ON_IR
                    .into_iter()
                    .filter(|word| !["-Xclang", "-disable-llvm-passes"].contains(word));
                Invocation::new(
                    clang,
                    [&*target, &cpu, &level, "-emit-llvm", "-S"].into_iter().chain(on_ir),
                    text,
                )
            }
            (None, None) => {
                return Err(Problem::tool(format!("there is neither opt nor clang beside {}", self.label)));
            }
        };
        Ok(run(invocation, llvm)?.0)
    }

    /// Whether it has a program for [`Self::disassemble`] and [`Self::assemble`].
    pub fn converts(&self) -> bool {
        self.programs.opt.is_some() || self.programs.clang.is_some()
    }

    fn convert(&self, module: &[u8], to_text: bool, llvm: &dyn Llvm) -> Result<Vec<u8>, Problem> {
        let invocation = match (&self.programs.opt, &self.programs.clang) {
            (Some(opt), _) => {
                Invocation::new(opt, ["-o", "-", "-"].into_iter().chain(to_text.then_some("-S")), module)
            }
            (None, Some(clang)) => {
                let triple = bitcode::triple(module).filter(|triple| !triple.is_empty());
                let target = format!("--target={}", triple.as_deref().unwrap_or(TRIPLE));
                let form =
                    [&*target, "-emit-llvm", "-fno-discard-value-names", if to_text { "-S" } else { "-c" }];
                Invocation::new(clang, form.into_iter().chain(CLANG_ON_IR), module)
            }
            (None, None) => {
                return Err(Problem::tool(format!("there is neither opt nor clang beside {}", self.label)));
            }
        };
        match run(invocation, llvm)? {
            (converted, _) if converted.is_empty() => {
                Err(Problem::tool(format!("{} wrote nothing", self.label)))
            }
            (converted, _) => Ok(converted),
        }
    }
}

impl Tools {
    /// The text of bitcode from `producer`, which the built-in LLVM refused with `refusal`.
    ///
    /// `clang` is that of its compile command.
    pub fn translate(
        &self,
        bitcode: &[u8],
        producer: &Producer,
        clang: Option<&Path>,
        refusal: &str,
    ) -> Result<Vec<u8>, Problem> {
        let name = &producer.text;
        let writer = producer.compiler.ok_or_else(|| Problem::tool(refusal))?;
        let Some(toolchain) = self.reader_for(writer, clang)? else {
            return Err(Problem::tool(format!(
                "{name} wrote this bitcode, which the built-in {BUILT_IN} cannot read ({refusal}): \
                 pass --toolchain with the folder of that compiler, or give text (-S -emit-llvm)"
            )));
        };
        toolchain.disassemble(bitcode, self.llvm()).map_err(|failure| Problem::tool(match toolchain.compiler.merged_with(writer) {
            Some(_) => format!("this bitcode must be read by its own toolchain, and {failure}"),
            None => format!(
                "{name} wrote this bitcode, and {} is {}: pass --toolchain with the folder of the writer ({failure})",
                toolchain.label, toolchain.compiler
            ),
        }))
    }

    /// The toolchain that the user named; else the writer itself; else a later fork, which reads older bitcode.
    fn reader_for(&self, writer: Compiler, clang: Option<&Path>) -> Result<Option<Arc<Toolchain>>, Problem> {
        if let Some(clang) = clang {
            return self.of_program(clang).map(Some);
        }
        if let Some(named) = self.named.as_ref().or(self.llc.as_ref()) {
            return Ok(Some(named.clone()));
        }
        match self.usual_one(|candidate| candidate.merged_with(writer).is_some()) {
            Ok(Some(own)) => Ok(Some(own)),
            _ => self.usual_one(|candidate| candidate.llvm >= writer.llvm),
        }
    }
}

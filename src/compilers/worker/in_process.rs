//! Carries out jobs with the LLVM in this process.

use serde::Serialize;

use super::{Job, Llvm, Module, external};
use crate::ir::facts;
use crate::ir::llvm::{self, BUILT_IN, Instance, Ir, PassRunner, Refusal};
use crate::model;
use crate::program::FunctionId;
use crate::support::problem::Problem;
use crate::target::{Circumstances, Codegen, IrOptions};

/// LLVM in this process: nothing to start, but a crash in LLVM ends the caller too.
pub struct InProcess;

impl Llvm for InProcess {
    fn share(&self, _: super::Interrupt) -> Box<dyn Llvm> {
        Box::new(Self)
    }

    fn run(&self, job: &Job<'_>) -> Result<Vec<u8>, Refusal> {
        let instance = Instance::new().map_err(Refusal::of_tool)?;
        match job {
            Job::Facts(module) => encode(llvm::facts(&llvm::load(&instance, &[*module])?, &mut Vec::new())),
            Job::Outline(module) => encode(facts::program(llvm::load(&instance, &[*module])?.view())?),
            Job::Read { modules, options, circumstances, with_source } => {
                read_module(&instance, modules, options, circumstances, *with_source)
            }
            Job::Compile { modules, codegen, request } => {
                encode(llvm::compile(&instance, modules, codegen, request)?)
            }
            Job::MarkNorecurse { modules, functions, as_text } => {
                mark_norecurse(&instance, modules, functions, *as_text)
            }
            Job::Extract { modules, codegen, dropped, optimizes } => {
                Ok(llvm::extract(&instance, modules, codegen, dropped, *optimizes)?)
            }
            Job::Run(invocation) => {
                let program = invocation.program.display();
                let failure = |error| Refusal::of_tool(format!("cannot run {program}: {error}"));
                encode(external::run(invocation).map_err(failure)?)
            }
            Job::ReadCode { object, request } => encode(llvm::read_code(object, request)?),
        }
    }
}

fn encode(answer: impl Serialize) -> Result<Vec<u8>, Refusal> {
    postcard::to_stdvec(&answer).map_err(|error| Problem::tool(error).into())
}

fn read_module(
    instance: &Instance,
    modules: &[Ir<'_>],
    options: &IrOptions,
    circumstances: &Circumstances,
    with_source: bool,
) -> Result<Vec<u8>, Refusal> {
    let mut loaded = llvm::load(instance, modules)?;
    let mut notes = std::mem::take(&mut loaded.notes);
    let facts = llvm::facts(&loaded, &mut notes);
    let codegen = Codegen::choose(options, circumstances, &facts, BUILT_IN, &mut notes)?;
    llvm::optimize_at_link(&loaded, &codegen)?;
    // Encoded, a program takes far less memory, so the first goes before the second is read.
    let as_written = encode(with_source.then(|| facts::program(loaded.view())).transpose()?)?;
    let scanned = model::scan(&PassRunner::new(&loaded, &codegen.cpu.value)?, &codegen)?;
    Ok([as_written, encode(Module { facts, codegen, scanned, as_written: None, notes })?].concat())
}

/// Refuses a module that this LLVM had to alter, since the result would differ in more than the attribute.
fn mark_norecurse(
    instance: &Instance,
    modules: &[Ir<'_>],
    marked: &[FunctionId],
    as_text: bool,
) -> Result<Vec<u8>, Refusal> {
    let loaded = llvm::load(instance, modules)?;
    if let Some(alteration) = loaded.alterations.first() {
        return Err(Problem::input(format!(
            "rewriting it would change more than `norecurse` ({alteration}): give text and write a .ll, which is \
             edited in place, or pass --toolchain"
        ))
        .into());
    }
    let functions = facts::functions(loaded.view());
    for function in marked.iter().filter_map(|id| functions.get(id.0)) {
        function.set("norecurse", true);
    }
    Ok(if as_text { loaded.to_text() } else { loaded.to_bitcode() })
}

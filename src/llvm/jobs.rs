//! Carries out jobs with the LLVM in this process.

use serde::Serialize;

use super::instance::Instance;
use super::{compile, disassemble, facts, ir, link, load, read};
use crate::program::FunctionId;
use crate::target::{Circumstances, Codegen, IrOptions};
use crate::worker::{Ir, Job, Llvm, Module, Refusal, external};

/// LLVM in this process: nothing to start, but a crash in LLVM ends the caller too.
pub struct InProcess;

impl Llvm for InProcess {
    fn run(&self, job: &Job<'_>) -> Result<Vec<u8>, Refusal> {
        let instance = Instance::new()?;
        match job {
            Job::Facts(module) => encode(facts::of(&load::load(&instance, &[*module])?, &mut Vec::new())),
            Job::Read { modules, options, circumstances, with_source } => {
                read_module(&instance, modules, options, circumstances, *with_source)
            }
            Job::Compile { modules, codegen, form } => {
                encode(compile::compile(&instance, modules, codegen, *form)?)
            }
            Job::MarkNorecurse { modules, functions, as_text } => {
                mark_norecurse(&instance, modules, functions, *as_text)
            }
            Job::Run(invocation) => {
                let program = invocation.program.display();
                encode(external::run(invocation).map_err(|error| format!("cannot run {program}: {error}"))?)
            }
            Job::Recover { object } => encode(disassemble::recover(object)?),
        }
    }
}

fn encode(answer: impl Serialize) -> Result<Vec<u8>, Refusal> {
    postcard::to_stdvec(&answer).map_err(|error| error.to_string().into())
}

fn read_module(
    instance: &Instance,
    modules: &[Ir<'_>],
    options: &IrOptions,
    circumstances: &Circumstances,
    with_source: bool,
) -> Result<Vec<u8>, Refusal> {
    let mut loaded = load::load(instance, modules)?;
    let mut notes = std::mem::take(&mut loaded.notes);
    let facts = facts::of(&loaded, &mut notes);
    let codegen = Codegen::choose(options, circumstances, &facts, &mut notes)?;
    link::optimize(&loaded.module, &codegen)?;
    // Encoded, a program takes far less memory, so the first goes before the second is read.
    let source = encode(with_source.then(|| read::as_written(&loaded.module, &codegen)).transpose()?)?;
    let program = read::as_lowered(&loaded.module, &codegen)?;
    Ok([source, encode(Module { facts, codegen, program, source: None, notes })?].concat())
}

/// Refuses a module that this LLVM had to alter, since the result would differ in more than the attribute.
fn mark_norecurse(
    instance: &Instance,
    modules: &[Ir<'_>],
    marked: &[FunctionId],
    as_text: bool,
) -> Result<Vec<u8>, Refusal> {
    let loaded = load::load(instance, modules)?;
    if let Some(alteration) = loaded.alterations.first() {
        return Err(format!(
            "rewriting it would change more than `norecurse` ({alteration}): give text and write a .ll, which is \
             edited in place, or pass --toolchain"
        )
        .into());
    }
    let module = loaded.module;
    let functions: Vec<_> = ir::functions(&module).filter(|function| !function.is_intrinsic()).collect();
    for function in marked.iter().filter_map(|id| functions.get(id.0)) {
        function.set("norecurse", true);
    }
    if as_text {
        Ok(module.print_to_string().to_bytes().to_vec())
    } else {
        Ok(compile::contents(&module.write_bitcode_to_memory()))
    }
}

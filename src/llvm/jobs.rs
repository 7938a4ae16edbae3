//! Carries out jobs with the LLVM in this process.

use serde::Serialize;

use super::instance::Instance;
use super::{compile, disassemble, external, facts, ir, load, read};
use crate::program::FunctionId;
use crate::target::{IrOptions, Toolchain};
use crate::worker::{Ir, Job, Llvm, Module};

/// LLVM in this process: nothing to start, but a crash in LLVM ends the caller too.
pub struct InProcess;

impl Llvm for InProcess {
    fn run(&self, job: &Job<'_>) -> Result<Vec<u8>, String> {
        let instance = Instance::new()?;
        match job {
            Job::Read { modules, options, with_source } => {
                read_module(&instance, modules, options, *with_source)
            }
            Job::Compile { modules, toolchain, form } => {
                encode(compile::compile(&instance, modules, toolchain, *form)?)
            }
            Job::MarkNorecurse { modules, functions, as_text } => {
                mark_norecurse(&instance, modules, functions, *as_text)
            }
            Job::RunLlc { program, arguments, input } => {
                let output = external::run(program, arguments, input);
                encode(output.map_err(|error| format!("cannot run {}: {error}", program.display()))?)
            }
            Job::Recover { object } => encode(disassemble::recover(object)?),
        }
    }
}

fn encode(answer: impl Serialize) -> Result<Vec<u8>, String> {
    postcard::to_stdvec(&answer).map_err(|error| error.to_string())
}

fn read_module(
    instance: &Instance,
    modules: &[Ir<'_>],
    options: &IrOptions,
    with_source: bool,
) -> Result<Vec<u8>, String> {
    let mut loaded = load::load(instance, modules)?;
    let mut notes = std::mem::take(&mut loaded.notes);
    let facts = facts::of(&loaded, &mut notes);
    let toolchain = Toolchain::choose(options, &facts, &mut notes)?;
    // Encoded, a program takes far less memory, so the first goes before the second is read.
    let source = encode(with_source.then(|| read::as_written(&loaded.module, &toolchain)).transpose()?)?;
    let program = read::as_lowered(&loaded.module, &toolchain)?;
    Ok([source, encode(Module { facts, toolchain, program, source: None, notes })?].concat())
}

fn mark_norecurse(
    instance: &Instance,
    modules: &[Ir<'_>],
    marked: &[FunctionId],
    as_text: bool,
) -> Result<Vec<u8>, String> {
    let module = load::load(instance, modules)?.module;
    let functions: Vec<_> = ir::functions(&module).filter(|function| !function.is_intrinsic()).collect();
    for function in marked.iter().filter_map(|id| functions.get(id.0)) {
        function.set("norecurse", true);
    }
    Ok(match as_text {
        true => module.print_to_string().to_bytes().to_vec(),
        false => compile::contents(&module.write_bitcode_to_memory()),
    })
}

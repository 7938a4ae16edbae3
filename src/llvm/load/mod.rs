//! Text and bitcode to a verified module for `amdgcn-amd-amdhsa`.

mod errors;

use std::borrow::Cow;
use std::ffi::CStr;
use std::ptr;

pub use errors::summary;
use errors::{newer_advice, unreadable_bitcode, unreadable_text};
use inkwell::llvm_sys::LLVMModuleFlagBehavior;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::ir_reader::LLVMParseIRInContext2;
use inkwell::module::Module;
use inkwell::targets::{TargetData, TargetTriple};
use memchr::memmem;

use super::instance::{self, Instance};
use super::ir::{self, Opcode};
use crate::irfile::{self, bitcode};
use crate::target::address_space::PRIVATE;
use crate::target::{BUILT_IN_RELEASE, COV_FLAG, OLD_COV_FLAG, Producer, Release, TRIPLE, Target};
use crate::worker::Ir;

pub struct Loaded<'c> {
    pub module: Module<'c>,
    /// What wrote the file, where its form tells.
    pub writer: Option<Producer>,
    /// The processor in a triple such as `amdgpu9.42-amd-amdhsa`.
    pub triple_target: Option<Target>,
    pub cov_has_old_name: bool,
    pub notes: Vec<String>,
}

/// Loads the modules and links them into the first.
pub fn load<'c>(instance: &'c Instance, modules: &[Ir<'_>]) -> Result<Loaded<'c>, String> {
    let (first, others) = modules.split_first().ok_or("no module was given")?;
    let mut loaded = load_one(instance, first.0)?;
    for other in others {
        let Loaded { module, notes, .. } = load_one(instance, other.0)?;
        loaded.notes.extend(notes);
        // SAFETY: both modules are in this context. Linking consumes the second, so it is not dropped.
        let failed = unsafe {
            let source = std::mem::ManuallyDrop::new(module);
            inkwell::llvm_sys::linker::LLVMLinkModules2(loaded.module.as_mut_ptr(), source.as_mut_ptr()) != 0
        };
        if failed {
            return Err(format!(
                "the modules do not link: {}",
                instance.take_diagnostics().errors.join("; ")
            ));
        }
    }
    loaded.notes.dedup();
    Ok(loaded)
}

fn load_one<'c>(instance: &'c Instance, bytes: &[u8]) -> Result<Loaded<'c>, String> {
    let mut notes = Vec::new();
    let mut writer = bitcode::writer(bytes).map(|name| Producer::parse(&name));
    let layout = data_layout()?;
    let module = match bitcode::starts(bytes) {
        true => parse(instance, bytes).map_err(|error| unreadable_bitcode(&error, writer.as_ref()))?,
        false => parse_text(instance, bytes, &layout, &mut notes)?,
    };
    let triple = module.get_triple().as_str().to_string_lossy().into_owned();
    check_triple(&triple, &mut notes)?;
    if triple.starts_with("amdgpu") {
        let text = format!("an LLVM after {BUILT_IN_RELEASE}, by its triple {triple}");
        writer.get_or_insert(Producer { text, release: Some(Release::newest().number) });
    }
    module.set_data_layout(&layout.get_data_layout());
    ir::functions(&module).for_each(ir::Value::restore_kernel_convention);
    let newer = writer.as_ref().filter(|writer| writer.release > Some(BUILT_IN_RELEASE));
    verify(&module, &mut notes)
        .map_err(|error| error + &newer.map(|writer| newer_advice(&writer.text)).unwrap_or_default())?;
    // The reader renames the old flag, so only the file's bytes show that it was there.
    let cov_has_old_name = memmem::find(bytes, OLD_COV_FLAG.as_bytes()).is_some()
        && memmem::find(bytes, COV_FLAG.as_bytes()).is_none();
    Ok(Loaded { module, writer, triple_target: Target::of_triple(&triple), cov_has_old_name, notes })
}

pub fn data_layout() -> Result<TargetData, String> {
    Ok(instance::machine("", "", 0)?.get_target_data())
}

fn parse_text<'c>(
    instance: &'c Instance,
    text: &[u8],
    layout: &TargetData,
    notes: &mut Vec<String>,
) -> Result<Module<'c>, String> {
    let mut text = Cow::Borrowed(irfile::without_mark(text));
    if text.trim_ascii().is_empty() {
        return Err("the file is empty".into());
    }
    // The parser takes default alignments from the layout. It goes on the first line to keep line numbers.
    let states_layout = text
        .split(|&byte| byte == b'\n')
        .any(|line| line.trim_ascii_start().starts_with(b"target datalayout"));
    if !states_layout {
        let line =
            format!("target datalayout = \"{}\" ", layout.get_data_layout().as_str().to_string_lossy());
        text = [line.as_bytes(), &text].concat().into();
    }
    parse(instance, &text).or_else(|error| {
        let (respelled, changes) =
            irfile::respell(&text, ir::is_attribute).ok_or_else(|| unreadable_text(&error, &text))?;
        notes.push(format!(
            "text from another release was respelled for LLVM {BUILT_IN_RELEASE} to read it: {}",
            changes.join(", ")
        ));
        parse(instance, &respelled).map_err(|error| unreadable_text(&error, &text))
    })
}

/// inkwell's wrapper leaks its buffer, and the text parser needs a terminated copy.
fn parse<'c>(instance: &'c Instance, bytes: &[u8]) -> Result<Module<'c>, String> {
    let (mut module, mut message) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the buffer is a copy that is freed once; on failure there is a message and no module.
    unsafe {
        let buffer =
            LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr().cast(), bytes.len(), c"ir".as_ptr());
        let failed = LLVMParseIRInContext2(instance.context.raw(), buffer, &mut module, &mut message) != 0;
        LLVMDisposeMemoryBuffer(buffer);
        if !failed {
            return Ok(Module::new(module));
        }
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        Err(text)
    }
}

fn check_triple(triple: &str, notes: &mut Vec<String>) -> Result<(), String> {
    let mut parts = triple.split('-');
    let architecture = parts.next().unwrap_or_default();
    if triple.is_empty() {
        notes.push(format!("the module has no triple and is taken as {TRIPLE}"));
    } else if architecture != "amdgcn" && !architecture.starts_with("amdgpu") {
        return Err(format!("not AMDGPU IR: its triple is {triple}, and only {TRIPLE} is modelled"));
    } else if !parts.any(|part| part == "amdhsa") {
        let platforms = [("amdpal", "PAL"), ("mesa3d", "Mesa")];
        let platform =
            platforms.iter().find(|(os, _)| triple.contains(os)).map_or("no HSA runtime", |(_, name)| name);
        return Err(format!("this IR is for {platform} ({triple}), and only {TRIPLE} is modelled"));
    }
    Ok(())
}

/// Leaves the module with the standard triple. Code generation can hang on an unverified module.
fn verify(module: &Module<'_>, notes: &mut Vec<String>) -> Result<(), String> {
    let triple = TargetTriple::create(TRIPLE);
    module.set_triple(&triple);
    let Err(error) = module.verify() else { return Ok(()) };
    // A misplaced alloca has a lint of its own, so the rest of the module is checked as any target's.
    let misplaced =
        |value: ir::Value<'_>| value.is(Opcode::LLVMAlloca) && value.ty().address_space() != Some(PRIVATE);
    if ir::functions(module).flat_map(ir::Value::instructions).any(misplaced) {
        notes.push("LLVM refuses this module: it has an alloca outside address space 5".into());
        module.set_triple(&TargetTriple::create(""));
    }
    let mut verdict = module.verify();
    if verdict.is_err() && module.strip_debug_info() {
        notes.push(format!("its debug information is invalid and was dropped ({})", summary(&error)));
        verdict = module.verify();
    }
    module.set_triple(&triple);
    verdict.map_err(|error| format!("invalid IR: {}", summary(&error)))
}

pub fn code_object_version_flag<'m>(module: &'m Module<'_>) -> Option<ir::Value<'m>> {
    let is_it = |flag: &ir::Value<'_>| {
        flag.operand(1).and_then(ir::Value::metadata_text).is_some_and(|key| key == COV_FLAG)
    };
    ir::named_metadata(module, c"llvm.module.flags").into_iter().find(is_it)
}

/// The back end prefers the module's flag to any option, so the flag is what must change.
pub fn set_code_object_version(module: &Module<'_>, version: u32) {
    let number = module.get_context().i32_type().const_int(u64::from(version) * 100, false);

    // SAFETY: the number is a constant of the module's context, and a verified flag has three operands.
    unsafe {
        let number = LLVMValueAsMetadata(inkwell::values::AsValueRef::as_value_ref(&number));
        match code_object_version_flag(module) {
            Some(flag) => LLVMReplaceMDNodeOperandWith(flag.raw(), 2, number),
            None => {
                let behavior = LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorError;
                LLVMAddModuleFlag(
                    module.as_mut_ptr(),
                    behavior,
                    COV_FLAG.as_ptr().cast(),
                    COV_FLAG.len(),
                    number,
                );
            }
        }
    }
}

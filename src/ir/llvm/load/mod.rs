//! Text and bitcode to a verified module for `amdgcn-amd-amdhsa`.

mod errors;
mod julia;
mod text;
mod verify;

use std::ffi::CStr;
use std::ptr;

pub use errors::summary;
use errors::{ParseError, newer_advice};
use inkwell::llvm_sys::LLVMModuleFlagBehavior;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::ir_reader::LLVMParseIRInContext2;
use inkwell::module::Module;
use memchr::memmem;

use super::instance::{self, Instance};
use super::{BUILT_IN, Ir, Refusal, ir};
use crate::ir::text::{Respelling, bitcode};
use crate::support::note::{Note, NoteKind};
use crate::support::problem::Problem;
use crate::target::{COV_FLAG, Compiler, Lineage, OLD_COV_FLAG, Producer, TRIPLE, Target};

/// The LLVM in Triton 3.9, which writes triples such as `amdgpu9.42-amd-amdhsa` and no ident.
const TRITON_RELEASE: u32 = 24;

pub struct Loaded<'c> {
    pub(super) module: Module<'c>,
    /// What wrote its bitcode.
    pub writer: Option<Producer>,
    /// What its syntax suggests, for a module that names no compiler.
    pub dialect: Option<Producer>,
    /// The processor in a triple such as `amdgpu9.42-amd-amdhsa`.
    pub triple_target: Option<Target>,
    pub cov_has_old_name: bool,
    pub has_debug_info: bool,
    /// Those that it declares otherwise than this LLVM does, which therefore cannot compile them.
    pub unknown_intrinsics: Vec<String>,
    /// How the module in memory differs from the file.
    pub alterations: Vec<String>,
    pub notes: Vec<Note>,
}

impl Loaded<'_> {
    pub fn has_compile_unit_with(&self, field: &str) -> bool {
        self.view().named_metadata(c"llvm.dbg.cu").iter().any(|unit| unit.to_text().contains(field))
    }

    pub fn view(&self) -> ir::Module<'_> {
        ir::Module::of(&self.module)
    }

    fn alter(&mut self, how: String) {
        self.notes.push(NoteKind::Altered.note(&how));
        self.alterations.push(how);
    }
}

/// Loads the modules and links them into the first.
pub fn load<'c>(instance: &'c Instance, modules: &[Ir<'_>]) -> Result<Loaded<'c>, Refusal> {
    let (first, others) = modules.split_first().ok_or_else(|| Problem::input("no module was given"))?;
    let mut loaded = load_one(instance, *first)?;
    for &other in others {
        let other = load_one(instance, other)?;
        loaded.has_debug_info |= other.has_debug_info;
        loaded.unknown_intrinsics.extend(other.unknown_intrinsics);
        loaded.alterations.extend(other.alterations);
        loaded.notes.extend(other.notes);
        // SAFETY: both modules are in this context. Linking consumes the second, so it is not dropped.
        let failed = unsafe {
            let source = std::mem::ManuallyDrop::new(other.module);
            inkwell::llvm_sys::linker::LLVMLinkModules2(loaded.module.as_mut_ptr(), source.as_mut_ptr()) != 0
        };
        if failed {
            let errors = instance.take_diagnostics().errors.join("; ");
            return Err(Problem::input(format!("the modules do not link: {errors}")).into());
        }
    }
    loaded.notes.dedup();
    Ok(loaded)
}

fn load_one<'c>(instance: &'c Instance, file: Ir<'_>) -> Result<Loaded<'c>, Refusal> {
    let Ir { bytes, writer } = file;
    let (module, respellings) = if bitcode::starts(bytes) {
        let refusal = |ParseError { cause, .. }| match file.foreign_writer() {
            Some(_) => Refusal::unreadable(cause),
            None => Problem::input(format!("the bitcode is damaged or cut short: {cause}")).into(),
        };
        (parse(instance, bytes).map_err(refusal)?, Vec::new())
    } else {
        julia::require_whole_module(bytes)?;
        text::parse_text(instance, bytes)?
    };
    let triple = module.get_triple().as_str().to_string_lossy().into_owned();
    let mut loaded = Loaded {
        writer: bitcode::writer(bytes).as_deref().or(writer).map(Producer::parse),
        dialect: None,
        triple_target: Target::of_triple(&triple),
        // The reader renames the old flag, so only the file's bytes show that it was there.
        cov_has_old_name: memmem::find(bytes, OLD_COV_FLAG.as_bytes()).is_some()
            && memmem::find(bytes, COV_FLAG.as_bytes()).is_none(),
        has_debug_info: has_debug_info(&module),
        unknown_intrinsics: Vec::new(),
        alterations: Vec::new(),
        notes: Vec::new(),
        module,
    };
    if !respellings.is_empty() {
        let changes = Vec::from_iter(respellings.iter().map(ToString::to_string)).join(", ");
        loaded.alter(format!("text from another release was respelled for {BUILT_IN} to read it: {changes}"));
    }
    check_triple(&triple, &mut loaded)?;
    julia::require_optimized(loaded.view())?;
    loaded.module.set_data_layout(&instance::data_layout()?.get_data_layout());
    loaded.view().functions().for_each(ir::Value::restore_kernel_convention);
    let verdict = verify::verify(&mut loaded);
    loaded.dialect = dialect(&triple, &respellings, &loaded);
    let newer =
        loaded.writer.iter().chain(&loaded.dialect).find(|writer| writer.llvm() > Some(BUILT_IN.llvm));
    let advice = newer.map(|writer| newer_advice(&writer.text)).unwrap_or_default();
    verdict.map_err(|problem| Problem::input(problem.message + &advice))?;
    Ok(loaded)
}

fn dialect(triple: &str, respellings: &[Respelling], loaded: &Loaded<'_>) -> Option<Producer> {
    let is_newer =
        !loaded.unknown_intrinsics.is_empty() || respellings.iter().any(|change| change.is_newer());
    let llvm = if is_newer { TRITON_RELEASE } else { BUILT_IN.llvm };
    let (text, compiler) = if triple.starts_with("amdgpu") {
        (
            format!("an LLVM after {}, by its triple {triple}", BUILT_IN.llvm),
            Compiler::upstream(TRITON_RELEASE),
        )
    } else if respellings.contains(&Respelling::ForkDebugInfo) {
        ("AMD's fork, by its debug information".to_owned(), Compiler { llvm, lineage: Lineage::AmdFork })
    } else if is_newer {
        (
            format!("an LLVM after {}, by its syntax", BUILT_IN.llvm),
            Compiler { llvm, lineage: Lineage::Development },
        )
    } else {
        return None;
    };
    Some(Producer { text, compiler: Some(compiler) })
}

/// Optimization remarks also bring source locations, in a unit that emits nothing.
fn has_debug_info(module: &Module<'_>) -> bool {
    let units = ir::Module::of(module).named_metadata(c"llvm.dbg.cu");
    units.into_iter().any(|unit| !unit.to_text().contains("emissionKind: NoDebug"))
}

/// inkwell's wrapper leaks its buffer, and the text parser needs a terminated copy.
fn parse<'c>(instance: &'c Instance, bytes: &[u8]) -> Result<Module<'c>, ParseError> {
    let mut module = ptr::null_mut();
    let mut message = ptr::null_mut();
    // SAFETY: the buffer is a copy that is freed once; on failure there is a message and no module.
    unsafe {
        let buffer =
            LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr().cast(), bytes.len(), c"ir".as_ptr());
        let failed = LLVMParseIRInContext2(instance.context.raw(), buffer, &mut module, &mut message) != 0;
        LLVMDisposeMemoryBuffer(buffer);
        if !failed {
            return Ok(Module::new(module));
        }
        let error = ParseError::new(&CStr::from_ptr(message).to_string_lossy());
        LLVMDisposeMessage(message);
        Err(error)
    }
}

fn check_triple(triple: &str, loaded: &mut Loaded<'_>) -> Result<(), Problem> {
    let mut parts = triple.split('-');
    let architecture = parts.next().unwrap_or_default();
    if triple.is_empty() {
        loaded
            .notes
            .push(NoteKind::Assumption.note(format!("the module has no triple and is taken as {TRIPLE}")));
    } else if architecture != "amdgcn" && !architecture.starts_with("amdgpu") {
        return Err(Problem::input(format!(
            "not AMDGPU IR: its triple is {triple}, and only {TRIPLE} is modelled"
        )));
    } else if !parts.any(|part| part == "amdhsa") {
        let platforms = [("amdpal", "PAL"), ("mesa3d", "Mesa")];
        let platform =
            platforms.iter().find(|(os, _)| triple.contains(os)).map_or("no HSA runtime", |(_, name)| name);
        return Err(Problem::input(format!(
            "this IR is for {platform} ({triple}), and only {TRIPLE} is modelled"
        )));
    } else if architecture != "amdgcn" {
        loaded.alterations.push(format!("{BUILT_IN} does not have the triple {triple}"));
    }
    Ok(())
}

/// The flag's node: its behaviour, its name and its value.
pub fn module_flag<'m>(module: &'m Module<'_>, name: &str) -> Option<ir::Value<'m>> {
    let is_it = |flag: &ir::Value<'_>| {
        flag.operand(1).and_then(ir::Value::metadata_text).is_some_and(|key| key == name)
    };
    ir::Module::of(module).named_metadata(c"llvm.module.flags").into_iter().find(is_it)
}

/// The back end prefers the module's flag to any option, so the flag is what must change.
pub fn set_code_object_version(module: &Module<'_>, version: u32) {
    let number = module.get_context().i32_type().const_int(u64::from(version) * 100, false);

    // SAFETY: the number is a constant of the module's context, and a verified flag has three operands.
    unsafe {
        let number = LLVMValueAsMetadata(inkwell::values::AsValueRef::as_value_ref(&number));
        match module_flag(module, COV_FLAG) {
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

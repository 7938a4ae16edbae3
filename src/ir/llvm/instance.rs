//! One job's use of LLVM: a context, what LLVM said in it, and target machines.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_void};
use std::sync::Once;

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::llvm_sys::LLVMDiagnosticSeverity;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMDiagnosticInfoRef;
use inkwell::llvm_sys::support::LLVMParseCommandLineOptions;
use inkwell::targets::{
    CodeModel, InitializationConfig, RelocMode, Target, TargetData, TargetMachine, TargetTriple,
};

use super::BUILT_IN;
use crate::support::problem::Problem;
use crate::target::TRIPLE;

#[derive(Default)]
pub struct Diagnostics {
    pub errors: Vec<String>,
    pub remarks: String,
}

pub struct Instance {
    pub(super) context: Context,
    // Boxed, because the context holds its address. It is dropped after the context.
    diagnostics: Box<RefCell<Diagnostics>>,
}

impl Instance {
    pub fn new() -> Result<Self, Problem> {
        let (major, minor, _) = inkwell::support::get_llvm_version();
        // The enums of the C API differ in other releases.
        if major != BUILT_IN.llvm {
            return Err(Problem::tool(format!(
                "this build is linked with LLVM {major}.{minor}: install {BUILT_IN} and rebuild"
            )));
        }
        static START: Once = Once::new();
        START.call_once(|| {
            Target::initialize_amd_gpu(&InitializationConfig::default());
            // Otherwise the parser itself aborts on invalid IR that has debug information.
            set_options(["-disable-auto-upgrade-debug-info".to_owned()]);
        });
        let instance = Self { context: Context::create(), diagnostics: Box::default() };
        let sink: *const RefCell<Diagnostics> = &*instance.diagnostics;
        // SAFETY: `sink` outlives the context. Without a handler, LLVM exits on an error.
        unsafe {
            LLVMContextSetDiagnosticHandler(instance.context.raw(), Some(collect), sink.cast_mut().cast())
        };
        Ok(instance)
    }

    pub(super) fn take_diagnostics(&self) -> Diagnostics {
        self.diagnostics.take()
    }
}

extern "C" fn collect(info: LLVMDiagnosticInfoRef, sink: *mut c_void) {
    // SAFETY: `sink` is the one that `Instance::new` registered, and the description is freed once.
    let (sink, severity, text) = unsafe {
        let description = LLVMGetDiagInfoDescription(info);
        let text = CStr::from_ptr(description).to_string_lossy().into_owned();
        LLVMDisposeMessage(description);
        (&*sink.cast::<RefCell<Diagnostics>>(), LLVMGetDiagInfoSeverity(info), text)
    };
    let mut sink = sink.borrow_mut();
    match severity {
        LLVMDiagnosticSeverity::LLVMDSError => sink.errors.push(text),
        LLVMDiagnosticSeverity::LLVMDSRemark => sink.remarks.extend([text.as_str(), "\n"]),
        _ => {}
    }
}

/// Sets options as on `llc`'s command line. They hold for the whole process.
pub fn set_options(options: impl IntoIterator<Item = String>) {
    let words = ["scratchlint-llvm".to_owned()].into_iter().chain(options);
    let words: Vec<CString> = words.filter_map(|word| CString::new(word).ok()).collect();
    let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
    // SAFETY: the array holds that many C strings, which LLVM copies.
    unsafe { LLVMParseCommandLineOptions(pointers.len() as i32, pointers.as_ptr(), c"".as_ptr()) };
}

/// A machine for passes over IR. They hardly depend on the processor, so another will do for one that this LLVM lacks.
pub fn machine_like(
    target: &crate::target::Target,
    features: &str,
    opt_level: u8,
) -> Result<TargetMachine, Problem> {
    let is_known = target.is_known() && BUILT_IN.release().supports(&target.processor);
    machine(if is_known { &target.processor } else { "gfx900" }, features, opt_level)
}

pub fn machine(processor: &str, features: &str, opt_level: u8) -> Result<TargetMachine, Problem> {
    let level = match opt_level {
        0 => OptimizationLevel::None,
        1 => OptimizationLevel::Less,
        2 => OptimizationLevel::Default,
        _ => OptimizationLevel::Aggressive,
    };
    let triple = TargetTriple::create(TRIPLE);
    let target = Target::from_triple(&triple)
        .map_err(|_| Problem::tool("this LLVM was built without the AMDGPU target"))?;
    let machine = target.create_target_machine(
        &triple,
        processor,
        features,
        level,
        RelocMode::Default,
        CodeModel::Default,
    );
    machine.ok_or_else(|| Problem::tool(format!("LLVM cannot generate code for {processor}")))
}

pub fn data_layout() -> Result<TargetData, Problem> {
    Ok(machine("", "", 0)?.get_target_data())
}

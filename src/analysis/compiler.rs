//! The real back end: the built-in LLVM, or another toolchain's `llc`.

use std::borrow::Cow;
use std::path::Path;

use memchr::memmem;

use crate::irfile::{self, bitcode};
use crate::target::{
    BUILT_IN_RELEASE, Basis, Chosen, CovFlag, IrOptions, OLD_COV_FLAG, Producer, TRIPLE, Toolchain,
};
use crate::worker::{Compiled, Form, Ir, Llvm, REMARK_OPTION};

/// Wrappers of `llc` want a path, and a named temporary file would outlive Ctrl-C.
const INPUT: &str = "/dev/stdin";

/// Makes the model follow the compiler that will run.
pub fn follow_compiler(options: &mut IrOptions, llvm: &dyn Llvm) -> Result<(), String> {
    let release = match &options.llc {
        Some(llc) => {
            let version = llvm.run_llc(llc, vec!["--version".into()], &[])?.stdout;
            let release = Producer::parse(&String::from_utf8_lossy(&version)).release.or(options.llvm);
            release.ok_or_else(|| {
                format!("{} --version names no LLVM release: give it with --llvm", llc.display())
            })?
        }
        None => {
            check_built_in(options.llvm.unwrap_or(BUILT_IN_RELEASE))?;
            BUILT_IN_RELEASE
        }
    };
    options.compiler = Some(Chosen { value: release, from: Basis::Compiler });
    Ok(())
}

fn check_built_in(release: u32) -> Result<(), String> {
    match release == BUILT_IN_RELEASE {
        true => Ok(()),
        false => Err(format!(
            "the built-in compiler is LLVM {BUILT_IN_RELEASE}; to compile with LLVM {release}, add --llc llc-{release}"
        )),
    }
}

pub fn compile(
    form: Form,
    modules: &[Ir<'_>],
    toolchain: &Toolchain,
    options: &IrOptions,
    llvm: &dyn Llvm,
) -> Result<Compiled, String> {
    match (&options.llc, modules) {
        (Some(llc), [module]) => with_llc(llc, form, module.0, toolchain, options, llvm),
        (Some(_), _) => {
            Err("--llc compiles one module at a time: link them first, with that toolchain's llvm-link"
                .into())
        }
        (None, _)
            if !toolchain.cpu.value.is_known()
                || !toolchain.release().supports(&toolchain.cpu.value.processor) =>
        {
            Err(format!("LLVM {BUILT_IN_RELEASE} does not know {}: use --llc", toolchain.cpu.value))
        }
        (None, _) => {
            check_built_in(toolchain.llvm.value).and_then(|()| llvm.compile(modules, toolchain, form))
        }
    }
}

/// Passes only the options that differ from llc's defaults, since old releases lack some.
fn with_llc(
    llc: &Path,
    form: Form,
    module: &[u8],
    toolchain: &Toolchain,
    options: &IrOptions,
    llvm: &dyn Llvm,
) -> Result<Compiled, String> {
    let (release, cov) = (toolchain.release(), toolchain.cov.value);
    let [external_call, dynamic_alloca] = toolchain.assumed_size_options();
    let features = toolchain.features();
    let is_text = !bitcode::starts(module);
    let arguments = [
        Some(format!("-mcpu={}", toolchain.cpu.value.processor)),
        (form == Form::Object).then(|| "-filetype=obj".to_owned()),
        (form == Form::Assembly).then(|| REMARK_OPTION.to_owned()),
        (!is_text || memmem::find(module, b"target triple").is_none()).then(|| format!("-mtriple={TRIPLE}")),
        (!features.is_empty()).then(|| format!("-mattr={features}")),
        (toolchain.opt_level.value != 2).then(|| format!("-O{}", toolchain.opt_level.value)),
        (cov != release.default_cov).then(|| format!("--amdhsa-code-object-version={cov}")),
        options.external_call_bytes.map(|_| external_call),
        options.dynamic_alloca_bytes.map(|_| dynamic_alloca),
    ];
    let mut module = Cow::Borrowed(irfile::without_mark(module));
    // One release takes the sizes from the flag alone.
    if is_text
        && release.cov_flag == CovFlag::OldName
        && memmem::find(&module, OLD_COV_FLAG.as_bytes()).is_none()
    {
        let flag = format!(
            "\n!llvm.module.flags = !{{!4000000000}}\n!4000000000 = !{{i32 1, !\"{OLD_COV_FLAG}\", i32 {cov}00}}\n"
        );
        module.to_mut().extend(flag.bytes());
    }
    let arguments = arguments.into_iter().flatten().chain(["-o", "-", INPUT].map(str::to_owned));
    let output = llvm.run_llc(llc, arguments.collect(), &module)?;
    let said = output.stderr.replace(INPUT, "line");
    if let Some(failure) = &output.failure {
        let cause = said.lines().find(|line| line.to_lowercase().contains("error")).unwrap_or(failure);
        return Err(format!("{} failed: {cause}", llc.display()));
    }
    match said.lines().find(|line| line.contains("not a recognized processor")) {
        Some(_) => Err(format!("{} does not know {}", llc.display(), toolchain.cpu.value.processor)),
        None => Ok(Compiled { object: output.stdout, remarks: said }),
    }
}

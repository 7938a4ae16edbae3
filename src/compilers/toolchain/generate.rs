//! Code generation by another toolchain: through its `llc`, or else through its clang.

use std::borrow::Cow;

use memchr::memmem;

use super::{Toolchain, run};
use crate::compilers::worker::{Invocation, Llvm};
use crate::ir::llvm::{Compiled, Form, REMARK_PASS};
use crate::ir::text::bitcode;
use crate::support::problem::Problem;
use crate::support::text::without_byte_order_mark;
use crate::target::{
    ASSUMED_ALLOCA_BYTES, ASSUMED_CALL_BYTES, AssumedSizes, CFI_OPTION, Codegen, OLD_COV_FLAG, TRIPLE,
};

/// Wrappers of `llc` want a path, and a named temporary file would outlive Ctrl-C.
const INPUT: &str = "/dev/stdin";

/// Makes clang take IR from standard input as it is, with no optimizer, no device libraries and no files of its own.
pub(super) const CLANG_ON_IR: [&str; 10] = [
    "-nogpulib",
    "-Xclang",
    "-disable-llvm-passes",
    "-Wno-override-module",
    "-fno-crash-diagnostics",
    "-o",
    "-",
    "-x",
    "ir",
    "-",
];

impl Toolchain {
    /// `llvm_options` are those that the build passes with `-mllvm`.
    pub fn compile(
        &self,
        module: &[u8],
        codegen: &Codegen,
        llvm_options: &[String],
        form: Form,
        llvm: &dyn Llvm,
    ) -> Result<Compiled, Problem> {
        let module = with_version_flag(module, codegen);
        let options = [back_end_options(codegen), llvm_options.to_vec()].concat();
        let invocation = match (&self.programs.llc, &self.programs.clang) {
            (Some(llc), _) => Invocation::new(llc, llc_arguments(&module, codegen, options, form), &module),
            (None, Some(clang)) => Invocation::new(clang, clang_arguments(codegen, options, form), &module),
            (None, None) => {
                return Err(Problem::tool(format!("the toolchain {} has neither llc nor clang", self.label)));
            }
        };
        let (object, remarks) =
            run(invocation, llvm).map_err(|failure| Problem::tool(failure.message.replace(INPUT, "line")))?;
        if remarks.contains("not a recognized processor") {
            return Err(Problem::tool(format!(
                "{} does not know {}",
                self.label, codegen.cpu.value.processor
            )));
        }
        if object.is_empty() {
            return Err(Problem::tool(format!("{} wrote no code", self.label)));
        }
        Ok(Compiled { object, remarks })
    }
}

/// Only those that differ from the defaults, since old releases lack some.
fn back_end_options(codegen: &Codegen) -> Vec<String> {
    let is_assumed = AssumedSizes::of(Some(codegen.compiler.value), codegen.cov.value, true).are_added();
    let is_default = |bytes: u64, assumed: u64| bytes == if is_assumed { assumed } else { 0 };
    let [external_call, dynamic_alloca] = codegen.assumed_size_options();
    let mut options = Vec::new();
    if !is_default(codegen.external_call_bytes, ASSUMED_CALL_BYTES) {
        options.push(external_call);
    }
    if !is_default(codegen.dynamic_alloca_bytes, ASSUMED_ALLOCA_BYTES) {
        options.push(dynamic_alloca);
    }
    if codegen.spills_cfi_saved_regs {
        options.push(format!("-{CFI_OPTION}"));
    }
    options
}

fn llc_arguments(module: &[u8], codegen: &Codegen, options: Vec<String>, form: Form) -> Vec<String> {
    let mut arguments = vec![format!("-mcpu={}", codegen.cpu.value.processor)];
    arguments.push(match form {
        Form::Object => "-filetype=obj".into(),
        Form::Assembly => format!("-pass-remarks-analysis={REMARK_PASS}"),
    });
    if bitcode::starts(module) || memmem::find(module, b"target triple").is_none() {
        arguments.push(format!("-mtriple={TRIPLE}"));
    }
    let features = codegen.features();
    if !features.is_empty() {
        arguments.push(format!("-mattr={}", features.join(",")));
    }
    if codegen.opt_level.value != 2 {
        arguments.push(format!("-O{}", codegen.opt_level.value));
    }
    if codegen.cov.value != codegen.release().default_cov {
        arguments.push(format!("--amdhsa-code-object-version={}", codegen.cov.value));
    }
    arguments.extend(options);
    arguments.extend(["-o", "-", INPUT].map(String::from));
    arguments
}

fn clang_arguments(codegen: &Codegen, options: Vec<String>, form: Form) -> Vec<String> {
    let mut arguments = vec![
        format!("--target={TRIPLE}"),
        format!("-mcpu={}", codegen.cpu.value),
        format!("-O{}", codegen.opt_level.value),
        format!("-mcode-object-version={}", codegen.cov.value),
    ];
    match form {
        Form::Object => arguments.push("-c".into()),
        Form::Assembly => arguments.extend(["-S".into(), format!("-Rpass-analysis={REMARK_PASS}")]),
    }
    if codegen.wave_size.value != codegen.hardware().default_wave_size {
        arguments.push("-mwavefrontsize64".into());
    }
    arguments.extend(options.into_iter().flat_map(|option| ["-mllvm".into(), option]));
    arguments.extend(CLANG_ON_IR.map(String::from));
    arguments
}

/// Gives text the module flag for its code object version, where the release would otherwise assume the wrong sizes.
fn with_version_flag<'a>(module: &'a [u8], codegen: &Codegen) -> Cow<'a, [u8]> {
    let mut module = Cow::Borrowed(without_byte_order_mark(module));
    if codegen.release().sizes_follow_flag_alone
        && !bitcode::starts(&module)
        && memmem::find(&module, OLD_COV_FLAG.as_bytes()).is_none()
    {
        let node = format!("!{{i32 1, !\"{OLD_COV_FLAG}\", i32 {}00}}", codegen.cov.value);
        module
            .to_mut()
            .extend(format!("\n!llvm.module.flags = !{{!4000000000}}\n!4000000000 = {node}\n").bytes());
    }
    module
}

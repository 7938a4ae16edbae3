//! Links device IR with the build's own `lld`, which optimizes across the modules and generates their code.

use std::fs;
use std::path::{Path, PathBuf};

use super::arguments::{opt_level, values_of, words};
use super::job::{DeviceJob, back_end_options};
use crate::compilers::folder::TemporaryFolder;
use crate::compilers::toolchain::{self, Tools};
use crate::compilers::worker::Invocation;
use crate::ir::llvm::{Compiled, REMARK_PASS};
use crate::support::problem::Problem;
use crate::target::CommandOptions;

/// hipcc adds these to every command, and so to the link.
const HIPCC_OPTIONS: [&str; 2] = ["-amdgpu-early-inline-all", "-amdgpu-function-calls"];
/// From this release on, the driver gives lld the level of code generation apart.
const FIRST_WITH_CODEGEN_LEVEL: u32 = 17;
/// From LLVM 21 on, OpenMP's runtime joins at the link. This is its place below the install's root.
const OPENMP_RUNTIME: &str = "lib/amdgcn-amd-amdhsa/libompdevice.a";

#[derive(Debug, Clone)]
pub struct Linker {
    program: PathBuf,
    arguments: Vec<String>,
    pub options: CommandOptions,
    pub openmp_runtime: Option<PathBuf>,
}

impl Linker {
    /// For the program that `job` is part of, with the arguments of its link line if the build tells them.
    ///
    /// `None` if the job's compiler has no linker beside it.
    pub fn of(job: &DeviceJob, link_line: Option<&[String]>, tools: &Tools) -> Option<Self> {
        let program = job.beside("ld.lld")?;
        let target = job.target.as_ref()?;
        let release = tools.of_program(&job.clang()?).ok()?.compiler.llvm;
        // Builds usually give the link the level of the compile, but not its other options.
        let level = link_line.and_then(opt_level).unwrap_or(job.opt_level());
        let is_from_hipcc = |option: &&str| HIPCC_OPTIONS.iter().any(|start| option.starts_with(start));
        let mut llvm_options: Vec<&str> = values_of(&job.front_end.options, "-mllvm").collect();
        if job.is_relocatable() {
            llvm_options.retain(is_from_hipcc);
            llvm_options.extend(
                values_of(link_line.unwrap_or_default(), "-mllvm").filter(|option| !is_from_hipcc(option)),
            );
        }
        llvm_options.retain(|option| *option != "-amdgpu-internalize-symbols");

        let mut arguments = words(["-shared", "--save-temps", "--lto-emit-asm"]);
        let mut plugin_options = vec![
            format!("mcpu={}", target.processor),
            format!("O{level}"),
            format!("-pass-remarks-analysis={REMARK_PASS}"),
        ];
        if !job.is_openmp() {
            plugin_options.push("-amdgpu-internalize-symbols".into());
        }
        let features: Vec<String> = target.features().map(|(name, sign)| format!("{sign}{name}")).collect();
        if !features.is_empty() {
            plugin_options.push(format!("-mattr={}", features.join(",")));
        }
        arguments.extend(plugin_options.iter().map(|option| format!("-plugin-opt={option}")));
        arguments.extend(llvm_options.iter().flat_map(|option| words(["-mllvm", option])));
        if release >= FIRST_WITH_CODEGEN_LEVEL {
            arguments.push(format!("--lto-CGO{level}"));
        }
        let code_level = if release >= FIRST_WITH_CODEGEN_LEVEL { level } else { level.max(2) };
        let runtime = program.parent()?.parent()?.join(OPENMP_RUNTIME);
        let openmp_runtime = if job.is_openmp() && runtime.is_file() { Some(runtime) } else { None };
        let options = back_end_options(code_level, false, llvm_options.into_iter());
        Some(Self { program, arguments, options, openmp_runtime })
    }

    /// Gives the bitcode that reaches the back end, and its assembly. Of `libraries`, only what is needed joins.
    pub fn link(
        &self,
        modules: &[&[u8]],
        libraries: &[&[u8]],
        tools: &Tools,
    ) -> Result<(Vec<u8>, Compiled), Problem> {
        let scratch = TemporaryFolder::new()?;
        let mut arguments = [self.arguments.clone(), words(["-o", "out"])].concat();
        for (number, module) in modules.iter().enumerate() {
            arguments.push(scratch.write(&format!("module{number}.bc"), module)?);
        }
        arguments.push("--start-lib".into());
        for (number, module) in libraries.iter().enumerate() {
            arguments.push(scratch.write(&format!("library{number}.bc"), module)?);
        }
        arguments.push("--end-lib".into());
        arguments.extend(self.openmp_runtime.iter().map(|path| path.display().to_string()));
        let invocation = Invocation {
            folder: Some(scratch.path().into()),
            ..Invocation::new(&self.program, arguments, &[])
        };
        let (stdout, stderr) = toolchain::run(invocation, tools.llvm())?;
        let remarks = String::from_utf8_lossy(&stdout).into_owned() + &stderr;
        let bitcode = self.product(scratch.path(), &["out.0.5.precodegen.bc"])?;
        let object = self.product(scratch.path(), &["out.lto.s", "out"])?;
        Ok((bitcode, Compiled { object, remarks }))
    }

    /// The first of the files that there is, as releases name them differently.
    fn product(&self, folder: &Path, names: &[&str]) -> Result<Vec<u8>, Problem> {
        let found = names.iter().find_map(|name| fs::read(folder.join(name)).ok());
        found.ok_or_else(|| Problem::tool(format!("{} wrote no {}", self.program.display(), names[0])))
    }
}

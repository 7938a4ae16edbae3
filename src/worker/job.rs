//! What can be asked of LLVM. Everything that crosses the boundary is plain data.

use std::ffi::OsString;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::codeobject::machine::Recovered;
use crate::program::{FunctionId, Program};
use crate::target::{IrOptions, ModuleFacts, Toolchain};

/// Makes the back end say what [`Compiled::remarks`] holds.
pub const REMARK_OPTION: &str = "-pass-remarks-analysis=stack-frame-layout";

/// Text or bitcode.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Ir<'a>(#[serde(with = "serde_bytes", borrow)] pub &'a [u8]);

#[derive(Debug, Serialize, Deserialize)]
pub enum Job<'a> {
    /// Links the modules and reads the result. Answers with [`Module::source`], then the rest of the [`Module`].
    Read {
        #[serde(borrow)]
        modules: Vec<Ir<'a>>,
        options: IrOptions,
        with_source: bool,
    },
    /// Links the modules and generates code. Answers with a [`Compiled`].
    Compile {
        #[serde(borrow)]
        modules: Vec<Ir<'a>>,
        toolchain: Toolchain,
        form: Form,
    },
    /// Links the modules and adds `norecurse` to functions of [`Module::source`]. Answers with the new module's bytes.
    MarkNorecurse {
        #[serde(borrow)]
        modules: Vec<Ir<'a>>,
        functions: Vec<FunctionId>,
        as_text: bool,
    },
    /// Runs a program with `input` as its standard input. Answers with an [`LlcOutput`].
    RunLlc {
        program: OsString,
        arguments: Vec<String>,
        #[serde(with = "serde_bytes")]
        input: &'a [u8],
    },
    /// Disassembles a code object. Answers with a [`Recovered`].
    Recover {
        #[serde(with = "serde_bytes")]
        object: &'a [u8],
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    Object,
    Assembly,
}

/// An IR module, read.
#[derive(Debug, Serialize, Deserialize)]
pub struct Module {
    pub facts: ModuleFacts,
    pub toolchain: Toolchain,
    /// As instruction selection meets it: after forced inlining and dead-code removal.
    pub program: Program,
    /// As written. Its function ids differ from those of `program`; names are the same.
    #[serde(skip)]
    pub source: Option<Program>,
    pub notes: Vec<String>,
}

/// What the real back end made of a module.
#[derive(Debug, Serialize, Deserialize)]
pub struct Compiled {
    #[serde(with = "serde_bytes")]
    pub object: Vec<u8>,
    /// The back end's remarks on the slots of each frame, as `llc` prints them.
    pub remarks: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct LlcOutput {
    /// How it ended, if not well.
    pub failure: Option<String>,
    #[serde(with = "serde_bytes")]
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// Something that runs jobs: the worker processes, or LLVM in this process.
pub trait Llvm: Sync {
    /// The job's encoded answer, or why there is none.
    fn run(&self, job: &Job<'_>) -> Result<Vec<u8>, String>;
}

impl dyn Llvm + '_ {
    pub fn read(&self, modules: &[Ir<'_>], options: &IrOptions, with_source: bool) -> Result<Module, String> {
        let job = Job::Read { modules: modules.to_vec(), options: options.clone(), with_source };
        self.ask(&job).map(|(source, module)| Module { source, ..module })
    }

    pub fn compile(&self, modules: &[Ir<'_>], toolchain: &Toolchain, form: Form) -> Result<Compiled, String> {
        self.ask(&Job::Compile { modules: modules.to_vec(), toolchain: toolchain.clone(), form })
    }

    pub fn mark_norecurse(
        &self,
        modules: &[Ir<'_>],
        functions: &[FunctionId],
        as_text: bool,
    ) -> Result<Vec<u8>, String> {
        self.run(&Job::MarkNorecurse { modules: modules.to_vec(), functions: functions.to_vec(), as_text })
    }

    pub fn run_llc(&self, program: &Path, arguments: Vec<String>, input: &[u8]) -> Result<LlcOutput, String> {
        self.ask(&Job::RunLlc { program: program.into(), arguments, input })
    }

    pub fn recover(&self, object: &[u8]) -> Result<Recovered, String> {
        self.ask(&Job::Recover { object })
    }

    fn ask<T: DeserializeOwned>(&self, job: &Job<'_>) -> Result<T, String> {
        postcard::from_bytes(&self.run(job)?)
            .map_err(|error| format!("the LLVM worker's answer is unreadable: {error}"))
    }
}

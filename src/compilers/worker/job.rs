//! What can be asked of a worker. Everything that crosses the boundary is plain data.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Interrupt;
use crate::codeobject::machine::{self, Reading};
use crate::ir::llvm::{Compiled, Ir, Refusal, Request};
use crate::model::Scanned;
use crate::program::{FunctionId, Program};
use crate::support::note::Note;
use crate::support::problem::Problem;
use crate::target::{Circumstances, Codegen, IrOptions, ModuleFacts};

#[derive(Debug, Serialize, Deserialize)]
pub enum Job<'a> {
    /// Loads one module. Answers with its [`ModuleFacts`].
    Facts(#[serde(borrow)] Ir<'a>),
    /// Loads one module. Answers with its [`Program`] as written.
    Outline(#[serde(borrow)] Ir<'a>),
    /// Links the modules and reads the result. Answers with [`Module::as_written`], then the rest of the [`Module`].
    Read {
        #[serde(borrow)]
        modules: Vec<Ir<'a>>,
        options: IrOptions,
        circumstances: Box<Circumstances>,
        with_source: bool,
    },
    /// Links the modules and generates code. Answers with a [`Compiled`].
    Compile {
        #[serde(borrow)]
        modules: Vec<Ir<'a>>,
        codegen: Codegen,
        request: Request,
    },
    /// Links the modules and adds `norecurse` to functions of [`Module::as_written`]. Answers with the new module's bytes.
    MarkNorecurse {
        #[serde(borrow)]
        modules: Vec<Ir<'a>>,
        functions: Vec<FunctionId>,
        as_text: bool,
    },
    /// Links the modules, leaves functions out, and may optimize the rest. Answers with the text.
    Extract {
        #[serde(borrow)]
        modules: Vec<Ir<'a>>,
        codegen: Codegen,
        dropped: Vec<String>,
        optimizes: bool,
    },
    /// Runs another program. Answers with an [`Output`].
    Run(#[serde(borrow)] Invocation<'a>),
    /// Disassembles a code object. Answers with a [`Reading`].
    ReadCode {
        #[serde(with = "serde_bytes")]
        object: &'a [u8],
        request: machine::Request,
    },
}

/// An IR module, read.
#[derive(Debug, Serialize, Deserialize)]
pub struct Module {
    pub facts: ModuleFacts,
    pub codegen: Codegen,
    /// As instruction selection meets it: after forced inlining and dead-code removal.
    pub scanned: Scanned,
    /// As written. Its function ids differ from those of `scanned`; names are the same.
    #[serde(skip)]
    pub as_written: Option<Program>,
    pub notes: Vec<Note>,
}

/// A program to run.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Invocation<'a> {
    pub program: OsString,
    pub arguments: Vec<String>,
    pub folder: Option<PathBuf>,
    pub environment: Vec<(String, OsString)>,
    /// Its standard input.
    #[serde(with = "serde_bytes")]
    pub input: &'a [u8],
    /// It compiles nothing, and so gets less time.
    pub is_query: bool,
}

impl<'a> Invocation<'a> {
    pub fn new(
        program: &Path,
        arguments: impl IntoIterator<Item = impl Into<String>>,
        input: &'a [u8],
    ) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self { program: program.into(), arguments, input, ..Self::default() }
    }

    /// As a shell would take it, for the log.
    pub fn command_line(&self) -> String {
        let program = self.program.to_string_lossy();
        let words = [&*program].into_iter().chain(self.arguments.iter().map(String::as_str));
        let line = shlex::try_join(words).unwrap_or_else(|_| program.to_string());
        match &self.folder {
            Some(folder) => format!("{line} (in {})", folder.display()),
            None => line,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Output {
    /// How it ended, if not well.
    pub failure: Option<String>,
    #[serde(with = "serde_bytes")]
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// Something that runs jobs: the worker processes, or LLVM in this process.
pub trait Llvm: Send + Sync {
    /// The job's encoded answer.
    fn run(&self, job: &Job<'_>) -> Result<Vec<u8>, Refusal>;

    /// Another handle to the same LLVM, whose jobs `interrupt` ends as far as they can be ended.
    fn share(&self, interrupt: Interrupt) -> Box<dyn Llvm>;
}

impl dyn Llvm + '_ {
    pub fn facts(&self, module: Ir<'_>) -> Result<ModuleFacts, Refusal> {
        self.ask(&Job::Facts(module))
    }

    pub fn outline(&self, module: Ir<'_>) -> Result<Program, Refusal> {
        self.ask(&Job::Outline(module))
    }

    pub fn read(
        &self,
        modules: Vec<Ir<'_>>,
        options: &IrOptions,
        circumstances: &Circumstances,
        with_source: bool,
    ) -> Result<Module, Refusal> {
        let options = options.clone();
        let circumstances = Box::new(circumstances.clone());
        let (as_written, module) = self.ask(&Job::Read { modules, options, circumstances, with_source })?;
        Ok(Module { as_written, ..module })
    }

    pub fn compile(
        &self,
        modules: Vec<Ir<'_>>,
        codegen: &Codegen,
        request: &Request,
    ) -> Result<Compiled, Refusal> {
        self.ask(&Job::Compile { modules, codegen: codegen.clone(), request: request.clone() })
    }

    pub fn mark_norecurse(
        &self,
        modules: Vec<Ir<'_>>,
        functions: &[FunctionId],
        as_text: bool,
    ) -> Result<Vec<u8>, Refusal> {
        self.run(&Job::MarkNorecurse { modules, functions: functions.to_vec(), as_text })
    }

    pub fn invoke(&self, invocation: Invocation<'_>) -> Result<Output, Refusal> {
        self.ask(&Job::Run(invocation))
    }

    pub fn read_code(&self, object: &[u8], request: machine::Request) -> Result<Reading, Refusal> {
        self.ask(&Job::ReadCode { object, request })
    }

    fn ask<T: DeserializeOwned>(&self, job: &Job<'_>) -> Result<T, Refusal> {
        postcard::from_bytes(&self.run(job)?)
            .map_err(|error| Problem::tool(format!("the LLVM worker's answer is unreadable: {error}")).into())
    }
}

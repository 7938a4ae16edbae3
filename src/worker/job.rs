//! What can be asked of a worker. Everything that crosses the boundary is plain data.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::codeobject::machine::Recovered;
use crate::irfile::bitcode;
use crate::program::{FunctionId, Program};
use crate::target::{BUILT_IN_RELEASE, Circumstances, Codegen, IrOptions, Lineage, ModuleFacts, Producer};

/// The pass whose remarks [`Compiled::remarks`] holds.
pub const REMARK_PASS: &str = "stack-frame-layout";

/// Text or bitcode.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Ir<'a> {
    #[serde(with = "serde_bytes")]
    pub bytes: &'a [u8],
    /// For text that another toolchain made from bitcode, the writer that the bitcode named.
    pub writer: Option<&'a str>,
}

impl Ir<'_> {
    /// Who wrote it, if it is whole bitcode that the built-in LLVM need not be able to read.
    pub fn foreign_writer(self) -> Option<Producer> {
        let writer = Producer::parse(&bitcode::writer(self.bytes).filter(|_| bitcode::is_whole(self.bytes))?);
        let producer = match Producer::mentioned_in(self.bytes) {
            Some(ident) => ident.written_by(writer),
            None => writer,
        };
        let compiler = producer.compiler?;
        (compiler.llvm > BUILT_IN_RELEASE || compiler.lineage != Lineage::Upstream).then_some(producer)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Job<'a> {
    /// Loads one module. Answers with its [`ModuleFacts`].
    Facts(#[serde(borrow)] Ir<'a>),
    /// Links the modules and reads the result. Answers with [`Module::source`], then the rest of the [`Module`].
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
        form: Form,
    },
    /// Links the modules and adds `norecurse` to functions of [`Module::source`]. Answers with the new module's bytes.
    MarkNorecurse {
        #[serde(borrow)]
        modules: Vec<Ir<'a>>,
        functions: Vec<FunctionId>,
        as_text: bool,
    },
    /// Runs another program. Answers with an [`Output`].
    Run(#[serde(borrow)] Invocation<'a>),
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
    pub codegen: Codegen,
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
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Output {
    /// How it ended, if not well.
    pub failure: Option<String>,
    #[serde(with = "serde_bytes")]
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// Why a job has no answer.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub message: String,
    /// LLVM could not parse a module or died of it. Another toolchain may still read it.
    pub is_unreadable: bool,
}

impl Refusal {
    pub fn unreadable(message: String) -> Self {
        Self { message, is_unreadable: true }
    }
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Self { message, is_unreadable: false }
    }
}

impl From<Refusal> for String {
    fn from(refusal: Refusal) -> Self {
        refusal.message
    }
}

/// Something that runs jobs: the worker processes, or LLVM in this process.
pub trait Llvm: Send + Sync {
    /// The job's encoded answer.
    fn run(&self, job: &Job<'_>) -> Result<Vec<u8>, Refusal>;
}

impl dyn Llvm + '_ {
    pub fn facts(&self, module: Ir<'_>) -> Result<ModuleFacts, Refusal> {
        self.ask(&Job::Facts(module))
    }

    pub fn read(
        &self,
        modules: Vec<Ir<'_>>,
        options: &IrOptions,
        circumstances: &Circumstances,
        with_source: bool,
    ) -> Result<Module, Refusal> {
        let (options, circumstances) = (options.clone(), Box::new(circumstances.clone()));
        let (source, module) = self.ask(&Job::Read { modules, options, circumstances, with_source })?;
        Ok(Module { source, ..module })
    }

    pub fn compile(&self, modules: Vec<Ir<'_>>, codegen: &Codegen, form: Form) -> Result<Compiled, Refusal> {
        self.ask(&Job::Compile { modules, codegen: codegen.clone(), form })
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

    pub fn recover(&self, object: &[u8]) -> Result<Recovered, Refusal> {
        self.ask(&Job::Recover { object })
    }

    fn ask<T: DeserializeOwned>(&self, job: &Job<'_>) -> Result<T, Refusal> {
        postcard::from_bytes(&self.run(job)?)
            .map_err(|error| format!("the LLVM worker's answer is unreadable: {error}").into())
    }
}

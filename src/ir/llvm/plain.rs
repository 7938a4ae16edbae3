//! What goes into LLVM and what comes out, as plain data. A build without LLVM has this too, to ask a worker.

use serde::{Deserialize, Serialize};

use crate::ir::text::bitcode;
use crate::support::problem::Problem;
use crate::target::{Compiler, Lineage, Producer};

/// The LLVM that the worker links. `Cargo.toml` asks for the same one.
pub const BUILT_IN: Compiler = Compiler::upstream(22);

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
        if !bitcode::is_whole(self.bytes) {
            return None;
        }
        let writer = Producer::parse(&bitcode::writer(self.bytes)?);
        let producer = match Producer::mentioned_in(self.bytes) {
            Some(ident) => ident.written_by(writer),
            None => writer,
        };
        let compiler = producer.compiler?;
        (compiler.llvm > BUILT_IN.llvm || compiler.lineage != Lineage::Upstream).then_some(producer)
    }
}

/// What is to be made of a module.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Request {
    pub form: Form,
    /// The functions that need not be compiled.
    pub dropped: Vec<String>,
    /// Each as `-NAME=VALUE`, for an option whose default is 0.
    pub llvm_options: Vec<String>,
}

impl Request {
    pub fn whole(form: Form) -> Self {
        Self { form, dropped: Vec::new(), llvm_options: Vec::new() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    Object,
    Assembly,
}

/// What the real back end made of a module.
#[derive(Debug, Serialize, Deserialize)]
pub struct Compiled {
    #[serde(with = "serde_bytes")]
    pub object: Vec<u8>,
    /// The back end's remarks on the slots of each frame, as `llc` prints them.
    pub remarks: String,
}

/// Why a job has no answer.
#[derive(Debug, thiserror::Error)]
#[error("{}", problem.message)]
pub struct Refusal {
    pub problem: Problem,
    /// LLVM could not parse a module or died of it. Another toolchain may still read it.
    pub is_unreadable: bool,
}

impl Refusal {
    pub fn unreadable(message: impl ToString) -> Self {
        Self { problem: Problem::input(message), is_unreadable: true }
    }

    /// The input is not to blame: a program is missing or does not work.
    pub fn of_tool(message: impl ToString) -> Self {
        Self { problem: Problem::tool(message), is_unreadable: false }
    }
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self { problem, is_unreadable: false }
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        refusal.problem
    }
}

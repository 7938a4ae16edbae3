//! A call as Python passes it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use scratchlint::call::{self, Answer, Misuse, Tried, Value};
use scratchlint::{Analyzer, Input};

/// `scratchlint._calls.Call`.
#[derive(FromPyObject)]
pub struct Call {
    command: String,
    keywords: Vec<(String, Keyword)>,
    subject: Side,
    other: Side,
    /// The variants that Triton has compiled, and the seconds that this took.
    tried: Option<(Vec<Variant>, f64)>,
}

#[derive(FromPyObject)]
enum Keyword {
    Flag(bool),
    Words(Vec<OsString>),
}

/// `scratchlint._inputs.Side`.
#[derive(FromPyObject)]
struct Side {
    paths: Vec<PathBuf>,
    /// Each with its name, and Triton's metadata if it has any.
    buffers: Vec<(String, PyBackedBytes, Option<String>)>,
}

/// `scratchlint._calls.Variant`.
#[derive(FromPyObject)]
struct Variant {
    kernel: usize,
    changes: BTreeMap<String, u32>,
    code: Option<PyBackedBytes>,
    metadata_or_error: String,
}

impl Call {
    pub fn answer(&self, analyzer: Analyzer) -> Result<Answer, Misuse> {
        let keywords = self.keywords.iter().map(|(name, keyword)| (name.clone(), keyword.value()));
        let tried = self.tried.as_ref().map(|(variants, seconds)| Tried {
            variants: variants.iter().map(Variant::borrowed).collect(),
            elapsed: Duration::try_from_secs_f64(*seconds).unwrap_or_default(),
        });
        let call = call::Call {
            command: &self.command,
            keywords: &Vec::from_iter(keywords),
            input: self.subject.input(),
            other: self.other.input(),
            tried,
        };
        call.answer(analyzer)
    }
}

impl Keyword {
    fn value(&self) -> Value {
        match self {
            Self::Flag(flag) => Value::Flag(*flag),
            Self::Words(words) => Value::Words(words.clone()),
        }
    }
}

impl Side {
    fn input(&self) -> Input<'_> {
        self.buffers.iter().fold(Input::paths(&self.paths), |input, (name, bytes, metadata)| match metadata {
            Some(metadata) => input.and_triton_kernel(name, bytes, metadata),
            None => input.and_bytes(name, bytes),
        })
    }
}

impl Variant {
    fn borrowed(&self) -> call::Variant<'_> {
        let text = self.metadata_or_error.as_str();
        let compiled = self.code.as_deref().map(|code| (code, text)).ok_or(text);
        call::Variant { kernel: self.kernel, changes: self.changes.clone(), compiled }
    }
}

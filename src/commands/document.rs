//! What the commands' JSON documents share. Other programs read their keys: add freely, rename none.

use std::fmt;
use std::io::{self, Write};

use serde::{Serialize, Serializer};

use crate::analysis::{Origin, Report, Unit};
use crate::program;
use crate::support::note::{Note, NoteKind, texts_and_kinds};
use crate::support::problem::Problem;
use crate::target::{Chosen, Codegen, RocmVersion, Target};

const FORMAT_VERSION: u32 = 1;

pub fn write(document: impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer_pretty(&mut out, &document)?;
    writeln!(out)?;
    out.flush()
}

/// Puts `body`'s fields between `format_version` and `errors`.
pub fn document(body: impl Serialize, errors: &[Problem]) -> impl Serialize {
    #[derive(Serialize)]
    struct Document<'a, T> {
        format_version: u32,
        #[serde(flatten)]
        body: T,
        errors: &'a [Problem],
    }
    Document { format_version: FORMAT_VERSION, body, errors }
}

/// Adds to `body` what a command says of the `reports` that it read, and of the run as a whole.
pub fn about_inputs(
    body: impl Serialize,
    reports: Vec<&Report>,
    notes: &[Note],
    errors: &[Problem],
) -> impl Serialize {
    #[derive(Serialize)]
    struct WithInputs<'a, T> {
        #[serde(flatten)]
        body: T,
        inputs: Vec<InputEntry<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        config: Option<String>,
        #[serde(flatten)]
        notes: Notes,
    }
    let inputs = reports.iter().flat_map(|report| &report.units).map(InputEntry::new).collect();
    let config = reports.iter().find_map(|report| Some(report.settings_file.as_ref()?.display().to_string()));
    document(WithInputs { body, inputs, config, notes: Notes::new(notes) }, errors)
}

/// A list whose entries are made as they are written, since a library can have 100,000 kernels.
pub struct Streamed<Make>(pub Make);

impl<Make: Fn() -> Entries, Entries: Iterator<Item: Serialize>> Serialize for Streamed<Make> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_seq(self.0())
    }
}

/// Two lists of one length, to be flattened into their owner.
#[derive(Default, Serialize)]
pub struct Notes {
    notes: Vec<String>,
    note_kinds: Vec<NoteKind>,
}

impl Notes {
    pub fn new(notes: &[Note]) -> Self {
        let (notes, note_kinds) = texts_and_kinds(notes);
        Self { notes, note_kinds }
    }
}

/// A place in the source, from debug information. It displays as `file:line:column`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Location {
    /// The file as the compiler was given it, which may be relative to `directory`.
    pub file: String,
    /// The folder that the compiler ran in.
    pub directory: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, where it is known.
    pub column: Option<u32>,
}

impl Location {
    pub(super) fn of(location: Option<&program::Location>) -> Option<Self> {
        let program::Location { file, directory, line, column, .. } = location?;
        let column = Some(*column).filter(|&column| column > 0);
        Some(Self { file: file.to_string(), directory: directory.to_string(), line: *line, column })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        self.column.map_or(Ok(()), |column| write!(f, ":{column}"))
    }
}

/// An entry of `inputs`: one module or code object.
#[derive(Serialize)]
struct InputEntry<'a> {
    source: &'a str,
    target: &'a Target,
    origin: Origin,
    producer: Option<&'a str>,
    code_object_version: u32,
    kernel_count: usize,
    assumed: Option<Assumed<'a>>,
    #[serde(flatten)]
    notes: Notes,
}

impl<'a> InputEntry<'a> {
    fn new(unit: &'a Unit) -> Self {
        Self {
            source: &unit.source,
            target: &unit.target,
            origin: unit.origin(),
            producer: unit.producer.as_ref().map(|producer| producer.text.as_str()),
            code_object_version: unit.code_object_version,
            kernel_count: unit.kernels.len(),
            assumed: unit.codegen().map(Assumed::new),
            notes: Notes::new(&unit.notes),
        }
    }
}

/// The settings that a prediction is for.
#[derive(Serialize)]
struct Assumed<'a> {
    llvm: Chosen<u32>,
    rocm: Option<RocmVersion>,
    cpu: &'a Chosen<Target>,
    cov: &'a Chosen<u32>,
    opt_level: &'a Chosen<u8>,
    wave_size: &'a Chosen<u32>,
    external_call_bytes: u64,
    dynamic_alloca_bytes: u64,
    spill_cfi_saved_regs: bool,
    optimized_at_link: bool,
    stands_in_for: Option<String>,
    is_approximate: bool,
}

impl<'a> Assumed<'a> {
    fn new(codegen: &'a Codegen) -> Self {
        let compiler = codegen.compiler.value;
        Self {
            llvm: Chosen { value: compiler.llvm, from: codegen.compiler.from },
            rocm: compiler.rocm(),
            cpu: &codegen.cpu,
            cov: &codegen.cov,
            opt_level: &codegen.opt_level,
            wave_size: &codegen.wave_size,
            external_call_bytes: codegen.external_call_bytes,
            dynamic_alloca_bytes: codegen.dynamic_alloca_bytes,
            spill_cfi_saved_regs: codegen.spills_cfi_saved_regs,
            optimized_at_link: codegen.optimizes_at_link,
            stands_in_for: codegen.stands_in_for.map(|compiler| compiler.to_string()),
            is_approximate: codegen.is_approximate,
        }
    }
}

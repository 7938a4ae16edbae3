//! What several documents share.

use serde::{Serialize, Serializer};
use serde_json::json;

use crate::analysis::{Origin, Unit};
use crate::program::Location;
use crate::support::note::{Note, NoteKind, texts_and_kinds};
use crate::support::problem::Problem;
use crate::target::{Chosen, Codegen, RocmVersion, Target};

const FORMAT_VERSION: u32 = 1;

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

/// Two lists of one length, to be flattened into their owner.
#[derive(Default, Serialize)]
pub struct NotesJson {
    notes: Vec<String>,
    note_kinds: Vec<NoteKind>,
}

impl NotesJson {
    pub fn new<'a>(notes: impl IntoIterator<Item = &'a Note>) -> Self {
        let (notes, note_kinds) = texts_and_kinds(notes);
        Self { notes, note_kinds }
    }
}

pub struct LocationJson<'a>(pub &'a Location);

impl Serialize for LocationJson<'_> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let Location { file, directory, line, column, .. } = self.0;
        let column = Some(column).filter(|&&column| column > 0);
        json!({ "file": file, "directory": directory, "line": line, "column": column }).serialize(output)
    }
}

/// An entry of `inputs`: one module or code object.
#[derive(Serialize)]
pub struct UnitJson<'a> {
    source: &'a str,
    target: &'a Target,
    origin: Origin,
    producer: Option<&'a str>,
    code_object_version: u32,
    kernel_count: usize,
    assumed: Option<AssumedJson<'a>>,
    #[serde(flatten)]
    notes: NotesJson,
}

impl<'a> UnitJson<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        Self {
            source: &unit.source,
            target: &unit.target,
            origin: unit.origin(),
            producer: unit.producer.as_ref().map(|producer| producer.text.as_str()),
            code_object_version: unit.code_object_version,
            kernel_count: unit.kernels.len(),
            assumed: unit.codegen().map(AssumedJson::new),
            notes: NotesJson::new(&unit.notes),
        }
    }
}

/// The settings that a prediction is for.
#[derive(Serialize)]
struct AssumedJson<'a> {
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

impl<'a> AssumedJson<'a> {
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

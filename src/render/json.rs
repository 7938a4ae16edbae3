//! What every JSON document shares. Other programs read these keys: add freely, rename none.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::json;

use crate::analysis::{Kernel, Origin, Unit};
use crate::need::Needed;
use crate::problem::Problem;
use crate::program::{Figures, Location};
use crate::symbol::demangle;
use crate::target::Target;

const FORMAT_VERSION: u32 = 1;

/// Writes `body`'s fields between `format_version` and `errors`.
pub fn write_document(body: impl Serialize, errors: &[Problem], out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Document<'a, T> {
        format_version: u32,
        #[serde(flatten)]
        body: T,
        errors: &'a [Problem],
    }
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer_pretty(&mut out, &Document { format_version: FORMAT_VERSION, body, errors })?;
    writeln!(out)?;
    out.flush()
}

/// An entry of `kernels`.
#[derive(Serialize)]
pub struct KernelJson<'a> {
    name: &'a str,
    demangled: Cow<'a, str>,
    source: &'a str,
    target: &'a Target,
    origin: Origin,
    #[serde(flatten)]
    reported: &'a Figures,
    occupancy: Option<u32>,
    needed: Needed,
    granted_bytes: u64,
    device_scratch_bytes: Option<u64>,
    notes: &'a [String],
}

impl<'a> KernelJson<'a> {
    pub fn new(unit: &'a Unit, kernel: &'a Kernel) -> Self {
        Self::named(unit, kernel, demangle(&kernel.name))
    }

    pub fn named(unit: &'a Unit, kernel: &'a Kernel, demangled: Cow<'a, str>) -> Self {
        Self {
            name: &kernel.name,
            demangled,
            source: &unit.source,
            target: &unit.target,
            origin: unit.origin,
            reported: &kernel.reported,
            occupancy: kernel.occupancy,
            needed: kernel.needed,
            granted_bytes: kernel.granted_bytes,
            device_scratch_bytes: kernel.device_scratch_bytes,
            notes: &kernel.notes,
        }
    }
}

pub struct LocationJson<'a>(pub &'a Location);

impl Serialize for LocationJson<'_> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let Location { file, directory, line, column } = self.0;
        let column = Some(column).filter(|&&column| column > 0);
        json!({ "file": file, "directory": directory, "line": line, "column": column }).serialize(output)
    }
}

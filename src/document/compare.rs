//! The document of `compare`.

use serde::Serialize;

use super::parts::{NotesJson, UnitJson, document};
use crate::analysis::KernelEntry;
use crate::commands::compare::{Breakdown, Difference, Pair};
use crate::commands::{Compared, Outcome};
use crate::target::Target;

pub fn compare<'a>(compared: &'a Compared, pairs: &'a [Pair<'a>]) -> impl Serialize {
    #[derive(Serialize)]
    struct Entry<'a> {
        name: &'a str,
        target: &'a Target,
        predicted: Option<KernelEntry>,
        actual: Option<KernelEntry>,
        agrees: bool,
        differences: &'a [Difference],
        breakdown: Option<&'a Breakdown>,
    }
    #[derive(Serialize)]
    struct Body<'a> {
        kernels: Vec<Entry<'a>>,
        inputs: Vec<UnitJson<'a>>,
        #[serde(flatten)]
        notes: NotesJson,
    }
    let kernels = pairs.iter().map(|pair| Entry {
        name: &pair.either.1.name,
        target: &pair.either.0.target,
        predicted: pair.predicted.map(|(unit, kernel)| KernelEntry::new(unit, kernel)),
        actual: pair.actual.map(|(unit, kernel)| KernelEntry::new(unit, kernel)),
        agrees: pair.agrees(),
        differences: &pair.differences,
        breakdown: pair.breakdown,
    });
    let sides = &compared.sides;
    let inputs = sides.predicted.units.iter().chain(&sides.actual.units).map(UnitJson::new).collect();
    let notes = NotesJson::new(sides.predicted.notes.iter().chain(&sides.actual.notes));
    document(Body { kernels: kernels.collect(), inputs, notes }, compared.problems())
}

//! The document of `diff`.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::{Diff, InnerChange};
use crate::analysis::{KernelEntry, Report};
use crate::commands::document::{Streamed, about_inputs};
use crate::commands::gate::{COMPARED, Row, Side, Trend};
use crate::names::demangle;
use crate::target::Target;

#[derive(Serialize)]
struct Entry<'a> {
    name: &'a str,
    old_name: Option<&'a str>,
    target: &'a Target,
    trend: Option<&'static str>,
    old: Option<SideEntry>,
    new: Option<SideEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inside: Option<Vec<InnerChange>>,
}

#[derive(Serialize)]
struct SideEntry {
    #[serde(flatten)]
    figures: Figures,
    code_bytes: Option<u64>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Figures {
    Built(Box<KernelEntry>),
    /// A baseline holds only some of a kernel's keys.
    Recorded(Map<String, Value>),
}

impl Serialize for Diff {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Body<Kernels> {
            kernels: Kernels,
            compared: usize,
            renamed: usize,
        }
        let kernels = Streamed(|| self.rows.changed.iter().map(|row| self.entry(row)));
        let body = Body { kernels, compared: self.rows.compared, renamed: self.rows.renamed };
        about_inputs(body, vec![&self.old, &self.new], &self.notes, &self.problems).serialize(output)
    }
}

impl Diff {
    fn entry<'a>(&self, row: &'a Row) -> Entry<'a> {
        Entry {
            name: &row.name,
            old_name: row.old.as_ref().map(|old| &*old.name),
            target: &row.target,
            trend: row.trend().map(Trend::word),
            old: row.old.as_ref().map(|side| side_entry(side, &self.old)),
            new: row.new.as_ref().map(|side| side_entry(side, &self.new)),
            inside: self.inside(row),
        }
    }
}

fn side_entry(side: &Side, report: &Report) -> SideEntry {
    let figures = match side.within(report) {
        Some((unit, kernel)) => Figures::Built(Box::new(KernelEntry::new(unit, kernel))),
        None => {
            let names = [("name", json!(side.name)), ("demangled", json!(demangle(&side.name)))];
            let values = COMPARED.map(|metric| (metric.figure().key, json!(side.value(metric))));
            Figures::Recorded(
                names.into_iter().chain(values).map(|(key, value)| (key.into(), value)).collect(),
            )
        }
    };
    SideEntry { figures, code_bytes: side.code_bytes }
}

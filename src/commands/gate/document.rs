//! The documents of `gate` and `baseline`.
#![allow(missing_docs, reason = "each field is the JSON key of its name, which docs/formats.md describes")]

use serde::{Serialize, Serializer};

use super::{Baseline, Gate, Kind, Rename, Value};
use crate::analysis::Metric;
use crate::commands::document::{Location, about_inputs, document};
use crate::names::demangle;
use crate::needed::CauseKind;

/// How one figure of one kernel differs between two builds.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Change {
    pub kind: Kind,
    pub name: String,
    pub target: String,
    pub metric: &'static str,
    pub old: Value,
    pub new: Value,
    pub message: String,
    pub budget: Option<u64>,
    pub source: Option<String>,
    pub demangled: String,
    pub location: Option<Location>,
    pub cause: Option<ChangeCause>,
}

/// The call, the frame or the spill behind a regression.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ChangeCause {
    pub kind: Option<CauseKind>,
    pub message: String,
    pub path: Vec<String>,
    pub location: Option<Location>,
}

impl Gate {
    /// Regressions first.
    pub fn changes(&self) -> Vec<Change> {
        self.verdict.changes.iter().map(entry).collect()
    }
}

fn entry(change: &super::Change) -> Change {
    let cause = change.cause.as_ref().map(|cause| ChangeCause {
        kind: cause.kind,
        message: cause.sentence(),
        path: cause.path.clone(),
        location: Location::of(cause.location.as_ref()),
    });
    Change {
        kind: change.kind,
        name: change.name.to_string(),
        target: change.target.to_string(),
        metric: change.metric.gate_key(),
        old: change.old,
        new: change.new,
        message: change.message.clone(),
        budget: change.budget,
        source: change.source.clone(),
        demangled: demangle(&change.name).into_owned(),
        location: Location::of(change.location.as_ref()),
        cause,
    }
}

impl Serialize for Gate {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Body<'a> {
            passed: bool,
            compared: usize,
            gated: Vec<Metric>,
            changes: Vec<Change>,
            renames: &'a [Rename],
            updated: Option<&'a str>,
        }
        let verdict = &self.verdict;
        let body = Body {
            passed: verdict.passes(),
            compared: verdict.compared,
            gated: verdict.gated.iter().copied().collect(),
            changes: self.changes(),
            renames: &verdict.renames,
            updated: verdict.updated.as_deref(),
        };
        about_inputs(body, vec![&self.report], &verdict.notes, &verdict.problems).serialize(output)
    }
}

impl Serialize for Baseline {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let body = serde_json::json!({
            "written": self.written.as_ref().map(|file| file.display().to_string()),
            "kernel_count": self.snapshot.len(),
            "targets": self.snapshot.targets(),
        });
        document(body, &self.report.problems).serialize(output)
    }
}

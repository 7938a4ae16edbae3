//! The documents of `gate` and `baseline`.

use std::borrow::Cow;

use serde::Serialize;

use super::parts::{LocationJson, NotesJson, UnitJson, document};
use crate::analysis::Metric;
use crate::commands::gate::{Change, Rename};
use crate::commands::{Gated, Recorded};
use crate::names::demangle;
use crate::needed::CauseKind;

pub fn gate(Gated { verdict, report, .. }: &Gated) -> impl Serialize {
    #[derive(Serialize)]
    struct Entry<'a> {
        #[serde(flatten)]
        change: &'a Change,
        demangled: Cow<'a, str>,
        location: Option<LocationJson<'a>>,
        cause: Option<CauseJson<'a>>,
    }
    #[derive(Serialize)]
    struct CauseJson<'a> {
        kind: Option<CauseKind>,
        message: String,
        path: &'a [String],
        location: Option<LocationJson<'a>>,
    }
    #[derive(Serialize)]
    struct Body<'a> {
        passed: bool,
        compared: usize,
        gated: Vec<Metric>,
        changes: Vec<Entry<'a>>,
        renames: &'a [Rename],
        #[serde(flatten)]
        notes: NotesJson,
        updated: Option<&'a str>,
        inputs: Vec<UnitJson<'a>>,
    }
    fn entry(change: &Change) -> Entry<'_> {
        let cause = change.cause.as_ref().map(|cause| CauseJson {
            kind: cause.kind,
            message: cause.sentence(),
            path: &cause.path,
            location: cause.location.as_ref().map(LocationJson),
        });
        let location = change.location.as_ref().map(LocationJson);
        Entry { change, demangled: demangle(&change.name), location, cause }
    }
    let body = Body {
        passed: verdict.passes(),
        compared: verdict.compared,
        gated: verdict.gated.iter().copied().collect(),
        changes: verdict.changes.iter().map(entry).collect(),
        renames: &verdict.renames,
        notes: NotesJson::new(&verdict.notes),
        updated: verdict.updated.as_deref(),
        inputs: report.units.iter().map(UnitJson::new).collect(),
    };
    document(body, &verdict.problems)
}

pub fn baseline(Recorded { report, snapshot, written, .. }: &Recorded) -> impl Serialize {
    let written = written.as_ref().map(|file| file.display().to_string());
    let body = serde_json::json!({ "written": written, "kernel_count": snapshot.len(), "targets": snapshot.targets() });
    document(body, &report.problems)
}

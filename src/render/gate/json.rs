//! A gate's verdict for programs.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;

use super::words::cause_sentence;
use crate::analysis::Report;
use crate::gate::{Change, Metric, Rename, Verdict};
use crate::need::CauseKind;
use crate::render::context::UnitJson;
use crate::render::json::{LocationJson, write_document};
use crate::symbol::demangle;

pub fn json(verdict: &Verdict, report: &Report, out: &mut dyn Write) -> io::Result<()> {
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
        notes: &'a [String],
        updated: Option<&'a str>,
        inputs: Vec<UnitJson<'a>>,
    }
    fn entry(change: &Change) -> Entry<'_> {
        let cause = change.cause.as_ref().map(|cause| CauseJson {
            kind: cause.kind,
            message: cause_sentence(cause),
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
        notes: &verdict.notes,
        updated: verdict.updated.as_deref(),
        inputs: report.units.iter().map(UnitJson::new).collect(),
    };
    write_document(body, &verdict.problems, out)
}

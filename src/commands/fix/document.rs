//! The document of `fix`.

use serde::Serialize;

use crate::analysis::KernelEntry;
use crate::commands::document::{Notes, document};
use crate::commands::fix::{Fixed, Obstacle};
use crate::support::problem::Problem;

/// Without `fixed`, the document that says why nothing was written.
pub fn fix(fixed: Option<&Fixed>, problems: &[Problem]) -> impl Serialize {
    #[derive(Serialize)]
    struct Left<'a> {
        name: &'a str,
        reason: Obstacle,
    }
    #[derive(Serialize)]
    struct Pair<'a> {
        name: &'a str,
        before: KernelEntry,
        after: KernelEntry,
    }
    #[derive(Default, Serialize)]
    struct Body<'a> {
        marked: Vec<&'a String>,
        left: Vec<Left<'a>>,
        kernels: Vec<Pair<'a>>,
        #[serde(flatten)]
        notes: Notes,
    }
    let body = fixed.map(|fixed| Body {
        marked: fixed.changes.marked.iter().chain(&fixed.changes.marked_kernels).collect(),
        left: fixed.changes.left.iter().map(|(name, reason)| Left { name, reason: *reason }).collect(),
        kernels: fixed
            .kernels()
            .map(|(before, after)| Pair {
                name: &before.name,
                before: KernelEntry::new(&fixed.before, before),
                after: KernelEntry::new(&fixed.after, after),
            })
            .collect(),
        notes: Notes::new(&fixed.notes),
    });
    document(body.unwrap_or_default(), problems)
}

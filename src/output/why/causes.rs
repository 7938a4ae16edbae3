//! The list of a dynamic stack's causes.

use std::io::{self, Write};

use crate::explain::{ExplainedCause, Explanation};
use crate::names::display_name;
use crate::output::terminal::{CAUTION, FAINT, escape_controls, paint};
use crate::support::phrase::abridged;

const CAUSES_PER_KIND: usize = 8;
/// Of a longer call path, this many calls at each end are shown.
const PATH_ENDS: usize = 3;

pub fn write(explanation: &Explanation<'_>, all: bool, out: &mut dyn Write) -> io::Result<()> {
    for of_kind in explanation.causes.chunk_by(|a, b| a.kind == b.kind) {
        let label = paint(CAUTION, of_kind[0].kind.label());
        let shown = if all || of_kind.len() == CAUSES_PER_KIND + 1 { of_kind.len() } else { CAUSES_PER_KIND };
        for cause in of_kind.iter().take(shown) {
            writeln!(out, "    {label}: {}", escape_controls(&cause.message))?;
            let trail = trail(cause);
            if !trail.is_empty() {
                writeln!(out, "      {}", paint(FAINT, escape_controls(&trail)))?;
            }
        }
        if of_kind.len() > shown {
            writeln!(out, "    {label}: {} more; `--all` lists them", of_kind.len() - shown)?;
        }
    }
    if let Some(caveat) = explanation.caveat {
        writeln!(out, "    {}", paint(FAINT, caveat))?;
    }
    if explanation.are_causes_cut_short {
        writeln!(
            out,
            "    There are more than can be listed for so many kernels; choose one with `--kernel`."
        )?;
    }
    Ok(())
}

/// Its call path and its place, as far as it has them.
fn trail(cause: &ExplainedCause<'_>) -> String {
    let mut parts = Vec::new();
    if cause.path.len() > 1 {
        let names = cause.path.iter().map(|symbol| display_name(symbol)).collect();
        parts.push(abridged(names, PATH_ENDS, cause.path_omits).join(" → "));
    }
    parts.extend(cause.location.map(|location| format!("at {location}")));
    parts.join(", ")
}

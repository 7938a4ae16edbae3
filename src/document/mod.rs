//! Each command's result as JSON. Other programs read these keys: add freely, rename none.

mod advise;
mod compare;
mod fix;
mod gate;
mod lint;
mod parts;
mod report;
mod why;

use std::io::{self, Write};

pub use advise::advise;
pub use compare::compare;
pub use fix::fix;
pub use gate::{baseline, gate};
pub use lint::{lint, rules};
pub use report::report;
use serde::Serialize;
pub use why::why;

use crate::support::problem::Problem;

pub fn write(document: impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer_pretty(&mut out, &document)?;
    writeln!(out)?;
    out.flush()
}

/// A document that holds only an error.
pub fn refusal(problem: &Problem) -> impl Serialize {
    parts::document((), std::slice::from_ref(problem))
}

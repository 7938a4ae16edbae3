//! Results as the terminal shows them, without colours. `{:#}` shows all, as `--all` does.

use std::fmt;
use std::io::{self, Write};

use super::{Advice, Baseline, Comparison, Gate, Lints, Report, Why};
use crate::output::defused::Defused;
use crate::output::diagnostics::Show;
use crate::output::{self, report::Parts};

fn display(f: &mut fmt::Formatter<'_>, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> fmt::Result {
    let mut painted = Vec::new();
    let mut out = Defused::new(&mut painted);
    write(&mut out).and_then(|()| out.flush()).map_err(|_| fmt::Error)?;
    write!(f, "{}", anstream::adapter::strip_str(&String::from_utf8_lossy(&painted)))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = Parts { all_rows: f.alternate(), functions: self.lists_functions };
        display(f, |out| output::report::table(&self.outcome.report, &self.outcome.options, parts, out))
    }
}

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = f.alternate();
        display(f, |out| output::why::text(&self.outcome.report, &self.outcome.options, all, out))
    }
}

impl fmt::Display for Lints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = if f.alternate() { Show::All } else { Show::Usual };
        display(f, |out| output::diagnostics::text(&self.outcome.findings, &self.outcome.report, show, out))
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        display(f, |out| output::advise::text(&self.outcome, out))
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (compared, all) = (&self.outcome, f.alternate());
        display(f, |out| {
            output::compare::table(&compared.sides, &compared.pairs(), compared.tolerance, all, out)
        })
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.outcome.written {
            Some(_) => display(f, |out| output::gate::recorded(&self.outcome, out)),
            None => f.write_str(self.text().unwrap_or_default()),
        }
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = f.alternate();
        display(f, |out| output::gate::table(&self.outcome.verdict, &self.outcome.report, all, out))
    }
}

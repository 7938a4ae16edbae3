//! `diff`: every kernel whose figures differ between two builds.

mod document;
mod inside;

pub use inside::{InnerChange, Part};

use super::gate::{COMPARED, GateOptions, Old, Row, Rows, Snapshot};
use super::{Outcome, Purpose, Setup};
use crate::analysis::{Detail, Inputs, Options, Report};
use crate::containers::is_stream;
use crate::support::note::{Note, NoteKind};
use crate::support::problem::Problem;

/// The options of `diff`.
#[derive(Debug, Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct DiffOptions {
    /// Show every changed kernel in a table, not only the worst
    #[arg(long)]
    pub all: bool,
}

/// The result of `diff`.
pub struct Diff {
    pub(crate) rows: Rows,
    /// Each is empty for a side that is a baseline.
    pub(crate) old: Report,
    pub(crate) new: Report,
    pub(crate) options: Options,
    pub(crate) shows_all: bool,
    notes: Vec<Note>,
    problems: Vec<Problem>,
}

impl Outcome for Diff {
    fn problems(&self) -> &[Problem] {
        &self.problems
    }

    fn notes(&self) -> Vec<Note> {
        self.notes.clone()
    }
}

impl Diff {
    /// What changed within the kernel of `row`. `None` unless kernels were chosen, and both sides are builds that have it.
    pub(crate) fn inside(&self, row: &Row) -> Option<Vec<InnerChange>> {
        if self.options.filter.kernels.is_empty() {
            return None;
        }
        let old = row.old.as_ref()?.within(&self.old)?;
        let new = row.new.as_ref()?.within(&self.new)?;
        Some(inside::changes(old, new, &self.options))
    }
}

pub fn run(setup: &Setup, old: &Inputs<'_>, new: &Inputs<'_>, asked: &DiffOptions) -> Result<Diff, Problem> {
    if old.is_empty() || new.is_empty() {
        return Err(Problem::setting("give two builds or baselines"));
    }
    if [old, new].iter().all(|side| side.paths.iter().any(|path| is_stream(path))) {
        return Err(Problem::setting("only one side can come from standard input"));
    }
    let mut options = setup.options_for_sides(old, new)?;
    options.counts_code = true;
    // IR is compiled wherever a figure that is compared is open.
    options.criteria = Some(GateOptions::asking_for(COMPARED.to_vec()).criteria(&[]));
    if !options.filter.kernels.is_empty() {
        options.detail = options.detail.max(Detail::Program);
        options.pressure = true;
    }
    let (before, old_report) = read_side(setup, old, new, &options);
    let (after, new_report) = read_side(setup, new, new, &options);
    let mut problems = [&old_report.problems[..], &new_report.problems].concat();
    if problems.is_empty() && before.is_empty() && after.is_empty() {
        problems.push(Problem::setting("no kernel of either side is selected"));
    }
    let mut notes = before.differences_in_toolchain(&after);
    notes.extend([&old_report, &new_report].into_iter().flat_map(only_predicted));
    let rows = Rows::between(&before, &after);
    Ok(Diff { rows, old: old_report, new: new_report, options, shows_all: asked.all, notes, problems })
}

/// Sources on either side are compiled as those of `new` are.
fn read_side(setup: &Setup, side: &Inputs<'_>, new: &Inputs<'_>, options: &Options) -> (Snapshot, Report) {
    let mut read = Old::read(side);
    let (mut snapshot, _) = std::mem::take(&mut read.recorded).split(options);
    let mut report = Report::default();
    if !read.builds().is_empty() {
        let builds =
            Inputs { compilation: new.compilation.clone(), build: new.build.clone(), ..read.builds() };
        report = setup.analyze(&builds, options, Purpose::Diff);
        snapshot.absorb(Snapshot::of_figures(&report, &COMPARED.into()));
    }
    report.problems.append(&mut read.problems);
    (snapshot, report)
}

fn only_predicted(report: &Report) -> Option<Note> {
    let (unit, cause) = report.units.iter().find_map(|unit| Some((unit, unit.ir()?.unmeasured.as_ref()?)))?;
    Some(
        NoteKind::Unknown
            .note(format!("{} is compared by its prediction, without registers: {cause}", unit.source)),
    )
}

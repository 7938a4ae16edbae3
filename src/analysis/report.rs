//! The result of an analysis.

use std::path::PathBuf;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::{Kernel, Options, Order, Unit};
use crate::launch::Runtime;
use crate::names::{Siblings, display_name};
use crate::support::group::grouped;
use crate::support::note::Note;
use crate::support::phrase::and_more;
use crate::support::problem::Problem;

#[derive(Debug, Default)]
pub struct Report {
    /// In input order.
    pub units: Vec<Unit>,
    /// Not empty if any input was unreadable, or if no kernel was found at all.
    pub problems: Vec<Problem>,
    /// Remarks on the inputs as a whole, such as how many unrelated files were passed over.
    pub notes: Vec<Note>,
    /// The files and folders whose text may be shown besides the project's: `--source-root`, and what was compiled.
    pub source_roots: Vec<PathBuf>,
    /// The `scratchlint.toml` that was read.
    pub settings_file: Option<PathBuf>,
    /// From `--sort`.
    pub order: Option<Order>,
}

impl Report {
    pub fn kernels(&self) -> impl Iterator<Item = (&Unit, &Kernel)> + Clone {
        self.units.iter().flat_map(|unit| unit.kernels.iter().map(move |kernel| (unit, kernel)))
    }

    /// By the positions of its unit and of itself.
    pub fn at(&self, (unit, kernel): (usize, usize)) -> Option<(&Unit, &Kernel)> {
        let unit = self.units.get(unit)?;
        Some((unit, unit.kernels.get(kernel)?))
    }

    pub fn label_kernels(&mut self) {
        let names = || self.kernels().map(|(_, kernel)| kernel.name.as_str());
        let siblings = Siblings::of_each(names());
        let in_order = Vec::from_iter(names().map(|name| siblings.get(name).cloned()));
        for (kernel, siblings) in self.units.iter_mut().flat_map(|unit| &mut unit.kernels).zip(in_order) {
            kernel.siblings = siblings;
        }
    }

    /// A function that gives the label of a kernel, or the readable name of any other symbol.
    pub fn labeller(&self) -> impl Fn(&str) -> String + Sync {
        let kernels = FxHashMap::from_iter(self.kernels().map(|(_, kernel)| (kernel.name.as_str(), kernel)));
        move |symbol| kernels.get(symbol).map_or_else(|| display_name(symbol), |kernel| kernel.label())
    }

    pub fn is_traced(&self) -> bool {
        self.kernels().next().is_some_and(|(_, kernel)| kernel.launches.is_some())
    }

    /// The runtimes behind the kernels' grants: `HIP`, or `HIP or ROCm OpenCL`.
    pub fn runtimes(&self, options: &Options) -> String {
        let mut runtimes: IndexSet<Runtime> =
            self.kernels().map(|(_, kernel)| kernel.launch.runtime).collect();
        if runtimes.is_empty() {
            runtimes.insert(options.launch.runtime.unwrap_or_default());
        }
        Vec::from_iter(runtimes.iter().map(Runtime::to_string)).join(" or ")
    }

    /// For people: as they asked, or else worst first.
    pub fn in_order(&self) -> Vec<(&Unit, &Kernel)> {
        let mut kernels: Vec<_> = self.kernels().collect();
        self.sort(&mut kernels);
        kernels
    }

    /// Puts rows of its kernels in the order for people.
    pub fn sort<T>(&self, rows: &mut [(T, &Kernel)]) {
        self.order.unwrap_or(Order::Worst).sort(rows);
    }

    /// For programs: as the user asked, or by the time in a trace, or else in input order.
    pub fn listed(&self) -> Vec<(&Unit, &Kernel)> {
        if self.order.is_some() || self.is_traced() { self.in_order() } else { self.kernels().collect() }
    }

    /// The notes on its units, each said once for all that share it.
    pub fn notes_on_units(&self) -> impl Iterator<Item = Note> {
        folded(self.units.iter().map(|unit| (unit, &unit.notes)), |unit| unit.source.clone())
    }

    /// The notes on its kernels, each said once for all that share it.
    pub fn notes_on_kernels(&self) -> impl Iterator<Item = Note> {
        folded(self.kernels().map(|(_, kernel)| (kernel, &kernel.notes)), Kernel::label)
    }

    pub fn all_notes(&self) -> Vec<Note> {
        self.notes.iter().cloned().chain(self.notes_on_units()).chain(self.notes_on_kernels()).collect()
    }
}

fn folded<'a, T: 'a>(
    subjects: impl Iterator<Item = (&'a T, &'a Vec<Note>)>,
    name: fn(&T) -> String,
) -> impl Iterator<Item = Note> {
    let notes = subjects.flat_map(|(subject, notes)| notes.iter().map(move |note| (subject, note)));
    grouped(notes, |&(_, note)| note).into_iter().map(move |same| {
        let (subject, note) = same[0];
        note.kind.note(format!("{}{}: {note}", name(subject), and_more(same.len() - 1)))
    })
}

//! One side of a gate: the gated figures of every kernel, whether from a build or from a baseline.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::iter::Either;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::broken::{self, Failures};
use super::values::{Values, counts};
use super::{remarks, targets};
use crate::analysis::{Kernel, Metric, Options, Origin, Report, Unit};
use crate::commands::lint::{self, Finding};
use crate::support::note::{Note, NoteKind};
use crate::target::{Agprs, Target};

#[derive(Debug, Default)]
pub struct Snapshot {
    pub(super) records: Vec<Record>,
    /// What the compilers behind each build call themselves.
    pub(super) producers: BTreeMap<Arc<Build>, BTreeSet<String>>,
    /// The metrics that a baseline asks to have gated, beyond the usual ones.
    pub also: BTreeSet<Metric>,
    /// Why kernels of a build are broken, by their places in its report.
    pub(super) errors: FxHashMap<(usize, usize), Vec<Finding>>,
}

/// The conditions that give a kernel's figures their meaning.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Build {
    pub target: Target,
    pub origin: Origin,
    pub cov: u32,
    pub llvm: Option<u32>,
}

/// One kernel in one code object or module.
#[derive(Debug, Clone)]
pub(super) struct Record {
    pub name: Arc<str>,
    pub build: Arc<Build>,
    pub values: Values,
    /// No baseline holds these two.
    pub code_bytes: Option<u64>,
    pub falls_short: bool,
    /// The positions of its unit and of itself, if it comes from a report.
    pub place: Option<(usize, usize)>,
}

impl Build {
    fn of(unit: &Unit) -> Self {
        Self {
            target: unit.target.clone(),
            origin: unit.origin(),
            cov: unit.code_object_version,
            llvm: unit.compiler().map(|compiler| compiler.llvm),
        }
    }

    pub fn may_have_agprs(&self) -> bool {
        self.target.hardware().agprs != Agprs::None
    }
}

impl Record {
    pub fn within<'a>(&self, report: &'a Report) -> Option<(&'a Unit, &'a Kernel)> {
        report.at(self.place?)
    }
}

/// The one with most scratch.
pub(super) fn worst_of<'a>(records: &[&'a Record]) -> Option<&'a Record> {
    records.iter().copied().max_by_key(|record| record.values.stored.scratch)
}

fn errors_by_place(
    report: &Report,
    options: &Options,
    levels: &lint::LintOptions,
) -> FxHashMap<(usize, usize), Vec<Finding>> {
    let by_unit: Vec<_> = report.units.par_iter().map(|unit| broken::errors(unit, options, levels)).collect();
    let mut by_place: FxHashMap<_, Vec<Finding>> = FxHashMap::default();
    for (position, errors) in by_unit.into_iter().enumerate().filter(|(_, errors)| !errors.is_empty()) {
        let names = report.units[position].kernels.iter().map(|kernel| kernel.name.as_str());
        let indices: FxHashMap<&str, usize> = names.zip(0..).collect();
        for error in errors {
            if let Some(&index) = indices.get(error.name.as_str()) {
                by_place.entry((position, index)).or_default().push(error);
            }
        }
    }
    by_place
}

impl Snapshot {
    /// The kernels of `report`, with scratch, the dynamic stack and the other `metrics`.
    pub fn of(
        report: &Report,
        metrics: &BTreeSet<Metric>,
        options: &Options,
        levels: &lint::LintOptions,
    ) -> Self {
        Self::with_errors(report, metrics, errors_by_place(report, options, levels))
    }

    /// Without a look at which kernels are broken.
    pub fn of_figures(report: &Report, metrics: &BTreeSet<Metric>) -> Self {
        Self::with_errors(report, metrics, FxHashMap::default())
    }

    fn with_errors(
        report: &Report,
        metrics: &BTreeSet<Metric>,
        errors: FxHashMap<(usize, usize), Vec<Finding>>,
    ) -> Self {
        let mut snapshot = Self { errors, ..Self::default() };
        snapshot.records.reserve(report.units.iter().map(|unit| unit.kernels.len()).sum());
        // Each name comes once for every target.
        let mut names: FxHashMap<&str, Arc<str>> = FxHashMap::default();
        for (position, unit) in report.units.iter().enumerate().filter(|(_, unit)| !unit.kernels.is_empty()) {
            let build = Arc::new(Build::of(unit));
            for (index, kernel) in unit.kernels.iter().enumerate() {
                let place = (position, index);
                let mut values = Values::of(kernel, build.may_have_agprs(), metrics);
                values.failures =
                    snapshot.errors.get(&place).map(|errors| Failures::of(errors)).unwrap_or_default();
                let name = names.entry(&kernel.name).or_insert_with_key(|&name| name.into()).clone();
                snapshot.records.push(Record {
                    name,
                    build: build.clone(),
                    values,
                    code_bytes: kernel.code_bytes,
                    falls_short: kernel.falls_short(),
                    place: Some(place),
                });
            }
            let producers = snapshot.producers.entry(build).or_default();
            producers.extend(unit.producer.iter().map(|producer| producer.text.clone()));
        }
        snapshot
    }

    /// How the compilers behind `new` differ from those behind this side.
    pub fn differences_in_toolchain(&self, new: &Self) -> Vec<Note> {
        let texts = remarks::on_toolchains(self, new, &targets::matching(self, new));
        texts.into_iter().map(|text| NoteKind::BuildChanged.note(text)).collect()
    }

    pub(super) fn holds(&self, metric: Metric) -> bool {
        self.records.iter().any(|record| record.values.get(metric).is_some())
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub fn targets(&self) -> BTreeSet<&Target> {
        self.producers.keys().map(|build| &build.target).collect()
    }

    /// The counts that some kernel has an amount for.
    pub fn held(&self) -> BTreeSet<Metric> {
        counts().filter(|&metric| self.holds(metric)).collect()
    }

    /// Those of `metrics` that no kernel has an amount for.
    pub fn lacking(&self, metrics: &BTreeSet<Metric>) -> Vec<Metric> {
        counts().filter(|metric| metrics.contains(metric) && !self.holds(*metric)).collect()
    }

    pub fn absorb(&mut self, other: Self) {
        if self.records.is_empty() {
            self.records = other.records;
        } else {
            self.records.extend(other.records);
        }
        self.also.extend(other.also);
        for (build, producers) in other.producers {
            self.producers.entry(build).or_default().extend(producers);
        }
    }

    /// The kernels that `options` select, and those that they hide.
    pub fn split(self, options: &Options) -> (Self, Self) {
        if options.filter.is_empty() && options.launch.device.is_none() {
            let hidden = Self { also: self.also.clone(), ..Self::default() };
            return (self, hidden);
        }
        let code = Vec::from_iter(self.records.iter().map(|record| (&record.name, &record.build.target)));
        let records = self.records.par_iter().cloned().zip(options.selected(&code));
        let (selected, hidden) = records.partition_map(|(record, is_loaded)| {
            if is_loaded && options.filter.keeps_kernel(&record.name) {
                Either::Left(record)
            } else {
                Either::Right(record)
            }
        });
        let part = |records: Vec<Record>| {
            let builds: BTreeSet<&Build> = records.iter().map(|record| &*record.build).collect();
            let mut producers = self.producers.clone();
            producers.retain(|build, _| builds.contains(&**build));
            Self { records, producers, also: self.also.clone(), ..Self::default() }
        };
        (part(selected), part(hidden))
    }
}

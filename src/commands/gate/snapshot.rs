//! One side of a gate: the gated figures of every kernel, whether from a build or from a baseline.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Metric;
use crate::analysis::{Filter, Kernel, Origin, Report, Unit};
use crate::program::SizeRange;
use crate::target::{Agprs, Target};

#[derive(Debug, Default)]
pub struct Snapshot {
    pub(super) records: Vec<Record>,
    /// What the compilers behind each build call themselves.
    pub(super) producers: BTreeMap<Arc<Build>, BTreeSet<String>>,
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
    /// The positions of its unit and of itself, if it comes from a report.
    pub place: Option<(usize, usize)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Values {
    pub stack: Stack,
    /// By metric; `None` where it is not known or not kept.
    amounts: [Option<u32>; Metric::ALL.len()],
    pub scratch: u64,
    pub is_estimate: bool,
    /// Of an estimate that can be more than a little off.
    pub wide_range: Option<SizeRange>,
}

/// What is known of a kernel's dynamic stack.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stack {
    No,
    Unrecorded,
    /// Not recorded, but scratch is enabled with a size of 0, which only a dynamic stack brings about.
    Implied,
    Yes,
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

impl Values {
    pub fn new(scratch: u64, is_estimate: bool, stack: Stack) -> Self {
        Self { stack, amounts: [None; Metric::ALL.len()], scratch, is_estimate, wide_range: None }
    }

    fn of(kernel: &Kernel, build: &Build, kept: &BTreeSet<Metric>) -> Self {
        let figures = &kernel.reported;
        let stack = match figures.dynamic_stack {
            Some(true) => Stack::Yes,
            Some(false) => Stack::No,
            None if figures.private_segment_enabled && figures.scratch_bytes == 0 => Stack::Implied,
            None => Stack::Unrecorded,
        };
        let mut values = Self::new(figures.scratch_bytes, !figures.scratch_exact, stack);
        values.wide_range = Some(figures.scratch_range)
            .filter(|&range| !SizeRange::close_to(figures.scratch_bytes).covers(range));
        let amounts = [
            (Metric::VgprSpills, figures.vgpr_spills),
            (Metric::Lds, Some(u32::try_from(kernel.lds_bytes()).unwrap_or(u32::MAX))),
            (Metric::Vgprs, figures.vgprs),
            // Compilers leave the count out where the processor has none.
            (
                Metric::Agprs,
                figures.agprs.or_else(|| figures.vgprs.filter(|_| !build.may_have_agprs()).and(Some(0))),
            ),
            (Metric::Sgprs, figures.sgprs),
            (Metric::Occupancy, kernel.occupancy),
            (Metric::SgprSpills, figures.sgpr_spills),
        ];
        for (metric, amount) in amounts {
            values.set(metric, amount.filter(|_| kept.contains(&metric)));
        }
        values
    }

    /// The amount of a metric other than scratch and the dynamic stack.
    pub fn get(&self, metric: Metric) -> Option<u32> {
        self.amounts[metric as usize]
    }

    pub fn set(&mut self, metric: Metric, amount: Option<u32>) {
        self.amounts[metric as usize] = amount;
    }
}

impl Record {
    pub fn within<'a>(&self, report: &'a Report) -> Option<(&'a Unit, &'a Kernel)> {
        let (unit, kernel) = self.place?;
        let unit = report.units.get(unit)?;
        Some((unit, unit.kernels.get(kernel)?))
    }
}

/// The one with most scratch.
pub(super) fn worst_of<'a>(records: &[&'a Record]) -> Option<&'a Record> {
    records.iter().copied().max_by_key(|record| record.values.scratch)
}

impl Snapshot {
    /// The kernels of `report`, with scratch, the dynamic stack and the other `metrics`.
    pub fn of(report: &Report, metrics: &BTreeSet<Metric>) -> Self {
        let mut snapshot = Self::default();
        snapshot.records.reserve(report.units.iter().map(|unit| unit.kernels.len()).sum());
        // Each name comes once for every target.
        let mut names: FxHashMap<&str, Arc<str>> = FxHashMap::default();
        for (position, unit) in report.units.iter().enumerate().filter(|(_, unit)| !unit.kernels.is_empty()) {
            let build = Arc::new(Build::of(unit));
            snapshot.records.extend(unit.kernels.iter().enumerate().map(|(index, kernel)| Record {
                name: names.entry(&kernel.name).or_insert_with_key(|&name| name.into()).clone(),
                build: build.clone(),
                values: Values::of(kernel, &build, metrics),
                place: Some((position, index)),
            }));
            let producers = snapshot.producers.entry(build).or_default();
            producers.extend(unit.producer.iter().map(|producer| producer.text.clone()));
        }
        snapshot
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

    /// The metrics beyond the defaults that some kernel has an amount for.
    pub fn extra_metrics(&self) -> impl Iterator<Item = Metric> {
        Metric::ALL.into_iter().filter(move |&metric| !metric.is_default() && self.holds(metric))
    }

    /// Those of `metrics`, beyond the defaults, that no kernel has an amount for.
    pub fn lacking(&self, metrics: &BTreeSet<Metric>) -> Vec<Metric> {
        let held: Vec<Metric> = self.extra_metrics().collect();
        metrics.iter().copied().filter(|metric| !metric.is_default() && !held.contains(metric)).collect()
    }

    pub fn absorb(&mut self, other: Self) {
        if self.records.is_empty() {
            self.records = other.records;
        } else {
            self.records.extend(other.records);
        }
        for (build, producers) in other.producers {
            self.producers.entry(build).or_default().extend(producers);
        }
    }

    /// The kernels that `filter` selects, and those that it hides.
    ///
    /// A target that it asks for and that is not here is replaced by one that leaves the feature open.
    pub fn split(self, filter: &Filter) -> (Self, Self) {
        if filter.is_empty() {
            return (self, Self::default());
        }
        let targets = self.targets();
        let is_missing = |wanted: &&Target| !targets.iter().any(|held| wanted.selects(held));
        let missing: Vec<_> = filter.targets.iter().filter(is_missing).collect();
        let keeps = |record: &Record| {
            let target = &record.build.target;
            (filter.keeps_target(target) || missing.iter().any(|wanted| wanted.agrees_with(target)))
                && filter.keeps_kernel(&record.name)
        };
        self.partition(keeps)
    }

    /// The kernels that `keeps` accepts, and the others.
    pub(super) fn partition(&self, keeps: impl Fn(&Record) -> bool + Sync) -> (Self, Self) {
        let (selected, hidden) = self.records.par_iter().cloned().partition(|record| keeps(record));
        let part = |records: Vec<Record>| {
            let builds: BTreeSet<&Build> = records.iter().map(|record| &*record.build).collect();
            let mut producers = self.producers.clone();
            producers.retain(|build, _| builds.contains(&**build));
            Self { records, producers }
        };
        (part(selected), part(hidden))
    }
}

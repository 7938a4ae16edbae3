//! Everything that lies behind one kernel's figures: the result of `why`.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::causes::{ExplainedCause, caveat};
use super::frames::PathFrame;
use super::guess::guesses;
use super::lds;
use super::machine::Inspected;
use crate::analysis::{Kernel, Options, Report, Severity, Unit};
use crate::launch::{BlockOccupancy, NextOccupancy, Occupancy};
use crate::needed::StackAnalysis;
use crate::program::{Function, FunctionId, PressurePeak};

pub struct Explanation<'a> {
    pub unit: &'a Unit,
    pub kernel: &'a Kernel,
    /// By kind, then nearest first.
    pub causes: Vec<ExplainedCause<'a>>,
    pub are_causes_cut_short: bool,
    /// What machine code leaves open beside those causes.
    pub caveat: Option<&'static str>,
    /// The kernel first. Empty if its calls were not read.
    pub deepest_path: Vec<PathFrame<'a>>,
    /// What lies below the last of those frames, if the path is too long to list.
    pub omitted_bytes: u64,
    /// The parts of the reported size that the compiler assumed, each with what for.
    pub assumed: Vec<(u64, String)>,
    /// Whether the reported size counts frames that a tail call has freed.
    pub counts_freed_frames: bool,
    pub lds: Vec<lds::Part<'a>>,
    pub occupancy: Option<Occupancy>,
    pub next_occupancy: Option<NextOccupancy>,
    pub occupancy_by_block_size: Option<Vec<BlockOccupancy>>,
    pub inspected: Option<Inspected<'a>>,
    /// For a prediction, the function that is most likely to spill, if any may.
    pub predicted_peak: Option<(&'a Function, &'a PressurePeak)>,
}

impl<'a> Explanation<'a> {
    /// `stacks` are the unit's, which its kernels share.
    pub fn new(unit: &'a Unit, kernel: &'a Kernel, stacks: Option<&StackAnalysis<'a>>) -> Self {
        let mut explanation = Self {
            unit,
            kernel,
            causes: Vec::new(),
            are_causes_cut_short: false,
            caveat: None,
            deepest_path: Vec::new(),
            omitted_bytes: 0,
            assumed: Vec::new(),
            counts_freed_frames: false,
            lds: lds::parts(unit, kernel),
            next_occupancy: NextOccupancy::of(&kernel.reported, &kernel.launch, unit.target.hardware()),
            occupancy_by_block_size: kernel
                .launch
                .occupancy_by_block_size(&kernel.reported, unit.target.hardware()),
            inspected: Inspected::of(stacks, kernel),
            predicted_peak: predicted_peak(unit, kernel),
            occupancy: kernel.launch.occupancy(&kernel.reported, unit.target.hardware()),
        };
        if let Some((stacks, function)) = stacks.zip(kernel.function) {
            explanation.add_calls(stacks, function);
        } else if kernel.reported.has_dynamic_stack() {
            explanation.causes.push(ExplainedCause::unread(kernel));
        }
        explanation
    }

    /// One for each kernel, in input order.
    pub fn of_all(report: &'a Report, options: &'a Options) -> impl Iterator<Item = Self> {
        report.units.iter().flat_map(move |unit| {
            let stacks = unit.stacks(options);
            unit.kernels.iter().map(move |kernel| Self::new(unit, kernel, stacks.as_ref()))
        })
    }

    fn add_calls(&mut self, stacks: &StackAnalysis<'a>, function: FunctionId) {
        let kernel = self.kernel;
        let reported = &self.kernel.reported;
        let causes = stacks.causes(function, reported);
        self.causes =
            causes.list.iter().map(|cause| ExplainedCause::new(stacks, cause, function, kernel)).collect();
        self.are_causes_cut_short = causes.is_cut_short;
        self.caveat = caveat(stacks, &causes, function);

        let path = stacks.deepest_path(function);
        for (depth, &step) in path.steps.iter().enumerate() {
            self.deepest_path.push(PathFrame::new(stacks, step, depth == 0));
        }
        self.omitted_bytes = path.omitted_bytes;

        let guesses = guesses(self.unit, stacks, function, reported);
        self.assumed = guesses.iter().map(|guess| (guess.bytes, guess.what(stacks.program))).collect();
        self.counts_freed_frames = guesses.is_empty()
            && reported.scratch_bytes > kernel.needed.bytes
            && stacks.reaches_tail_call(function);
    }

    /// What the kernel needs beyond the frames of `deepest_path`.
    pub fn unlisted_bytes(&self) -> u64 {
        self.deepest_path
            .iter()
            .map(PathFrame::total_bytes)
            .fold(self.kernel.needed.bytes, u64::saturating_sub)
    }

    pub fn assumed_bytes(&self) -> u64 {
        self.assumed.iter().map(|&(bytes, _)| bytes).fold(0, u64::saturating_add)
    }
}

pub fn predicted_peak<'a>(unit: &'a Unit, kernel: &Kernel) -> Option<(&'a Function, &'a PressurePeak)> {
    let function = &unit.program.as_ref()?[unit.prediction()?[kernel.function?].likeliest_to_spill?];
    Some((function, function.pressure_peak.as_deref()?))
}

/// At most `limit` kernels, worst first, each with the position of its unit.
pub fn most_notable(report: &Report, limit: usize) -> Vec<(usize, &Kernel)> {
    let units = report.units.iter().enumerate();
    let mut kernels: Vec<_> =
        units.flat_map(|(index, unit)| unit.kernels.iter().map(move |kernel| (index, kernel))).collect();
    kernels.sort_by_key(|(_, kernel)| Reverse(kernel.severity()));
    if kernels.len() > limit {
        // A library holds each kernel once for every target; its worst copy stands for the others.
        let mut names = FxHashSet::default();
        kernels.retain(|(_, kernel)| names.len() < limit && names.insert(&kernel.name));
        kernels.retain(|(_, kernel)| kernel.severity() != Severity::default());
    }
    kernels
}

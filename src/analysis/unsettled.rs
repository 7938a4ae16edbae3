//! Which kernels a prediction does not settle, so that they must be compiled before they are judged.

use std::collections::BTreeSet;

use super::stack_bounds::{StackBounds, stack_bounds};
use super::{Budget, Kernel, Limits, Metric, Options, Unit};
use crate::launch::vgpr_budget;
use crate::needed::{Search, StackAnalysis, Trust};
use crate::program::{Figures, Function, FunctionId, Placement, Program, SizeRange, SpillRisk};
use crate::target::attribute::WAVES_PER_EU;
use crate::target::{Basis, Hardware, MAX_BLOCK_SIZE};

/// The SIMDs that a work-group is spread over, at the least.
const FEWEST_SIMDS: u32 = 2;
/// The back end takes minutes for a few thousand functions that call each other, which only a verdict is worth.
const MOST_CALLEES: usize = 1000;

/// What a command's verdict depends on, beside the limits that every kernel is held to.
#[derive(Debug, Clone, Default)]
pub struct Criteria {
    pub budgets: Vec<Budget>,
    /// The figures of which any change, or any amount, can fail.
    pub metrics: BTreeSet<Metric>,
}

/// Why a kernel is worth compiling. The later is the stronger reason.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// A warning or a few bytes depend on it.
    Minor,
    /// Whether it fails depends on this figure.
    Figure(Metric),
    Launch,
    Overflow,
    /// It is over a limit of the processor that stands in for one that nothing names.
    Limit,
}

impl Doubt {
    /// What is not known about `kernel`, if its verdict hangs on that.
    pub fn question(self, kernel: &str) -> Option<String> {
        match self {
            Self::Minor => None,
            Self::Figure(metric) => Some(format!("cannot tell the {metric} of {kernel}")),
            Self::Launch => {
                Some(format!("cannot tell whether its registers allow the block size of {kernel}"))
            }
            Self::Overflow => Some(format!("cannot tell whether there is enough stack for {kernel}")),
            Self::Limit => Some(format!("cannot tell whether there is enough LDS and scratch for {kernel}")),
        }
    }
}

/// Whether the unit is predicted for a default processor, as neither it nor an option names one.
pub fn lacks_processor(unit: &Unit) -> bool {
    unit.codegen().is_some_and(|codegen| codegen.cpu.from == Basis::Default)
}

/// For each kernel of a predicted unit, the strongest reason to compile it. The unit must have its program.
pub fn doubts(unit: &mut Unit, options: &Options) -> Vec<Option<Doubt>> {
    let bounds = stack_bounds(unit, options);
    let Some(stacks) = unit.stacks(options) else { return Vec::new() };
    let no_criteria = Criteria::default();
    let judge = Judge::new(unit, &stacks, options.criteria.as_ref().unwrap_or(&no_criteria));
    unit.kernels.iter().zip(bounds).map(|(kernel, bounds)| judge.doubt(kernel, bounds)).collect()
}

struct Judge<'a> {
    unit: &'a Unit,
    program: &'a Program,
    hardware: &'static Hardware,
    criteria: &'a Criteria,
    /// These three follow calls through pointers too, which the reported figures leave out.
    may_spill: Search,
    has_wide_frame: Search,
    names_registers: Search,
    /// An unknown or recursive callee is charged the registers of the module's largest function.
    has_open_call: Search,
    /// For each block size that a callee is compiled for, who calls such a callee.
    callees_by_block_size: Vec<(u32, Search)>,
}

impl<'a> Judge<'a> {
    fn new(unit: &'a Unit, stacks: &StackAnalysis<'a>, criteria: &'a Criteria) -> Self {
        let program = stacks.program;
        let reaching = |is_marked: &dyn Fn(&Function) -> bool| {
            stacks.search(Trust::Guessed, |id| program[id].is_defined && is_marked(&program[id]))
        };
        let on_cycles = program.on_direct_cycles();
        let is_open =
            |id: FunctionId| !program[id].is_defined || program[id].calls_pointer() || on_cycles[id.0];
        let block_sizes: BTreeSet<u32> = program.functions.iter().filter_map(block_size_of_callee).collect();
        Self {
            unit,
            program,
            hardware: unit.target.hardware(),
            criteria,
            may_spill: reaching(&|function| function.pressure_peak.is_some()),
            has_wide_frame: reaching(&|function| {
                !SizeRange::close_to(function.frame.size.bytes()).covers(function.frame.size.range())
            }),
            names_registers: reaching(&names_vector_registers),
            has_open_call: stacks.search(Trust::Guessed, is_open),
            callees_by_block_size: block_sizes
                .into_iter()
                .map(|size| (size, reaching(&|function| block_size_of_callee(function) == Some(size))))
                .collect(),
        }
    }

    fn doubt(&self, kernel: &Kernel, stack: Option<StackBounds>) -> Option<Doubt> {
        let id = kernel.function?;
        let figures = &kernel.reported;
        let most_scratch = self.hardware.max_scratch_bytes(figures.wave_size);
        if lacks_processor(self.unit)
            && (kernel.lds_bytes() > self.hardware.lds_bytes || figures.scratch_bytes > most_scratch)
        {
            return Some(Doubt::Limit);
        }
        let limits = Limits::of(&self.criteria.budgets, &kernel.name, &self.unit.target);
        let mut doubts = vec![stack.and_then(StackBounds::doubt), self.on_launch(kernel, id)];
        if figures.is_in_doubt() || self.may_spill.reaches(id) || self.has_wide_frame.reaches(id) {
            doubts.push(Some(Doubt::Minor));
        }
        if is_within(most_scratch, figures.scratch_range) {
            doubts.push(Some(Doubt::Figure(Metric::Scratch)));
        }
        for &metric in Metric::LIMITED {
            if let Some(limit) = limits.get(metric) {
                doubts.push(self.on_budget(metric, limit, kernel, id, stack));
            }
            if self.criteria.metrics.contains(&metric) {
                doubts.push(self.on_amount(metric, figures, id, stack));
            }
        }
        let doubt = doubts.into_iter().flatten().max()?;
        let is_too_deep = || self.program.below(id, MOST_CALLEES).len() >= MOST_CALLEES;
        if doubt == Doubt::Minor && !self.may_spill.reaches(id) && is_too_deep() {
            return None;
        }
        Some(doubt)
    }

    fn on_budget(
        &self,
        metric: Metric,
        limit: u64,
        kernel: &Kernel,
        id: FunctionId,
        stack: Option<StackBounds>,
    ) -> Option<Doubt> {
        let is_open = match metric {
            Metric::Scratch => is_within(limit, kernel.reported.scratch_range),
            Metric::Needed => stack.is_some_and(|stack| is_within(limit, stack.needed)),
            Metric::Lds => return self.on_lds(id),
            _ => metric.amount(kernel).is_none(),
        };
        is_open.then_some(Doubt::Figure(metric))
    }

    /// For a figure that has no threshold, as in a gate.
    fn on_amount(
        &self,
        metric: Metric,
        figures: &Figures,
        id: FunctionId,
        stack: Option<StackBounds>,
    ) -> Option<Doubt> {
        let range = figures.scratch_range;
        match metric {
            Metric::DynamicStack => None,
            Metric::Lds => self.on_lds(id),
            Metric::Scratch if figures.is_in_doubt() => Some(Doubt::Figure(metric)),
            Metric::Scratch => (range.most != Some(range.least)).then_some(Doubt::Minor),
            Metric::Needed if self.has_wide_frame.reaches(id) => Some(Doubt::Figure(metric)),
            Metric::Needed => stack.map(|_| Doubt::Minor),
            Metric::VgprSpills => {
                let may_spill = figures.spill_risk > Some(SpillRisk::None) || self.may_spill.reaches(id);
                if may_spill {
                    return Some(Doubt::Figure(metric));
                }
                // A callee with room to spare can still store registers in its frame, as around whole-wave code.
                let has_estimated_callee = stack.is_some() && !self.program[id].calls.is_empty();
                has_estimated_callee.then_some(Doubt::Minor)
            }
            _ => Some(Doubt::Figure(metric)),
        }
    }

    /// The size of LDS is certain, unless the compiler can move a stack object there.
    fn on_lds(&self, id: FunctionId) -> Option<Doubt> {
        let mut objects = self.program[id].objects.iter();
        objects.any(|object| object.placement != Placement::Removed).then_some(Doubt::Minor)
    }

    /// A kernel keeps to the registers that its block allows. Its callees and its assembly need not.
    fn on_launch(&self, kernel: &Kernel, id: FunctionId) -> Option<Doubt> {
        let figures = &kernel.reported;
        let threads = kernel.launch.block_size.or(figures.max_block_size).unwrap_or(MAX_BLOCK_SIZE);
        let allowed = vgpr_budget(figures, self.hardware, threads.min(MAX_BLOCK_SIZE));
        for (block_size, callers) in &self.callees_by_block_size {
            let is_charged = callers.reaches(id) || self.has_open_call.reaches(id);
            if is_charged && vgpr_budget(figures, self.hardware, *block_size) > allowed {
                return Some(Doubt::Launch);
            }
        }
        // To keep to a most of waves, the compiler reserves registers that the kernel does not use.
        let most_waves = self.program[id].range_attribute(WAVES_PER_EU).and_then(|(_, most)| most);
        let may_be_padded =
            most_waves.is_some_and(|waves| waves.saturating_mul(FEWEST_SIMDS * figures.wave_size) < threads);
        let may_be_charged_for_assembly =
            self.has_open_call.reaches(id) && self.program.functions.iter().any(names_vector_registers);
        (may_be_padded || may_be_charged_for_assembly || self.names_registers.reaches(id))
            .then_some(Doubt::Minor)
    }
}

/// Whether `range` holds sizes on both sides of `limit`.
fn is_within(limit: u64, range: SizeRange) -> bool {
    range.least <= limit && range.most.is_none_or(|most| most > limit)
}

fn block_size_of_callee(function: &Function) -> Option<u32> {
    if function.is_kernel || !function.is_defined {
        return None;
    }
    Some(function.work_group_sizes().map_or(MAX_BLOCK_SIZE, |(_, most)| most))
}

/// One callee's AGPRs come on top of another's VGPRs, so that each can be within the budget and their caller over it.
fn names_vector_registers(function: &Function) -> bool {
    let named = &function.ir.named_registers;
    let is_callee_with_agprs = !function.is_kernel && function.ir.calls_intrinsic("llvm.amdgcn.mfma");
    is_callee_with_agprs || !named.vgprs.is_empty() || !named.agprs.is_empty()
}

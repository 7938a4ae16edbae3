//! How little and how much stack a kernel can need, whatever its estimated frames turn out to be.

use super::unsettled::Doubt;
use super::{Kernel, Options, Unit};
use crate::needed::{CauseKind, StackAnalysis, Trust};
use crate::program::{Figures, FrameSize, FunctionId, Program, SizeRange};
use crate::target::Hardware;

/// Stands for a size without a bound. It is far over every limit, and sums of it do not overflow.
const UNBOUNDED: u64 = 1 << 32;

#[derive(Debug, Clone, Copy)]
pub struct StackBounds {
    pub needed: SizeRange,
    /// With every frame at its least, and at its most.
    least: Depth,
    most: Depth,
    /// The grants that those needs are held against.
    granted_to_least: u64,
    granted_to_most: u64,
}

#[derive(Debug, Clone, Copy)]
struct Depth {
    bytes: u64,
    bytes_without_guesses: u64,
    /// What one more level of its largest recursion adds.
    level_bytes: u64,
}

impl StackBounds {
    pub fn doubt(self) -> Option<Doubt> {
        let Self { least, most, .. } = self;
        let surely_overflows =
            least.bytes_without_guesses.max(least.level_bytes.saturating_mul(2)) > self.granted_to_least;
        if surely_overflows || most.bytes.saturating_add(most.level_bytes) <= self.granted_to_most {
            return None;
        }
        // A guessed callee that is too large at any size gives the same finding at any size.
        let only_guess_overflows = least.bytes > self.granted_to_least
            && most.bytes_without_guesses.saturating_add(most.level_bytes) <= self.granted_to_most;
        Some(if only_guess_overflows { Doubt::Minor } else { Doubt::Overflow })
    }
}

/// One for each kernel: `None` if no frame below it is an estimate. The program's frames are put back as they were.
pub fn stack_bounds(unit: &mut Unit, options: &Options) -> Vec<Option<StackBounds>> {
    let mut bounds = vec![None; unit.kernels.len()];
    let Some(program) = &mut unit.program else { return bounds };
    let estimated = estimated_kernels(program, &unit.kernels, options);
    if estimated.is_empty() {
        return bounds;
    }
    let sizes: Vec<FrameSize> = program.functions.iter().map(|function| function.frame.size).collect();
    set_estimates(program, &sizes, |range| range.least);
    let least = depths(program, &estimated, options);
    set_estimates(program, &sizes, |range| range.most.unwrap_or(UNBOUNDED));
    let most = depths(program, &estimated, options);
    program.functions.iter_mut().zip(sizes).for_each(|(function, size)| function.frame.size = size);

    for ((estimated, least), most) in estimated.iter().zip(least).zip(most) {
        let [smallest, largest] = grants(estimated.kernel, unit.target.hardware());
        // Where the descriptor counts every frame, the grant grows and shrinks with the need.
        let (granted_to_least, granted_to_most) =
            match (estimated.has_uncounted_stack, estimated.kernel.reported.has_dynamic_stack()) {
                (true, _) => (largest, smallest),
                (false, true) => (smallest, largest),
                (false, false) => (u64::MAX, u64::MAX),
            };
        let needed = SizeRange { least: least.bytes, most: Some(most.bytes) };
        bounds[estimated.position] =
            Some(StackBounds { needed, least, most, granted_to_least, granted_to_most });
    }
    bounds
}

/// A kernel whose need rests on an estimate.
struct Estimated<'a> {
    position: usize,
    kernel: &'a Kernel,
    id: FunctionId,
    /// It uses stack that its descriptor leaves out.
    has_uncounted_stack: bool,
}

fn estimated_kernels<'a>(program: &Program, kernels: &'a [Kernel], options: &Options) -> Vec<Estimated<'a>> {
    let stacks = StackAnalysis::new(program, &options.facts);
    let has_estimate = stacks.search(Trust::Guessed, |id| match program[id].frame.size {
        FrameSize::Estimate(_, range) => range.most != Some(range.least),
        _ => false,
    });
    let on_cycles = program.on_direct_cycles();
    let is_uncounted = stacks.search(Trust::Guessed, |id| {
        let function = &program[id];
        on_cycles[id.0]
            || function.calls_pointer()
            || function.has_dynamic_alloca()
            || !function.assembly_calls.is_empty()
            || !function.callbacks.is_empty()
            || stacks.has_stated_frame(id)
    });
    let mut estimated = Vec::new();
    for (position, kernel) in kernels.iter().enumerate() {
        if let Some(id) = kernel.function.filter(|&id| has_estimate.reaches(id)) {
            estimated.push(Estimated { position, kernel, id, has_uncounted_stack: is_uncounted.reaches(id) });
        }
    }
    estimated
}

fn set_estimates(program: &mut Program, sizes: &[FrameSize], choose: fn(SizeRange) -> u64) {
    for (function, size) in program.functions.iter_mut().zip(sizes) {
        if let FrameSize::Estimate(_, range) = *size {
            function.frame.size = FrameSize::Estimate(choose(range), range);
        }
    }
}

fn depths(program: &Program, kernels: &[Estimated<'_>], options: &Options) -> Vec<Depth> {
    let stacks = StackAnalysis::new(program, &options.facts).for_kernels(kernels.len());
    kernels.iter().map(|estimated| depth(&stacks, estimated)).collect()
}

fn depth(stacks: &StackAnalysis<'_>, &Estimated { kernel, id, .. }: &Estimated<'_>) -> Depth {
    let causes = stacks.causes(id, &kernel.reported);
    let cycles = causes.of_kind(CauseKind::Recursion).filter_map(|cause| stacks.cycle_of(cause.function()));
    let unbounded = cycles.filter(|cycle| cycle.grows && cycle.stated_depth.is_none());
    Depth {
        bytes: stacks.needed(id).bytes,
        bytes_without_guesses: stacks.bytes_without_guesses(id),
        level_bytes: unbounded.map(|cycle| cycle.level_bytes).max().unwrap_or(0),
    }
}

/// What a launch gets at either end of the range of the reported size.
fn grants(kernel: &Kernel, hardware: &Hardware) -> [u64; 2] {
    let range = kernel.reported.scratch_range;
    [range.least, range.most.unwrap_or(UNBOUNDED)].map(|scratch_bytes| {
        kernel.launch.grant(&Figures { scratch_bytes, ..kernel.reported.clone() }, hardware).bytes
    })
}

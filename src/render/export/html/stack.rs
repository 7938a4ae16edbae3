//! What the page needs to draw a kernel's stack: its deepest path, its causes, and the functions it reaches.

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::analysis::Kernel;
use crate::need::{Cause, StackAnalysis};
use crate::program::{CallId, FrameSize, FunctionId};
use crate::render::terminal::escape_controls;
use crate::symbol::display_name;

const MOST_CAUSES: usize = 8;
const MOST_STEPS: usize = 64;
const MOST_OBJECTS: usize = 4;

/// Functions are positions in [`Functions`].
#[derive(Serialize)]
pub struct Picture {
    /// Each function of the deepest path, its bytes, those of further levels of recursion, and a remark.
    steps: Vec<(usize, u64, u64, &'static str)>,
    /// Each cause's label, call path and place.
    causes: Vec<(String, Vec<usize>, Option<String>)>,
    more_causes: bool,
}

/// Every function that a drawn kernel reaches, once however many kernels share it.
#[derive(Default, Serialize)]
#[serde(transparent)]
pub struct Functions {
    rows: Vec<FunctionRow>,
    #[serde(skip)]
    of_this_unit: FxHashMap<FunctionId, usize>,
}

#[derive(Default, Serialize)]
struct FunctionRow {
    name: String,
    frame: u64,
    /// What to put before the frame's size, or `?` if there is none.
    sign: &'static str,
    needed: u64,
    place: Option<String>,
    /// The largest objects in the frame.
    objects: Vec<(String, u64)>,
    /// Each callee, and whether it is only reached by tail calls.
    calls: Vec<(usize, bool)>,
}

impl Functions {
    pub fn begin_unit(&mut self) {
        self.of_this_unit.clear();
    }

    /// `None` for a kernel with no stack and no calls, as most are.
    pub fn picture(&mut self, stacks: &StackAnalysis<'_>, kernel: &Kernel) -> Option<Picture> {
        let (program, function) = (stacks.program, kernel.function?);
        let has_stack = kernel.reported.scratch_bytes > 0 || kernel.reported.has_dynamic_stack();
        if !has_stack && program[function].calls.is_empty() {
            return None;
        }
        let mut row = |id: FunctionId| self.add(id, stacks);
        let steps = stacks.deepest_path(function).steps.into_iter().take(MOST_STEPS).map(|step| {
            let remark = match (step.leaves_by_tail_call, step.is_guess, stacks.cycle_of(step.function)) {
                (true, ..) => "freed by a tail call",
                (_, true, _) => "a possible target of a pointer",
                (.., Some(_)) => "recursive",
                _ => "",
            };
            (row(step.function), step.bytes, step.repeated_bytes, remark)
        });
        let steps = steps.collect();
        let found = stacks.causes(function, &kernel.reported);
        let cause = |cause: &Cause| {
            let label = format!("{}{}", if cause.is_certain { "" } else { "probably " }, cause.kind.label());
            let hops = &cause.path.hops;
            let path =
                hops[hops.len().saturating_sub(MOST_STEPS)..].iter().map(|hop| row(hop.function)).collect();
            (
                label,
                path,
                cause.location(program).map(|place| escape_controls(&place.to_string()).into_owned()),
            )
        };
        let more_causes = found.is_cut_short || found.list.len() > MOST_CAUSES;
        Some(Picture { steps, causes: found.list.iter().take(MOST_CAUSES).map(cause).collect(), more_causes })
    }

    /// The row of `root`, which is added with all that it calls if it is not there yet.
    fn add(&mut self, root: FunctionId, stacks: &StackAnalysis<'_>) -> usize {
        let mut pending = Vec::new();
        let position = self.reserve(root, &mut pending);
        while let Some((id, position)) = pending.pop() {
            let mut calls = Vec::new();
            for (index, call) in stacks.program[id].calls.iter().enumerate() {
                // A pointer's targets could be every function for every call, so only a few are drawn.
                let targets =
                    call.direct_callee().is_none().then(|| stacks.targets(CallId { caller: id, index }).1);
                let callees =
                    call.direct_callee().into_iter().chain(targets.into_iter().flatten().take(MOST_CAUSES));
                calls.extend(callees.map(|callee| (self.reserve(callee, &mut pending), call.is_tail)));
            }
            calls.sort_unstable();
            calls.dedup_by_key(|&mut (callee, _)| callee);
            self.rows[position] = FunctionRow { calls, ..FunctionRow::of(id, stacks) };
        }
        position
    }

    fn reserve(&mut self, id: FunctionId, pending: &mut Vec<(FunctionId, usize)>) -> usize {
        *self.of_this_unit.entry(id).or_insert_with(|| {
            pending.push((id, self.rows.len()));
            self.rows.push(FunctionRow::default());
            self.rows.len() - 1
        })
    }
}

impl FunctionRow {
    fn of(id: FunctionId, stacks: &StackAnalysis<'_>) -> Self {
        let function = &stacks.program[id];
        let in_frame = function.frame_objects().filter(|object| !object.name.is_empty());
        let mut objects: Vec<(String, u64)> = in_frame
            .filter_map(|object| Some((escape_controls(&object.name).into_owned(), object.bytes?)))
            .collect();
        objects.sort_by_key(|&(_, bytes)| std::cmp::Reverse(bytes));
        objects.truncate(MOST_OBJECTS);
        Self {
            name: escape_controls(&display_name(&function.name)).into_owned(),
            frame: function.frame.size.bytes(),
            sign: match function.frame.size {
                FrameSize::Exact(_) => "",
                FrameSize::Estimate(..) => "≈",
                FrameSize::Between { .. } => "≥",
                FrameSize::Unknown => "?",
            },
            needed: stacks.needed(id).bytes,
            place: function.location.as_ref().map(|place| escape_controls(&place.to_string()).into_owned()),
            objects,
            calls: Vec::new(),
        }
    }
}

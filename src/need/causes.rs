//! Why a kernel's stack is dynamic, or has no bound.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{CallPath, Resolution, Search, Stacks, Trust};
use crate::program::{CallId, Figures, Function, FunctionId, Linkage, Location, Placement, Program};
use crate::target::Release;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CauseKind {
    /// The path ends at the first function of the cycle.
    Recursion,
    /// The path ends at the function that is defined elsewhere.
    ExternalCall,
    /// The path ends at the function that makes the call.
    IndirectCall,
    /// The path ends at the function that allocates.
    DynamicAlloca,
    /// The path ends at the function whose inline assembly makes a call.
    AssemblyCall,
    /// The path ends at a function that is on no cycle and does not say so.
    MissingNorecurse,
}

impl CauseKind {
    /// For people: `missing norecurse`.
    pub fn label(self) -> &'static str {
        match self {
            Self::Recursion => "recursion",
            Self::ExternalCall => "external call",
            Self::IndirectCall => "indirect call",
            Self::DynamicAlloca => "dynamic alloca",
            Self::AssemblyCall => "call in inline assembly",
            Self::MissingNorecurse => "missing norecurse",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Cause {
    pub kind: CauseKind,
    pub path: CallPath,
    /// The call that it is about. Of several indirect calls, the one whose targets are least known.
    pub call: Option<CallId>,
    /// False where machine code leaves it to be inferred.
    pub is_certain: bool,
}

impl Cause {
    pub fn function(&self) -> FunctionId {
        self.path.last().function
    }

    /// The line to look at, with debug information.
    pub fn location<'a>(&self, program: &'a Program) -> Option<&'a Location> {
        let function = &program[self.function()];
        let own = match self.kind {
            CauseKind::DynamicAlloca => (function.objects.iter())
                .filter(|object| matches!(object.placement, Placement::Dynamic { .. }))
                .find_map(|object| object.location.as_ref()),
            CauseKind::AssemblyCall => {
                function.body.assembly_calls.iter().find_map(|call| call.location.as_ref())
            }
            _ => self.call.and_then(|call| program[call].locations.first()),
        };
        own.or(function.location.as_ref())
    }
}

#[derive(Debug, Clone, Default)]
pub struct Causes {
    /// By kind, then nearest first.
    pub list: Vec<Cause>,
    /// Whether the call graph was too large to list them all. Each kind present is still listed.
    pub is_cut_short: bool,
}

impl Causes {
    pub fn of_kind(&self, kind: CauseKind) -> impl Iterator<Item = &Cause> + Clone {
        self.list.iter().filter(move |cause| cause.kind == kind)
    }
}

pub(super) struct Searches {
    real: Vec<(CauseKind, Search)>,
    unmarked: Search,
}

impl Stacks<'_> {
    /// The causes that `kernel` reaches. `reported` tells whether a missing `norecurse` has any effect.
    pub fn causes(&self, kernel: FunctionId, reported: &Figures) -> Causes {
        let searches = self.cause_searches.get_or_init(|| self.searches());
        let mut causes = Causes::default();
        for (kind, search) in &searches.real {
            self.add(&mut causes, *kind, search, kernel);
        }
        let mut cycles = FxHashSet::default();
        causes.list.retain(|cause| {
            cause.kind != CauseKind::Recursion || cycles.insert(self.known.of(cause.function()).component)
        });
        let is_dynamic = reported.dynamic_stack == Some(true);
        if self.program[kernel].norecurse.is_some() {
            if is_dynamic || (reported.dynamic_stack.is_none() && self.has_room_for_guess(kernel, reported)) {
                self.add(&mut causes, CauseKind::MissingNorecurse, &searches.unmarked, kernel);
            }
        } else if causes.list.is_empty() && (is_dynamic || self.call_assumed_in(kernel, reported).is_some()) {
            self.infer(&mut causes, &searches.unmarked, kernel, reported);
        }
        causes
    }

    /// In machine code, the path to a call that seems to be charged the compiler's assumed size: the
    /// frames above it and that size add up to the reported figure.
    pub fn call_assumed_in(&self, kernel: FunctionId, reported: &Figures) -> Option<CallPath> {
        if reported.dynamic_stack == Some(false) || !self.has_room_for_guess(kernel, reported) {
            return None;
        }
        let mut queue = vec![(CallPath::of(kernel), reported.scratch_bytes - assumed_call_bytes())];
        let mut seen = FxHashSet::default();
        let mut steps = self.steps_per_kernel;
        while let Some((path, left)) = queue.pop() {
            let caller = path.last().function;
            let Some(left) = left.checked_sub(self.program[caller].frame.size.bytes()) else { continue };
            for (index, call) in self.program[caller].calls.iter().enumerate() {
                steps = steps.checked_sub(path.hops.len())?;
                let mut path = path.clone();
                let call_id = Some(CallId { caller, index });
                path.hops.extend(call.direct_callee().map(|function| super::Hop { function, call: call_id }));
                if left == 0 {
                    return Some(path);
                }
                if call.direct_callee().is_some_and(|callee| seen.insert((callee, left))) {
                    queue.push((path, left));
                }
            }
        }
        None
    }

    fn has_room_for_guess(&self, kernel: FunctionId, reported: &Figures) -> bool {
        reported.scratch_bytes >= assumed_call_bytes() && reported.scratch_bytes > self.known.of(kernel).bytes
    }

    /// Machine code has no attributes. With every call resolved and no cycle, two explanations remain.
    fn infer(&self, causes: &mut Causes, callees: &Search, kernel: FunctionId, reported: &Figures) {
        let deepest = self.deepest_known_path(kernel);
        let mut total: u64 = 0;
        let beyond_descriptor = deepest.steps.iter().position(|step| {
            total = total.saturating_add(step.bytes);
            total > reported.scratch_bytes
        });
        if let Some(position) = beyond_descriptor.filter(|&position| position > 0) {
            // The compiler cannot have seen this frame, so it came from another object.
            let mut path = deepest.call_path();
            path.hops.truncate(position + 1);
            let call = path.last().call;
            causes.list.push(Cause { kind: CauseKind::ExternalCall, path, call, is_certain: false });
        } else {
            self.add(causes, CauseKind::MissingNorecurse, callees, kernel);
            causes.list.iter_mut().for_each(|cause| cause.is_certain = false);
        }
    }

    fn add(&self, causes: &mut Causes, kind: CauseKind, search: &Search, kernel: FunctionId) {
        let (paths, complete) = self.all(search, kernel);
        causes.is_cut_short |= !complete;
        causes.list.extend(paths.into_iter().map(|path| {
            let last = path.last();
            let call = match kind {
                CauseKind::IndirectCall => self.least_known_call(last.function),
                CauseKind::Recursion => self.call_within_cycle(last.function).or(last.call),
                CauseKind::DynamicAlloca | CauseKind::AssemblyCall => None,
                CauseKind::ExternalCall | CauseKind::MissingNorecurse => last.call,
            };
            Cause { kind, path, call, is_certain: true }
        }));
    }

    fn least_known_call(&self, caller: FunctionId) -> Option<CallId> {
        let calls = self.program[caller].calls.iter().enumerate().take(self.steps_per_kernel).rev();
        let indirect = calls.filter(|(_, call)| call.direct_callee().is_none());
        indirect.map(|(index, _)| CallId { caller, index }).max_by_key(|&call| self.targets(call).0)
    }

    fn call_within_cycle(&self, member: FunctionId) -> Option<CallId> {
        let component = self.known.of(member).component;
        let mut edges = self.graph.edges(member.0, Trust::Listed).take(self.steps_per_kernel);
        edges.find(|edge| self.known.nodes[edge.to].component == component)?.call
    }

    /// How well the targets of an indirect-call cause are known.
    pub fn resolution(&self, cause: &Cause) -> Resolution {
        cause.call.map_or(Resolution::Unknown, |call| self.targets(call).0)
    }

    fn searches(&self) -> Searches {
        let program = self.program;
        let search = |marked: fn(&Function) -> bool| self.search(Trust::Listed, |id| marked(&program[id]));
        let real = vec![
            (CauseKind::Recursion, self.search(Trust::Listed, |id| self.cycle_of(id).is_some())),
            (CauseKind::ExternalCall, search(is_external)),
            (CauseKind::IndirectCall, search(|f| f.calls.iter().any(|call| call.direct_callee().is_none()))),
            (CauseKind::DynamicAlloca, search(Function::has_dynamic_alloca)),
            (CauseKind::AssemblyCall, search(|f| !f.body.assembly_calls.is_empty())),
        ];
        let unmarked = self.search(Trust::Direct, |id| {
            let function = &program[id];
            let claims_nothing = !function.is_kernel && function.norecurse != Some(true);
            claims_nothing && !is_external(function) && self.cycle_of(id).is_none()
        });
        Searches { real, unmarked }
    }
}

fn is_external(function: &Function) -> bool {
    !function.is_defined || function.linkage == Linkage::AvailableExternally
}

/// What compilers assume for an unknown callee unless told otherwise.
fn assumed_call_bytes() -> u64 {
    Release::nearest(u32::MAX).external_call_bytes
}

/// Whether the size is large enough to hold the smallest of the sizes that compilers assume.
pub fn may_hold_a_guess(reported: &Figures) -> bool {
    reported.scratch_bytes >= assumed_call_bytes().min(Release::nearest(u32::MAX).dynamic_alloca_bytes)
}

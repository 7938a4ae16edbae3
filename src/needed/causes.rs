//! Why a kernel's stack is dynamic, or has no bound.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{CallPath, Resolution, Search, StackAnalysis, Trust};
use crate::program::{Call, CallId, Figures, Function, FunctionId, Linkage, Location, Program};

/// What keeps the compiler from bounding a kernel's stack.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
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
    /// Machine code does not tell. The path ends at a callee that may be to blame, or else at the kernel.
    Unknown,
}

impl CauseKind {
    /// For people: `missing norecurse`.
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Recursion => "recursion",
            Self::ExternalCall => "external call",
            Self::IndirectCall => "indirect call",
            Self::DynamicAlloca => "dynamic alloca",
            Self::AssemblyCall => "call in inline assembly",
            Self::MissingNorecurse => "missing norecurse",
            Self::Unknown => "cannot tell",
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
            CauseKind::DynamicAlloca => {
                function.dynamic_allocas().find_map(|object| object.location.as_ref())
            }
            CauseKind::AssemblyCall => function.assembly_calls.iter().find_map(|call| call.location.as_ref()),
            _ => self.call.and_then(|call| program[call].location()),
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
    /// In machine code, the callees that may or may not have `norecurse`.
    maybe_unmarked: Search,
    /// In machine code, the callees that may have come from another object.
    maybe_linked_later: Search,
}

impl StackAnalysis<'_> {
    /// The causes that `kernel` reaches. `reported` tells whether a missing `norecurse` has any effect.
    pub fn causes(&self, kernel: FunctionId, reported: &Figures) -> Causes {
        let searches = self.cause_searches();
        let mut causes = Causes::default();
        let is_from_ir = self.program.is_from_ir;
        for (kind, search) in &searches.real {
            self.add(&mut causes, *kind, search, kernel);
        }
        let mut cycles = FxHashSet::default();
        causes.list.retain(|cause| {
            cause.kind != CauseKind::Recursion || cycles.insert(self.known.of(cause.function()).component)
        });
        let is_dynamic = reported.has_dynamic_stack();
        if is_from_ir {
            if is_dynamic || (reported.dynamic_stack.is_none() && self.has_room_for_guess(kernel, reported)) {
                self.add(&mut causes, CauseKind::MissingNorecurse, &searches.unmarked, kernel);
            }
        } else if is_dynamic || self.call_assumed_in(kernel, reported).is_some() {
            self.infer_causes(&mut causes, searches, kernel, is_dynamic);
        }
        causes
    }

    /// Machine code has no attributes. With every call resolved and no cycle, a callee lacks `norecurse` or came from another object.
    fn infer_causes(&self, causes: &mut Causes, searches: &Searches, kernel: FunctionId, is_dynamic: bool) {
        self.add(causes, CauseKind::MissingNorecurse, &searches.unmarked, kernel);
        if !causes.list.is_empty() {
            return;
        }
        let suspect = self.nearest(&searches.maybe_linked_later, kernel);
        if suspect.is_none() {
            self.add(causes, CauseKind::MissingNorecurse, &searches.maybe_unmarked, kernel);
            let is_certain = causes.list.len() == 1 && is_dynamic;
            causes.list.iter_mut().for_each(|cause| cause.is_certain = is_certain);
        }
        if causes.list.is_empty() && is_dynamic {
            let path = suspect.unwrap_or_else(|| CallPath::of(kernel));
            causes.list.push(Cause {
                kind: CauseKind::Unknown,
                call: path.last().call,
                path,
                is_certain: false,
            });
        }
    }

    /// Whether `kernel` has callees of which the machine code does not tell if they have `norecurse`.
    pub fn hides_norecurse(&self, kernel: FunctionId) -> bool {
        self.cause_searches().maybe_unmarked.reaches(kernel)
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
                CauseKind::ExternalCall | CauseKind::MissingNorecurse | CauseKind::Unknown => last.call,
            };
            Cause { kind, path, call, is_certain: true }
        }));
    }

    fn least_known_call(&self, caller: FunctionId) -> Option<CallId> {
        let calls = self.program[caller].calls.iter().enumerate().take(self.calls_per_kernel()).rev();
        let indirect = calls.filter(|(_, call)| call.direct_callee().is_none());
        indirect.map(|(index, _)| CallId { caller, index }).max_by_key(|&call| self.targets(call).0)
    }

    /// The call by which a member of a cycle goes on round it.
    pub fn call_within_cycle(&self, member: FunctionId) -> Option<CallId> {
        let component = self.known.of(member).component;
        let mut edges = self.graph.edges(member.0, Trust::Listed).take(self.calls_per_kernel());
        edges.find(|edge| self.known.nodes[edge.to].component == component)?.call
    }

    /// How well the targets of an indirect-call cause are known.
    pub fn resolution(&self, cause: &Cause) -> Resolution {
        cause.call.map_or(Resolution::Unknown, |call| self.targets(call).0)
    }

    fn cause_searches(&self) -> &Searches {
        self.cause_searches.get_or_init(|| self.searches())
    }

    fn searches(&self) -> Searches {
        let program = self.program;
        let search = |marked: fn(&Function) -> bool| self.search(Trust::Listed, |id| marked(&program[id]));
        let callees_linked_later = |state: Option<bool>| -> FxHashSet<FunctionId> {
            let calls = program.functions.iter().flat_map(|function| &function.calls);
            calls.filter(|call| call.linked_later == state).filter_map(Call::direct_callee).collect()
        };
        let later = callees_linked_later(Some(true));
        let maybe_later = callees_linked_later(None);
        let real = vec![
            (CauseKind::Recursion, self.search(Trust::Listed, |id| self.cycle_of(id).is_some())),
            (
                CauseKind::ExternalCall,
                self.search(Trust::Listed, |id| is_external(&program[id]) || later.contains(&id)),
            ),
            (CauseKind::IndirectCall, search(Function::calls_pointer)),
            (CauseKind::DynamicAlloca, search(Function::has_dynamic_alloca)),
            (CauseKind::AssemblyCall, search(|f| !f.assembly_calls.is_empty())),
        ];
        let with_norecurse = |state: Option<bool>| {
            self.search(Trust::Direct, |id| {
                let function = &program[id];
                let is_candidate = !function.is_kernel && function.norecurse == state;
                is_candidate && !is_external(function) && !later.contains(&id) && self.cycle_of(id).is_none()
            })
        };
        Searches {
            real,
            unmarked: with_norecurse(Some(false)),
            maybe_unmarked: with_norecurse(None),
            maybe_linked_later: self.search(Trust::Direct, |id| maybe_later.contains(&id)),
        }
    }
}

fn is_external(function: &Function) -> bool {
    !function.is_defined || function.linkage == Linkage::AvailableExternally
}

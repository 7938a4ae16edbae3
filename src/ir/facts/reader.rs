//! What reading any part of a module needs.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::targets::TargetFinder;
use crate::ir::llvm::ir::{AttributeSet, DebugInfo, Layout, Module, Type, Value};
use crate::program::{Attributes, FunctionId, Location, users_place};
use crate::support::problem::Problem;
use crate::target::attribute::{OPENMP_THREAD_LIMIT, TRACING_ATTRIBUTES, UNIFORM_GROUPS};

/// The attributes outside `amdgpu-*` that matter to a frame or a lint.
const OTHER_ATTRIBUTES: [&str; 8] = [
    OPENMP_THREAD_LIMIT,
    UNIFORM_GROUPS,
    "disable-tail-calls",
    "no-realign-stack",
    "stackrealign",
    "frame-pointer",
    "target-cpu",
    "target-features",
];
/// The target features that matter to a frame. A function has dozens.
const FEATURES: [&str; 3] = ["cumode", "flat-scratch", "promote-alloca"];

pub struct Reader<'m> {
    pub module: Module<'m>,
    pub layout: Layout<'m>,
    pub(super) debug: DebugInfo,
    /// By function id.
    pub functions: Vec<Value<'m>>,
    pub ids: FxHashMap<Value<'m>, FunctionId>,
    pub(super) targets: TargetFinder<'m>,
    signatures: RefCell<FxHashMap<Type<'m>, u32>>,
    attribute_sets: RefCell<FxHashMap<AttributeSet, Arc<Attributes>>>,
}

/// The module's functions by id. Intrinsics have none.
pub fn functions(module: Module<'_>) -> Vec<Value<'_>> {
    module.functions().filter(|function| !function.is_intrinsic()).collect()
}

impl<'m> Reader<'m> {
    pub fn new(module: Module<'m>) -> Result<Self, Problem> {
        let functions = functions(module);
        Ok(Self {
            module,
            layout: Layout::of_target()?,
            debug: DebugInfo::default(),
            ids: functions.iter().copied().zip((0..).map(FunctionId)).collect(),
            functions,
            targets: TargetFinder::new(module),
            signatures: RefCell::default(),
            attribute_sets: RefCell::default(),
        })
    }

    /// The innermost place in the user's source that an instruction comes from.
    pub fn location_of(&self, instruction: Value<'m>) -> Option<Location> {
        users_place(&self.debug.of_instruction(instruction)).cloned()
    }

    /// The innermost place in `file`, so that a header's inlined operator does not hide the line that uses it.
    pub fn location_within(&self, file: Option<&str>, instruction: Value<'m>) -> Option<Location> {
        let places = self.debug.of_instruction(instruction);
        places.iter().find(|place| Some(&*place.file) == file).or(users_place(&places)).cloned()
    }

    pub fn inlined_function(&self, instruction: Value<'m>) -> Option<String> {
        self.debug.inlined_function(instruction)
    }

    /// A number that functions and calls of one type share.
    pub(super) fn signature(&self, function_or_call: Value<'m>) -> Option<u32> {
        let mut signatures = self.signatures.borrow_mut();
        let next = signatures.len() as u32;
        Some(*signatures.entry(function_or_call.content_type()?).or_insert(next))
    }

    /// Functions with the same attributes share one copy.
    pub(super) fn attributes(&self, function: Value<'m>) -> Arc<Attributes> {
        let mut sets = self.attribute_sets.borrow_mut();
        sets.entry(function.attribute_set()).or_insert_with(|| kept_attributes(function).into()).clone()
    }
}

fn kept_attributes(function: Value<'_>) -> Attributes {
    let mut attributes = Attributes::new();
    for (key, value) in function.string_attributes() {
        let is_listed = OTHER_ATTRIBUTES.iter().chain(&TRACING_ATTRIBUTES).any(|name| key == *name);
        if is_listed || key.starts_with("amdgpu-") {
            attributes.insert(key.into_owned(), value.into_owned());
        }
    }
    if let Some(features) = attributes.get_mut("target-features") {
        let kept = features.split(',').filter(|feature| FEATURES.iter().any(|name| feature.ends_with(name)));
        *features = kept.collect::<Vec<_>>().join(",");
    }
    attributes
}

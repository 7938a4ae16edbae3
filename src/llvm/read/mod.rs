//! Copies a module into a [`Program`].

mod assembly;
mod calls;
mod constants;
mod flow;
mod function;
mod globals;
mod lifetimes;
mod liveness;
mod offsets;
mod pressure;
mod promotion;
mod registers;
mod stacking;
mod tail;
mod targets;
mod uniformity;
mod vectors;

use std::cell::RefCell;
use std::sync::Arc;

use function::Reading;
use inkwell::llvm_sys::prelude::LLVMAttributeRef;
use inkwell::module::Module;
use rustc_hash::FxHashMap;

use super::ir::{self, DebugInfo, Layout, Opcode, Type, Value};
use super::load;
use super::passes::Passes;
use crate::program::{Attributes, Function, FunctionId, ObjectUse, Placement, Program, StackObject};
use crate::target::Codegen;

/// What reading any part of a module needs.
struct Reader<'m> {
    layout: Layout<'m>,
    /// Whether the fast register allocator will run. `optnone` alone does not choose it.
    spills_everything: bool,
    debug: DebugInfo,
    /// Without intrinsics, by function id.
    functions: Vec<Value<'m>>,
    ids: FxHashMap<Value<'m>, FunctionId>,
    targets: targets::Targets<'m>,
    signatures: RefCell<FxHashMap<Type<'m>, u32>>,
    attribute_sets: RefCell<FxHashMap<Vec<LLVMAttributeRef>, Arc<Attributes>>>,
}

impl<'m> Reader<'m> {
    fn new(module: &'m Module<'_>, codegen: &Codegen) -> Result<Self, String> {
        let functions: Vec<_> = ir::functions(module).filter(|function| !function.is_intrinsic()).collect();
        Ok(Self {
            layout: Layout::new(load::data_layout()?),
            spills_everything: !codegen.optimizes(),
            debug: DebugInfo::default(),
            ids: functions
                .iter()
                .enumerate()
                .map(|(index, &function)| (function, FunctionId(index)))
                .collect(),
            functions,
            targets: targets::Targets::new(module),
            signatures: RefCell::default(),
            attribute_sets: RefCell::default(),
        })
    }

    fn signature(&self, function_or_call: Value<'m>) -> Option<u32> {
        let mut signatures = self.signatures.borrow_mut();
        let next = signatures.len() as u32;
        Some(*signatures.entry(function_or_call.content_type()?).or_insert(next))
    }

    fn program(&self, module: &'m Module<'_>, functions: Vec<Function>) -> Program {
        let mut program = Program { functions, lds: Vec::new() };
        globals::name_unnamed(&mut program);
        globals::add_lds(self, module, &mut program);
        program
    }
}

/// The module as it is.
pub fn as_written(module: &Module<'_>, codegen: &Codegen) -> Result<Program, String> {
    let reader = Reader::new(module, codegen)?;
    let functions =
        reader.functions.iter().map(|&function| function::read(&reader, function).function).collect();
    Ok(reader.program(module, functions))
}

/// The module as instruction selection would meet it, which it is changed into.
///
/// LDS uses and what promotion depends on are read before dead code goes, as the back end reads them.
pub fn as_lowered(module: &Module<'_>, codegen: &Codegen) -> Result<Program, String> {
    let passes = Passes::new(module, codegen)?;
    passes.inline()?;
    passes.instrument()?;
    passes.infer_address_spaces()?;
    passes.expand_atomics()?;

    // The passes from here on change function bodies only, so the reader's handles stay valid.
    let reader = Reader::new(module, codegen)?;
    let (mut functions, mut changing, mut exiting) = (Vec::new(), Vec::new(), Vec::new());
    for &value in &reader.functions {
        let Reading { function, may_fold, has_dead_blocks, has_unsettled_exits } =
            function::read(&reader, value);
        let splits = codegen.release().runs_sroa && !function.objects.is_empty();
        let folds = passes.optimizes(value) && (may_fold || splits);
        if folds || has_dead_blocks || has_unsettled_exits {
            allocas(value).enumerate().for_each(|(index, alloca)| alloca.set_tag(index));
            changing.push(value);
        }
        if has_unsettled_exits || (folds && !function.calls.is_empty()) {
            exiting.push(value);
        }
        functions.push(function);
    }
    let mut program = reader.program(module, functions);

    passes.simplify(&changing)?;
    let had_call: Vec<bool> =
        changing.iter().map(|value| value.instructions().any(calls::is_real_call)).collect();
    passes.settle_exits(&exiting)?;
    for (&value, had_call) in changing.iter().zip(had_call) {
        let early = &mut program[reader.ids[&value]];
        let late = function::read(&reader, value).function;
        *early = combine(std::mem::take(early), late, value);
        early.body.had_call = had_call;
    }
    lifetimes::add(&reader, &passes, &mut program)?;
    globals::add_constructor_kernels(&reader, module, codegen, &mut program);
    Ok(program)
}

fn allocas(function: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    function.instructions().filter(|instruction| instruction.is(Opcode::LLVMAlloca))
}

/// The function after the passes, with what the back end has decided before them.
///
/// Its objects are the surviving allocas in order, then those that went.
fn combine(early: Function, mut late: Function, value: Value<'_>) -> Function {
    late.body.early_callees = Some(early.visible_callees().collect());
    let mut earlier: Vec<Option<StackObject>> = early.objects.into_iter().map(Some).collect();
    for (object, alloca) in late.objects.iter_mut().zip(allocas(value)) {
        // A piece that splitting made comes too late to be promoted.
        let piece = || ObjectUse { rank: None, ..object.usage.clone() };
        let before = alloca
            .tag()
            .and_then(|index| earlier.get_mut(index)?.take())
            .map_or_else(piece, |before| before.usage);
        object.usage =
            ObjectUse { is_pinned: object.usage.is_pinned, far_offsets: object.usage.far_offsets, ..before };
    }
    late.objects.extend(
        earlier.into_iter().flatten().map(|object| StackObject { placement: Placement::Removed, ..object }),
    );
    Function { name: early.name, lds_uses: early.lds_uses, address_taken: early.address_taken, ..late }
}

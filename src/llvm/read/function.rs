//! One function: its attributes, and one walk over its instructions.

use std::sync::Arc;

use super::flow::Flow;
use super::globals::References;
use super::{
    Reader, assembly, calls, globals, liveness, pressure, promotion, registers, stacking, tail, vectors,
};
use crate::llvm::ir::{AttributeSlot, LLVMLinkage, Opcode, Value};
use crate::program::{Attributes, Body, Function, Linkage, Placement, StackObject};
use crate::target::address_space::{FLAT, LDS, PRIVATE};
use crate::target::attribute::{TRACING_ATTRIBUTES, UNIFORM_GROUPS};

/// A function this short is simplified whenever that could change its frame, since it costs little.
const SHORT_FUNCTION: usize = 60;

/// No budget of registers is smaller.
const FEW_REGISTERS: u32 = 16;

/// The attributes outside `amdgpu-*` that matter to a frame or a lint.
const OTHER_ATTRIBUTES: [&str; 6] = [
    UNIFORM_GROUPS,
    "disable-tail-calls",
    "no-realign-stack",
    "stackrealign",
    "frame-pointer",
    "target-features",
];

/// A function, and which passes could change it.
#[derive(Default)]
pub struct Reading {
    pub function: Function,
    /// Has unused values, constant branches or pointers that might fold to a known callee.
    pub may_fold: bool,
    /// Handlers of exceptions count as such.
    pub has_dead_blocks: bool,
    /// Has a call marked `tail` whose fate depends on how its exits are duplicated or merged.
    pub has_unsettled_exits: bool,
}

pub fn read<'m>(reader: &Reader<'m>, value: Value<'m>) -> Reading {
    let References { address_taken, is_listed, aliases } = globals::references(value);
    let attributes = attributes(reader, value);
    let realigns = attributes.contains_key("stackrealign").then_some(1);
    let body = Body {
        interface: calls::interface(reader, value),
        is_naked: value.has("naked"),
        is_unoptimized: value.has("optnone"),
        is_always_inline: value.has("alwaysinline"),
        forced_align: value.attribute_number(AttributeSlot::Function, "alignstack").or(realigns),
        is_retained: is_listed || !aliases.is_empty(),
        aliases,
        may_call_back: value.is_declaration() && !value.has("nocallback"),
        has_lds_parameter: value.parameters().any(|parameter| parameter.ty().address_space() == Some(LDS)),
        ..Body::default()
    };
    let function = Function {
        name: value.name().trim_start_matches('\u{1}').to_owned(),
        is_kernel: value.is_kernel(),
        is_defined: !value.is_declaration(),
        linkage: linkage(value),
        address_taken,
        signature: reader.signature(value),
        norecurse: Some(value.has("norecurse")),
        noinline: value.has("noinline"),
        attributes,
        location: reader.debug.of_function(value),
        body,
        ..Function::default()
    };
    let mut reading = Reading { function, ..Reading::default() };
    if !value.is_declaration() {
        read_body(reader, value, &mut reading);
    }
    reading
}

pub fn linkage(global: Value<'_>) -> Linkage {
    use LLVMLinkage::*;
    match global.linkage() {
        Some(LLVMInternalLinkage | LLVMPrivateLinkage) => Linkage::Local,
        Some(LLVMWeakAnyLinkage | LLVMLinkOnceAnyLinkage) => Linkage::Replaceable,
        Some(LLVMWeakODRLinkage | LLVMLinkOnceODRLinkage) => Linkage::Merged,
        Some(LLVMAvailableExternallyLinkage) => Linkage::AvailableExternally,
        _ => Linkage::External,
    }
}

fn attributes<'m>(reader: &Reader<'m>, function: Value<'m>) -> Arc<Attributes> {
    let read = || {
        let kept = function.string_attributes().filter(|(key, _)| {
            key.starts_with("amdgpu-")
                || OTHER_ATTRIBUTES.iter().chain(&TRACING_ATTRIBUTES).any(|name| key == name)
        });
        let mut attributes: Attributes =
            kept.map(|(key, value)| (key.into_owned(), value.into_owned())).collect();
        if let Some(features) = attributes.get_mut("target-features") {
            let matters = |feature: &&str| {
                ["cumode", "flat-scratch", "promote-alloca"].iter().any(|name| feature.ends_with(name))
            };
            *features = features.split(',').filter(matters).collect::<Vec<_>>().join(",");
        }
        Arc::new(attributes)
    };
    reader.attribute_sets.borrow_mut().entry(function.attribute_handles()).or_insert_with(read).clone()
}

fn read_body<'m>(reader: &Reader<'m>, value: Value<'m>, reading: &mut Reading) {
    let flow = Flow::of(value);
    let has_several_exits = flow.exit_count() > 1;
    let function = &mut reading.function;
    let (mut allocas, mut sites, mut length) = (Vec::new(), Vec::new(), 0);
    for instruction in value.instructions() {
        let Some(opcode) = instruction.opcode() else { continue };
        length += 1;
        reading.may_fold = reading.may_fold || folds(instruction, opcode);
        match opcode {
            Opcode::LLVMAlloca => allocas.push(instruction),
            Opcode::LLVMExtractElement | Opcode::LLVMInsertElement => {
                function.body.vector_temporaries.extend(vectors::temporary(&reader.layout, instruction));
            }
            Opcode::LLVMAddrSpaceCast => {
                let from = instruction.operand(0).and_then(|source| source.ty().address_space());
                function.body.casts_private_to_flat |= from == Some(PRIVATE);
            }
            Opcode::LLVMCall | Opcode::LLVMInvoke | Opcode::LLVMCallBr => {
                if let Some(intrinsic) = instruction.intrinsic() {
                    note_intrinsic(instruction, intrinsic, &mut function.body);
                    continue;
                }
                reading.has_dead_blocks |= opcode == Opcode::LLVMInvoke;
                function.body.had_call |= calls::is_real_call(instruction);
                let Some((call, site)) = calls::read(reader, &flow, instruction) else {
                    assembly::read(reader, instruction, &mut function.body);
                    continue;
                };
                function.body.callbacks.extend(calls::callbacks(reader, instruction));
                let is_unsettled =
                    tail::precedes_return_block(instruction) || (site.ends_function && has_several_exits);
                reading.has_unsettled_exits |= site.is_marked_tail && !function.is_kernel && is_unsettled;
                reading.may_fold |= call.direct_callee().is_none();
                function.calls.push(call);
                function.body.sites.push(site);
                sites.push(instruction);
            }
            _ => {}
        }
    }
    function.objects = objects(reader, &flow, value, &allocas);
    if function.has_dynamic_alloca() {
        let dynamic = allocas.iter().zip(&function.objects).filter(|(_, object)| object.is_dynamic());
        let dynamic = dynamic.map(|(&alloca, _)| alloca).collect();
        let above = stacking::above(&flow, &dynamic);
        function.body.stacks_allocas = !above.is_disjoint(&dynamic);
        function
            .calls
            .iter_mut()
            .zip(&sites)
            .for_each(|(call, site)| call.is_above_alloca = above.contains(site));
    }
    registers::count(&reader.layout, value, &mut function.body.registers);
    if function.body.registers.at_most > FEW_REGISTERS {
        pressure::count(&reader.layout, &flow, value, &mut function.body.registers);
    }
    function.body.registers.has_branches |= flow.blocks.len() > 1;
    // A kernel saves nothing for a caller, so this only serves to prove that it spills nothing.
    let is_hopeless = function.is_kernel && function.body.registers.at_most >= registers::CEILING;
    if reader.spills_everything || !(sites.is_empty() || is_hopeless) {
        liveness::count(&reader.layout, &flow, value, &sites, &mut function.body);
    }
    reading.has_dead_blocks |= flow.has_dead_blocks();
    let branches_matter = flow.blocks.len() > 1 && !(sites.is_empty() && allocas.is_empty());
    let may_share_values = !function.is_kernel && function.body.sites.iter().any(|site| site.is_amid_work);
    reading.may_fold |= length <= SHORT_FUNCTION && (branches_matter || may_share_values);
}

/// Whether the back end's early clean-up could remove or decide this instruction.
fn folds(instruction: Value<'_>, opcode: Opcode) -> bool {
    match opcode {
        Opcode::LLVMBr | Opcode::LLVMSwitch => instruction.operand(0).is_some_and(|condition| {
            condition.is_constant()
                || (condition.is_instruction() && condition.operands().all(Value::is_constant))
        }),
        Opcode::LLVMCall if instruction.intrinsic().is_some_and(|name| is_lowered(instruction, name)) => true,
        Opcode::LLVMCall => {
            instruction.is_unused() && instruction.intrinsic().is_none() && calls::is_pure(instruction)
        }
        Opcode::LLVMAlloca => {
            instruction.users().all(promotion::is_marker)
                || instruction.operand(0).is_some_and(Value::is_instruction)
        }
        Opcode::LLVMStore | Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg => false,
        _ => instruction.is_unused() && !instruction.ty().is_void() && !instruction.is_volatile(),
    }
}

/// Whether the back end's lowering of this intrinsic can take a call or a branch with it.
fn is_lowered(call: Value<'_>, intrinsic: &str) -> bool {
    let is_called =
        |value: Value<'_>| calls::is_real_call(value) || value.operands().any(calls::is_real_call);
    intrinsic.starts_with("is.constant.")
        || intrinsic.starts_with("objectsize.")
        || (intrinsic == "assume" && call.operand(0).is_some_and(is_called))
}

fn note_intrinsic(call: Value<'_>, intrinsic: &str, body: &mut Body) {
    body.may_call_back = body.may_call_back || !calls::has(call, AttributeSlot::Function, "nocallback");
    if intrinsic.starts_with("amdgcn.") {
        if !body.intrinsics.iter().any(|name| name.strip_prefix("llvm.") == Some(intrinsic)) {
            body.intrinsics.push(format!("llvm.{intrinsic}"));
        }
    } else if intrinsic.contains("_register.") {
        assembly::read_register_access(call, body);
    }
}

fn objects<'m>(
    reader: &Reader<'m>,
    flow: &Flow<'m>,
    function: Value<'m>,
    allocas: &[Value<'m>],
) -> Vec<StackObject> {
    if allocas.is_empty() {
        return Vec::new();
    }
    let mut locals = reader.debug.locals(function);
    let object = |(position, &alloca): (usize, &Value<'m>)| {
        let count = alloca.operand(0).and_then(Value::unsigned);
        let bytes = alloca.content_type().zip(count).map(|(ty, count)| reader.layout.size_of_many(ty, count));
        let block = flow.block_of(alloca);
        let is_static = block == 0 && bytes.is_some();
        let may_be_promoted = is_static && count == Some(1) && !reader.spills_everything;
        let declared = locals.remove(&alloca);
        StackObject {
            name: declared.as_ref().map_or_else(|| alloca.name().into_owned(), |local| local.name.clone()),
            location: declared
                .and_then(|local| local.location)
                .or_else(|| reader.debug.of_instruction(alloca).into_iter().next()),
            bytes,
            align: alloca.alignment().max(1),
            address_space: alloca.ty().address_space().unwrap_or(FLAT),
            placement: if is_static {
                Placement::Frame
            } else {
                Placement::Dynamic { in_loop: flow.loop_depth(block) > 0 }
            },
            usage: promotion::usage(&reader.layout, flow, alloca, may_be_promoted.then_some(position)),
        }
    };
    allocas.iter().enumerate().map(object).collect()
}

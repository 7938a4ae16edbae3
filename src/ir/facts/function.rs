//! One function: its attributes, and one walk over its instructions.

use rustc_hash::FxHashSet;

use super::flow::Flow;
use super::globals::{self, References};
use super::reader::Reader;
use super::{assembly, calls, counted_loops, dynamic_allocas};
use crate::ir::llvm::ir::{AttributeSlot, Opcode, Value};
use crate::names::{is_users_call_operator, users_function};
use crate::program::{Function, IrFacts, Location, Placement, StackObject};
use crate::target::address_space::{FLAT, LDS, PRIVATE};

/// A function, and the instructions behind its parts.
pub struct Reading<'m> {
    pub function: Function,
    pub value: Value<'m>,
    pub flow: Flow<'m>,
    /// One for each of the function's calls.
    pub calls: Vec<Value<'m>>,
    /// One for each of its objects.
    pub allocas: Vec<Value<'m>>,
}

pub fn read_function<'m>(reader: &Reader<'m>, value: Value<'m>) -> Reading<'m> {
    let function = heading(reader, value);
    let mut reading =
        Reading { function, value, flow: Flow::of(value), calls: Vec::new(), allocas: Vec::new() };
    for instruction in value.instructions() {
        reading.function.ir.instructions += 1;
        reading.add_instruction(reader, instruction);
    }
    reading.function.always_traps =
        reading.function.is_kernel && !reading.calls.is_empty() && reading.flow.is_cold(0);
    reading.add_objects(reader);
    reading.mark_what_lies_above_allocas();
    reading.count_rounds_of_allocas();
    reading
}

/// All that does not depend on its body.
fn heading<'m>(reader: &Reader<'m>, value: Value<'m>) -> Function {
    let References { address_taken, is_listed, aliases } = globals::references(value);
    let attributes = reader.attributes(value);
    let realigns = attributes.contains_key("stackrealign").then_some(1);
    let ir = IrFacts {
        is_naked: value.has("naked"),
        is_unoptimized: value.has("optnone"),
        is_always_inline: value.has("alwaysinline"),
        forced_align: value.attribute_number(AttributeSlot::Function, "alignstack").or(realigns),
        is_retained: is_listed || !aliases.is_empty(),
        aliases,
        may_call_back: value.is_declaration() && !value.has("nocallback"),
        has_lds_parameter: value.parameters().any(|parameter| parameter.ty().address_space() == Some(LDS)),
        ..IrFacts::default()
    };
    Function {
        name: value.name().trim_start_matches('\u{1}').to_owned(),
        is_kernel: value.is_kernel(),
        is_defined: !value.is_declaration(),
        linkage: value.linkage(),
        address_taken,
        signature: reader.signature(value),
        norecurse: Some(value.has("norecurse")),
        noinline: value.has("noinline"),
        attributes,
        location: users_line(reader, value).or_else(|| reader.debug.of_function(value)),
        ir,
        ..Function::default()
    }
}

/// For a framework's launcher, where the user's lambda or functor is.
fn users_line<'m>(reader: &Reader<'m>, kernel: Value<'m>) -> Option<Location> {
    if !kernel.is_kernel() || reader.debug.of_function(kernel).is_none() {
        return None;
    }
    users_function(&kernel.name())?;
    let inlined = kernel
        .instructions()
        .flat_map(|instruction| reader.debug.inlined_functions(instruction).into_iter().rev());
    let mut placed = inlined.filter_map(|function| Some((function.name, function.location?)));
    placed.find(|(name, place)| is_users_call_operator(name, &place.file)).map(|(_, place)| place)
}

impl<'m> Reading<'m> {
    fn add_instruction(&mut self, reader: &Reader<'m>, instruction: Value<'m>) {
        match instruction.opcode() {
            Some(Opcode::Alloca) => self.allocas.push(instruction),
            Some(Opcode::AddrSpaceCast) => {
                self.function.ir.casts_private_to_flat |= casts_private(instruction)
            }
            Some(Opcode::Store) => {
                let mut constants = instruction.operands().filter(|operand| operand.is_constant());
                self.function.ir.casts_private_to_flat |= constants.any(casts_private);
            }
            Some(Opcode::Call | Opcode::Invoke | Opcode::CallBr) => self.add_call(reader, instruction),
            _ => {}
        }
    }

    fn add_call(&mut self, reader: &Reader<'m>, instruction: Value<'m>) {
        if let Some(intrinsic) = instruction.intrinsic() {
            return note_intrinsic(instruction, intrinsic, &mut self.function.ir);
        }
        self.function.ir.has_opaque_call |= instruction.callee().is_some_and(is_opaque);
        if let Some(call) = calls::read(reader, &self.flow, instruction) {
            self.function.callbacks.extend(calls::callbacks(reader, instruction));
            self.function.calls.push(call);
            self.calls.push(instruction);
        } else {
            assembly::read(reader, instruction, &mut self.function);
        }
    }

    fn add_objects(&mut self, reader: &Reader<'m>) {
        if self.allocas.is_empty() {
            return;
        }
        let mut locals = reader.debug.locals(self.value);
        for &alloca in &self.allocas {
            let count = alloca.operand(0).and_then(Value::unsigned);
            let bytes =
                alloca.content_type().zip(count).map(|(ty, count)| reader.layout.size_of_many(ty, count));
            let block = self.flow.block_of(alloca);
            let declared = locals.remove(&alloca);
            self.function.objects.push(StackObject {
                name: declared
                    .as_ref()
                    .map_or_else(|| alloca.name().into_owned(), |local| local.name.clone()),
                location: declared
                    .and_then(|local| local.location)
                    .or_else(|| reader.location_of(alloca).or_else(|| first_use(reader, alloca))),
                bytes,
                align: alloca.alignment().max(1),
                address_space: alloca.ty().address_space().unwrap_or(FLAT),
                placement: if block == 0 && bytes.is_some() {
                    Placement::Frame
                } else {
                    Placement::Dynamic { in_loop: self.flow.loop_depth(block) > 0 }
                },
                type_name: alloca.content_type().map(|ty| ty.source_name()),
                ..StackObject::default()
            });
        }
    }

    fn mark_what_lies_above_allocas(&mut self) {
        let function = &mut self.function;
        if !function.has_dynamic_alloca() {
            return;
        }
        let dynamic = self.allocas.iter().zip(&function.objects).filter(|(_, object)| object.is_dynamic());
        let dynamic: FxHashSet<_> = dynamic.map(|(&alloca, _)| alloca).collect();
        let above = dynamic_allocas::above(&self.flow, &dynamic);
        function.stacks_allocas = !above.is_disjoint(&dynamic);
        for (call, instruction) in function.calls.iter_mut().zip(&self.calls) {
            call.is_above_alloca = above.contains(instruction);
        }
    }

    fn count_rounds_of_allocas(&mut self) {
        let is_in_loop = |object: &StackObject| object.placement == Placement::Dynamic { in_loop: true };
        if !self.function.objects.iter().any(is_in_loop) || dynamic_allocas::are_freed_in_loops(&self.flow) {
            return;
        }
        let runs = counted_loops::runs(&self.flow);
        for (object, &alloca) in self.function.objects.iter_mut().zip(&self.allocas) {
            if is_in_loop(object) {
                object.rounds = runs[self.flow.block_of(alloca)];
            }
        }
    }
}

/// A temporary is declared nowhere, but the expression that makes it has a line.
fn first_use<'m>(reader: &Reader<'m>, alloca: Value<'m>) -> Option<Location> {
    /// Enough to pass over casts and offsets that have no line.
    const MOST_USES: usize = 16;
    let uses = alloca
        .users()
        .take(MOST_USES)
        .flat_map(|user| [user].into_iter().chain(user.users().take(MOST_USES)));
    uses.filter_map(|user| reader.location_of(user)).min()
}

fn casts_private(value: Value<'_>) -> bool {
    value.is(Opcode::AddrSpaceCast)
        && value.operand(0).is_some_and(|from| from.ty().address_space() == Some(PRIVATE))
}

fn is_opaque(callee: Value<'_>) -> bool {
    match callee.opcode() {
        Some(Opcode::Select) => !callee.operands().skip(1).all(Value::is_function),
        Some(Opcode::Phi) => !callee.operands().all(Value::is_function),
        _ => !(callee.without_casts().is_function() || callee.is_inline_assembly()),
    }
}

fn note_intrinsic(call: Value<'_>, intrinsic: &str, facts: &mut IrFacts) {
    if !facts.may_call_back {
        facts.may_call_back = !call.has_here_or_on_callee(AttributeSlot::Function, "nocallback");
    }
    facts.casts_private_to_flat |= intrinsic.starts_with("amdgcn.addrspacecast.nonnull");
    if intrinsic.starts_with("amdgcn.") {
        if !facts.intrinsics.iter().any(|name| name.strip_prefix("llvm.") == Some(intrinsic)) {
            facts.intrinsics.push(format!("llvm.{intrinsic}"));
        }
    } else if intrinsic.contains("_register.") {
        assembly::read_register_access(call, facts);
    }
}

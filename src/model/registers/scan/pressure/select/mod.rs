//! From IR to the sketch of its machine code.
//!
//! Upstream: instruction selection, with the splitting of `DAGTypeLegalizer`.

mod accesses;
mod moves;
mod selector;

use rustc_hash::FxHashMap;
use selector::Selector;

use super::code::{Block, Code, Effect, File};
use super::expansion::{clobbered_vgprs, temporaries};
use super::files::Files;
use super::hoisting::Loops;
use super::machine::Machine;
use super::memory::Regions;
use super::parts::{Lanes, Registers, is_by_element, is_packed_for_other_blocks, rearranged, word_count};
use crate::ir::facts::flow::Flow;
use crate::ir::llvm::ir::{Layout, Opcode, Value};

/// Limit: words of values for each instruction. Only huge vectors come near.
const WORDS_PER_VALUE: usize = 64;
/// Limit: what a function may have beyond that.
const SPARE_WORDS: usize = 1 << 20;

/// `promoted` are the allocas that become vectors. `None` if the function's values are too wide to follow.
pub(super) fn select<'m>(
    layout: &Layout<'m>,
    function: Value<'m>,
    flow: &Flow<'m>,
    promoted: &[Value<'m>],
    machine: &Machine,
) -> Option<Code<'m>> {
    let mut selector = Selector {
        layout,
        machine,
        flow,
        files: Files::of(layout, function, flow, machine),
        loops: Loops::of(flow),
        code: Code { blocks: vec![Block::default(); flow.blocks.len()], ..Code::default() },
        block: 0,
        values: FxHashMap::default(),
        words: Vec::new(),
        reads: Vec::new(),
        regions: Regions::default(),
        rows: FxHashMap::default(),
        far_addresses: FxHashMap::default(),
        last_stores: FxHashMap::default(),
        last_barrier: 0,
        constants: FxHashMap::default(),
        arrays: promoted.iter().map(|&alloca| (alloca, None)).collect(),
    };
    // A kernel loads each argument where it is needed.
    if !function.is_kernel() {
        function.parameters().for_each(|parameter| selector.define(parameter, Effect::Wall, 0));
    }
    for &block in flow.reverse_postorder() {
        let first = if block == 0 { 0 } else { selector.code.steps.len() };
        selector.block = block;
        for value in flow.blocks[block].instructions() {
            selector.add(value);
            if selector.words.len() > SPARE_WORDS + WORDS_PER_VALUE * selector.values.len() {
                return None;
            }
        }
        selector.code.blocks[block].steps = first..selector.code.steps.len();
    }
    selector.join_phis();
    for (number, block) in selector.code.blocks.iter_mut().enumerate() {
        block.hoisted = selector.loops.live_in(number);
    }
    Some(selector.code)
}

impl<'m> Selector<'_, 'm> {
    fn add(&mut self, value: Value<'m>) {
        let Some(opcode) = value.opcode() else { return };
        match opcode {
            Opcode::Alloca => {}
            Opcode::Phi => self.define(value, Effect::Wall, 0),
            Opcode::GetElementPtr => match self.shared_base(value) {
                Some(base) => self.name(value, self.words(base)),
                None => self.add_operation(value, opcode),
            },
            Opcode::Call if value.is_marker() => {}
            Opcode::Call if value.is_intrinsic_among(&["memcpy.", "memmove."]) => self.add_copy(value),
            Opcode::Load | Opcode::Store => self.add_access(value, opcode),
            _ => match rearranged(self.layout, value, opcode, self) {
                Some(words) => self.name(value, words),
                None => self.add_operation(value, opcode),
            },
        }
    }

    fn add_operation(&mut self, value: Value<'m>, opcode: Opcode) {
        let moved = self.move_operands(value, opcode);
        let mut temporaries = temporaries(self.layout, value, opcode);
        if is_by_element(value, opcode) {
            return self.add_by_element(value, &moved, temporaries);
        }
        if opcode == Opcode::Call {
            self.copy_arguments(value);
            let assembly = value.callee().and_then(Value::assembly);
            temporaries += assembly.map_or(0, |(_, constraints)| clobbered_vgprs(&constraints));
        }
        self.read_moved(value, &moved, None);
        value.operands().for_each(|operand| self.read(operand));
        let effect = self.effect(value, opcode);
        self.define(value, effect, temporaries);
    }

    /// Each element has instructions of its own, so a wide vector need never be live as a whole.
    fn add_by_element(&mut self, value: Value<'m>, moved: &[Value<'m>], temporaries: u32) {
        let Some(lanes) = Lanes::of(self.layout, value) else { return };
        let file =
            if value.ty().element().integer_bits() == 1 { File::Scalar } else { self.files.file(value) };
        let operands: Vec<_> =
            value.operands().map(|operand| (Lanes::of(self.layout, operand), self.words(operand))).collect();
        let results = self.new_registers(word_count(self.layout, value.ty()), file);
        for elements in lanes.groups() {
            self.read_moved(value, moved, Some(elements.start));
            for (lanes, words) in &operands {
                let part = lanes.as_ref().map_or(&words[..], |lanes| lanes.elements(words, elements.clone()));
                self.reads.extend(part.iter().flatten());
            }
            let part = lanes.range(elements);
            let writes = results.start + part.start as u32..results.end.min(results.start + part.end as u32);
            self.push(value, writes, Effect::None, temporaries);
        }
        if is_packed_for_other_blocks(value) {
            let packed = self.pack(value, &Vec::from_iter(results.clone()));
            self.name(value, results.map(|_| Some(packed)));
        } else {
            self.name(value, results.map(Some));
        }
    }

    fn effect(&mut self, value: Value<'m>, opcode: Opcode) -> Effect {
        use Opcode::*;
        match opcode {
            Ret | Br | Switch | Unreachable | Invoke | CallBr => Effect::Wall,
            Fence | AtomicRMW | AtomicCmpXchg => Effect::Fence,
            Call if value.is_real_call() || value.is_intrinsic_among(&["amdgcn.sched.barrier"]) => {
                Effect::Wall
            }
            Call if value.callee().is_some_and(Value::has_side_effects) => Effect::Fence,
            Call => {
                let pointer = value.arguments().find(|argument| argument.ty().address_space().is_some());
                match pointer.map(|pointer| self.regions.number(pointer)) {
                    Some(region) if value.is_pure_call() => Effect::Load(region),
                    Some(region) => Effect::Store(region),
                    None if !value.ty().is_void() || value.is_pure_call() => Effect::None,
                    None => Effect::Fence,
                }
            }
            _ => Effect::None,
        }
    }

    fn join_phis(&mut self) {
        let flow = self.flow;
        for &block in flow.reverse_postorder() {
            for phi in flow.blocks[block].instructions().take_while(|step| step.is(Opcode::Phi)) {
                let own = self.words(phi);
                for (value, from) in phi.incoming() {
                    let Some(range) = self.values.get(&value) else { continue };
                    let words = self.words[range.clone()].iter();
                    let pairs = words.zip(&own).filter_map(|(&word, &own)| word.zip(own));
                    self.code.blocks[flow.number(from)].handed_on.extend(pairs);
                }
            }
        }
    }
}

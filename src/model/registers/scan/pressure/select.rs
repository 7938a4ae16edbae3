//! From IR to the sketch of its machine code.
//!
//! Upstream: instruction selection, with the addressing modes of `SITargetLowering::isLegalAddressingMode`.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Machine;
use super::code::{Block, Code, Effect, File, Register, Step};
use super::files::Files;
use super::memory::{Region, Regions};
use super::parts::{Registers, Words, rearranged, word_count};
use crate::ir::facts::flow::Flow;
use crate::ir::facts::offsets::Offset;
use crate::ir::llvm::ir::{AttributeSlot, Layout, Opcode, Value};
use crate::target::WORD;
use crate::target::address_space::{LDS, PRIVATE};

/// Limit: words of values for each instruction. Only huge vectors come near.
const WORDS_PER_VALUE: usize = 64;
/// Limit: what a function may have beyond that.
const SPARE_WORDS: usize = 1 << 20;
/// Upstream: the default of `-amdgpu-mem-intrinsic-expand-size`. A longer copy becomes a loop.
const LONGEST_INLINE_COPY: u64 = 1024;
/// ABI: the widest load, in words.
const WIDEST_ACCESS: u32 = 4;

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
        files: Files::of(function, flow, machine.has_scalar_floats),
        code: Code { blocks: vec![Block::default(); flow.blocks.len()], ..Code::default() },
        block: 0,
        values: FxHashMap::default(),
        words: Vec::new(),
        regions: Regions::default(),
        arrays: promoted.iter().map(|&alloca| (alloca, None)).collect(),
    };
    // A kernel loads each argument where it is needed.
    if !function.is_kernel() {
        function.parameters().for_each(|parameter| selector.define(parameter, &[], Effect::Wall));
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
    selector.join_phis(flow);
    Some(selector.code)
}

struct Selector<'a, 'm> {
    layout: &'a Layout<'m>,
    machine: &'a Machine,
    files: Files<'m>,
    code: Code<'m>,
    block: usize,
    /// A range of `words`.
    values: FxHashMap<Value<'m>, Range<usize>>,
    words: Words,
    regions: Regions<'m>,
    /// The registers of each promoted alloca, from its first use on.
    arrays: FxHashMap<Value<'m>, Option<Range<Register>>>,
}

impl<'m> Registers<'m> for Selector<'_, 'm> {
    fn words(&self, value: Value<'m>) -> Words {
        match self.values.get(&value) {
            Some(range) => self.words[range.clone()].to_vec(),
            None => vec![None; word_count(self.layout, value.ty()) as usize],
        }
    }

    fn pack(&mut self, value: Value<'m>, parts: [Register; 2]) -> Register {
        let file =
            if parts.iter().any(|&part| self.code.is_vector(part)) { File::Vector } else { File::Scalar };
        let writes = self.code.new_registers(1, file, self.block);
        self.push(value, writes.clone(), &parts, Effect::None);
        writes.start
    }
}

impl<'m> Selector<'_, 'm> {
    fn add(&mut self, value: Value<'m>) {
        match value.opcode() {
            Some(Opcode::Alloca) => {}
            Some(Opcode::Phi) => self.define(value, &[], Effect::Wall),
            Some(Opcode::GetElementPtr) if self.is_folded(value) => {
                let base = value.operand(0).map(|base| self.words(base));
                self.name(value, base.unwrap_or_default());
            }
            Some(Opcode::Call) if value.is_marker() => {}
            Some(Opcode::Call) if value.is_intrinsic_among(&["memcpy.", "memmove."]) => self.add_copy(value),
            _ => match rearranged(self.layout, value, self) {
                Some(words) => self.name(value, words),
                None => self.add_operation(value),
            },
        }
    }

    fn add_operation(&mut self, value: Value<'m>) {
        let mut reads: Vec<Register> = value.operands().flat_map(|operand| self.held(operand)).collect();
        let pointer = match value.opcode() {
            Some(Opcode::Load) => value.operand(0),
            Some(Opcode::Store) => value.operand(1),
            _ => None,
        };
        reads.extend(pointer.map(|pointer| self.array_behind(pointer)).unwrap_or_default());
        reads.sort_unstable();
        reads.dedup();
        let effect = match pointer {
            Some(_) if !value.is_simple_access() => Effect::Fence,
            Some(pointer) if value.is(Opcode::Load) => Effect::Load(self.regions.number(pointer)),
            Some(pointer) => Effect::Store(self.regions.number(pointer)),
            None => self.effect(value),
        };
        self.define(value, &reads, effect);
    }

    fn effect(&mut self, value: Value<'m>) -> Effect {
        use Opcode::*;
        match value.opcode() {
            Some(Ret | Br | Switch | Unreachable | Invoke | CallBr) => Effect::Wall,
            Some(Fence | AtomicRMW | AtomicCmpXchg) => Effect::Fence,
            Some(Call) if value.is_real_call() || value.is_intrinsic_among(&["amdgcn.sched.barrier"]) => {
                Effect::Wall
            }
            Some(Call) => {
                let pointer = value.arguments().find(|argument| argument.ty().address_space().is_some());
                match pointer.map(|pointer| self.regions.number(pointer)) {
                    Some(region) if value.is_pure_call() => Effect::Load(region),
                    Some(region) => Effect::Store(region),
                    None if value.is_pure_call() || !value.ty().is_void() => Effect::None,
                    None => Effect::Fence,
                }
            }
            _ => Effect::None,
        }
    }

    /// A short copy is all its loads, and then all its stores.
    fn add_copy(&mut self, copy: Value<'m>) {
        let (Some(to), Some(from), Some(bytes @ ..=LONGEST_INLINE_COPY)) =
            (copy.operand(0), copy.operand(1), copy.operand(2).and_then(Value::unsigned))
        else {
            return self.add_operation(copy);
        };
        let (source, target) = (Vec::from_iter(self.held(from)), Vec::from_iter(self.held(to)));
        let (load, store) = (Effect::Load(self.regions.number(from)), Effect::Store(self.regions.number(to)));
        let words = self.code.new_registers(bytes.div_ceil(WORD) as u32, File::Vector, self.block);
        let pieces =
            words.clone().step_by(WIDEST_ACCESS as usize).map(|at| at..words.end.min(at + WIDEST_ACCESS));
        pieces.clone().for_each(|piece| self.push(copy, piece, &source, load));
        pieces.for_each(|piece| self.push(copy, 0..0, &Vec::from_iter(piece.chain(target.clone())), store));
    }

    /// The registers of the promoted alloca that `pointer` points into, if it does.
    fn array_behind(&mut self, pointer: Value<'m>) -> Range<Register> {
        let is_candidate = !self.arrays.is_empty() && pointer.ty().address_space() == Some(PRIVATE);
        let Some(Region::Object(alloca)) = is_candidate.then(|| Region::of(pointer)) else { return 0..0 };
        let Some(known) = self.arrays.get(&alloca).cloned() else { return 0..0 };
        known.unwrap_or_else(|| {
            let bytes = alloca.content_type().map_or(0, |ty| self.layout.size(ty));
            let registers = self.code.new_registers(bytes.div_ceil(WORD) as u32, File::Vector, self.block);
            self.push(alloca, registers.clone(), &[], Effect::None);
            self.arrays.insert(alloca, Some(registers.clone()));
            registers
        })
    }

    /// Whether it adds a constant that the instructions which use the address have room for.
    fn is_folded(&self, address: Value<'m>) -> bool {
        let Some(offset) = Offset::default().plus(self.layout, address) else { return false };
        let bits =
            if address.ty().address_space() == Some(LDS) { 16 } else { self.machine.global_offset_bits };
        let is_address_of = |user: Value<'m>| !user.is(Opcode::Phi) && !user.is(Opcode::ICmp);
        offset.variables.is_empty()
            && offset.constant.unsigned_abs() < 1 << bits
            && address.users().all(is_address_of)
    }

    fn held(&self, value: Value<'m>) -> impl Iterator<Item = Register> {
        let words = self.values.get(&value).map_or(&[][..], |range| &self.words[range.clone()]);
        words.iter().flatten().copied()
    }

    fn define(&mut self, value: Value<'m>, reads: &[Register], effect: Effect) {
        let is_mask = value.ty().integer_bits() == 1;
        let is_copied =
            |(function, at): (Value<'m>, usize)| function.has_at(AttributeSlot::Parameter(at), "byval");
        let (count, file) = match value.parameter_of() {
            _ if is_mask && self.files.is_divergent(value) => (self.machine.mask_words, File::Scalar),
            _ if is_mask => (1, File::Scalar),
            Some(parameter) if is_copied(parameter) => (0, File::Scalar),
            _ => (word_count(self.layout, value.ty()), self.files.file(value)),
        };
        let writes = self.code.new_registers(count, file, self.block);
        self.name(value, writes.clone().map(Some));
        self.push(value, writes, reads, effect);
    }

    fn name(&mut self, value: Value<'m>, words: impl IntoIterator<Item = Option<Register>>) {
        let start = self.words.len();
        self.words.extend(words);
        self.values.insert(value, start..self.words.len());
    }

    fn push(&mut self, source: Value<'m>, writes: Range<Register>, reads: &[Register], effect: Effect) {
        let start = self.code.operands.len();
        self.code.operands.extend(reads);
        let temporaries = match source.opcode() {
            Some(Opcode::FDiv | Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem) => {
                4 * writes.len().min(2) as u32
            }
            _ => 0,
        };
        self.code.steps.push(Step {
            source,
            writes,
            reads: start..self.code.operands.len(),
            effect,
            temporaries,
        });
    }

    fn join_phis(&mut self, flow: &Flow<'m>) {
        for &block in flow.reverse_postorder() {
            for phi in flow.blocks[block].instructions().take_while(|step| step.is(Opcode::Phi)) {
                let own = self.words(phi);
                for (value, from) in phi.incoming() {
                    let pairs =
                        self.words(value).into_iter().zip(&own).filter_map(|(word, &own)| word.zip(own));
                    self.code.blocks[flow.number(from)].handed_on.extend(pairs);
                }
            }
        }
    }
}

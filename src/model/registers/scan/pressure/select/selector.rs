//! The sketch while it is being made: the registers of each value, and the step that comes next.
//!
//! Upstream: `FunctionLoweringInfo` and `InstrEmitter`.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::ir::facts::flow::Flow;
use crate::ir::llvm::ir::{AttributeSlot, Layout, Shape, Value};
use crate::model::registers::scan::pressure::code::{Code, Effect, File, Register, Step};
use crate::model::registers::scan::pressure::files::Files;
use crate::model::registers::scan::pressure::hoisting::Loops;
use crate::model::registers::scan::pressure::machine::Machine;
use crate::model::registers::scan::pressure::memory::Regions;
use crate::model::registers::scan::pressure::parts::{Registers, Words, stays_packed, word_count};

/// ABI: the widest load, in words.
pub const WIDEST_ACCESS: usize = 4;

/// The bytes at constant offsets from one address that one load can fetch.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Row<'m> {
    pub base: Value<'m>,
    pub region: usize,
    pub number: i64,
}

pub struct Selector<'a, 'm> {
    pub layout: &'a Layout<'m>,
    pub machine: &'a Machine,
    pub flow: &'a Flow<'m>,
    pub files: Files<'m>,
    pub loops: Loops<'a, 'm>,
    pub code: Code<'m>,
    pub block: usize,
    /// A range of `words`.
    pub values: FxHashMap<Value<'m>, Range<usize>>,
    pub words: Words,
    /// What the next step reads.
    pub reads: Vec<Register>,
    pub regions: Regions<'m>,
    /// The first register of each row that was loaded, and the step that did it.
    pub rows: FxHashMap<Row<'m>, (Register, usize)>,
    /// By block, base and stretch of constant offsets that one instruction spans, the first address there.
    pub far_addresses: FxHashMap<(usize, Value<'m>, i64), Value<'m>>,
    /// The last step that stored to each region, and the last that no access passes.
    pub last_stores: FxHashMap<usize, usize>,
    pub last_barrier: usize,
    /// Where each wide constant was last moved to, outside loops.
    pub constants: FxHashMap<Value<'m>, Range<Register>>,
    /// The registers of each promoted alloca, from its first use on.
    pub arrays: FxHashMap<Value<'m>, Option<Range<Register>>>,
}

impl<'m> Registers<'m> for Selector<'_, 'm> {
    fn words(&self, value: Value<'m>) -> Words {
        match self.values.get(&value) {
            Some(range) => self.words[range.clone()].to_vec(),
            None => vec![None; word_count(self.layout, value.ty()) as usize],
        }
    }

    fn pack(&mut self, value: Value<'m>, parts: &[Register]) -> Register {
        let is_vector = parts.iter().any(|&part| self.code.is_vector(part));
        let writes = self.new_registers(1, if is_vector { File::Vector } else { File::Scalar });
        self.reads.extend(parts);
        self.push(value, writes.clone(), Effect::None, 0);
        writes.start
    }
}

impl<'m> Selector<'_, 'm> {
    /// The next step reads all of this value.
    pub fn read(&mut self, value: Value<'m>) {
        if let Some(range) = self.values.get(&value) {
            self.reads.extend(self.words[range.clone()].iter().flatten());
        }
    }

    /// Adds the one step that makes `value`.
    pub fn define(&mut self, value: Value<'m>, effect: Effect, temporaries: u32) {
        let writes = self.new_result(value);
        if matches!(value.ty().shape(), Shape::Vector { .. }) {
            self.code.note_tuple(writes.clone());
        }
        self.push(value, writes, effect, temporaries);
    }

    pub fn new_result(&mut self, value: Value<'m>) -> Range<Register> {
        let ty = value.ty();
        let is_copied =
            |(function, at): (Value<'m>, usize)| function.has_at(AttributeSlot::Parameter(at), "byval");
        let words = word_count(self.layout, ty);
        let (count, file) = match ty.element().integer_bits() {
            1 if self.files.is_divergent(value) => (words * self.machine.mask_words, File::Scalar),
            1 => (words, File::Scalar),
            2..=8 if stays_packed(value) => {
                (words.min(self.layout.bits(ty).div_ceil(32) as u32), self.files.file(value))
            }
            _ if value.parameter_of().is_some_and(is_copied) => (0, File::Scalar),
            _ => (words, self.files.file(value)),
        };
        let registers = self.new_registers(count, file);
        if (1..words).contains(&count) {
            // Packed elements share their register.
            self.name(value, (0..words).map(|word| Some(registers.start + word * count / words)));
        } else {
            self.name(value, registers.clone().map(Some));
        }
        registers
    }

    pub fn new_registers(&mut self, count: u32, file: File) -> Range<Register> {
        self.code.new_registers(count, file, self.block)
    }

    pub fn name(&mut self, value: Value<'m>, words: impl IntoIterator<Item = Option<Register>>) {
        let start = self.words.len();
        self.words.extend(words);
        self.values.insert(value, start..self.words.len());
    }

    /// Adds a step, which reads what has been gathered for it.
    pub fn push(&mut self, source: Value<'m>, writes: Range<Register>, effect: Effect, temporaries: u32) {
        match effect {
            Effect::Store(region) => _ = self.last_stores.insert(region, self.code.steps.len()),
            Effect::Fence | Effect::Wall => self.last_barrier = self.code.steps.len(),
            Effect::None | Effect::Load(_) => {}
        }
        let start = self.code.operands.len();
        self.reads.sort_unstable();
        self.reads.dedup();
        self.code.operands.append(&mut self.reads);
        let reads = start..self.code.operands.len();
        self.code.steps.push(Step { source, writes, reads, effect, temporaries });
    }
}

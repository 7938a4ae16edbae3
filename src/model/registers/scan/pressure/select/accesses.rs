//! Loads, stores and copies, in pieces that one instruction can move.
//!
//! Upstream: `SITargetLowering::isLegalAddressingMode`, `LoadStoreVectorizer`, `getMemcpyLoadsAndStores`
//! and `LowerMemIntrinsics`.

use std::ops::Range;

use super::selector::{Row, Selector, WIDEST_ACCESS};
use crate::ir::facts::offsets::{Offset, base_and_constant};
use crate::ir::llvm::ir::{AttributeSlot, Opcode, Value};
use crate::model::registers::convention::LONGEST_INLINE_COPY;
use crate::model::registers::scan::pressure::code::{Effect, File, Register};
use crate::model::registers::scan::pressure::memory::Region;
use crate::model::registers::scan::pressure::parts::{Registers, word_count};
use crate::target::WORD;
use crate::target::address_space::{FLAT, GLOBAL, LDS, PRIVATE};

/// Limit: a number that no other region of memory reaches.
const OUTGOING_ARGUMENTS: usize = usize::MAX;

impl<'m> Selector<'_, 'm> {
    /// A wide access is made of several.
    pub fn add_access(&mut self, access: Value<'m>, opcode: Opcode) {
        let is_load = opcode == Opcode::Load;
        let Some(pointer) = access.operand(u32::from(!is_load)) else { return };
        let effect = match self.regions.number(pointer) {
            _ if !access.is_simple_access() => Effect::Fence,
            region if is_load => Effect::Load(region),
            region => Effect::Store(region),
        };
        let array = self.array_behind(pointer);
        if let Effect::Load(region) = effect
            && let Some((row, word)) = self.row_of(access, pointer, region)
        {
            return self.add_load_from_row(access, pointer, row, word);
        }
        let moved = self.move_operands(access, opcode);
        let mut data = Vec::new();
        let mut loaded = 0..0;
        if is_load {
            loaded = self.new_result(access);
        } else if let Some(stored) = access.operand(0) {
            data = self.words(stored);
        }
        for piece in 0..data.len().max(loaded.len()).div_ceil(WIDEST_ACCESS).max(1) {
            self.read_moved(access, &moved, None);
            self.read(pointer);
            self.reads.extend(array.clone());
            self.reads.extend(data.iter().skip(piece * WIDEST_ACCESS).take(WIDEST_ACCESS).flatten());
            let start = loaded.end.min(loaded.start + (piece * WIDEST_ACCESS) as u32);
            self.push(access, start..loaded.end.min(start + WIDEST_ACCESS as u32), effect, 0);
        }
    }

    /// For a narrow load that can be joined with its neighbours, their row and its first word there.
    fn row_of(&self, load: Value<'m>, pointer: Value<'m>, region: usize) -> Option<(Row<'m>, u32)> {
        let bits = self.layout.bits(load.ty());
        let is_plain = matches!(bits, 32 | 64) && u64::from(word_count(self.layout, load.ty())) * 32 == bits;
        let is_joined = matches!(pointer.ty().address_space(), Some(FLAT | GLOBAL | LDS));
        if !is_plain || !is_joined || self.files.file(load) == File::Scalar {
            return None;
        }
        let (base, offset) = base_and_constant(self.layout, pointer).unwrap_or((pointer, 0));
        let row_bytes = WORD as i64 * WIDEST_ACCESS as i64;
        let row = Row { base, region, number: offset.div_euclid(row_bytes) };
        (offset % (bits as i64 / 8) == 0)
            .then_some((row, (offset.rem_euclid(row_bytes) / WORD as i64) as u32))
    }

    /// The whole row is loaded where its first part is wanted. Words that nothing reads are never live.
    fn add_load_from_row(&mut self, load: Value<'m>, pointer: Value<'m>, row: Row<'m>, word: u32) {
        let is_current = |&(_, step): &(Register, usize)| self.is_unchanged_since(step, row.region);
        let first = match self.rows.get(&row).copied().filter(is_current) {
            Some((first, _)) => first,
            None => {
                let registers = self.new_registers(WIDEST_ACCESS as u32, File::Vector);
                self.rows.insert(row, (registers.start, self.code.steps.len()));
                self.move_operands(load, Opcode::Load);
                self.read(pointer);
                self.push(load, registers.clone(), Effect::Load(row.region), 0);
                registers.start
            }
        };
        let words = word_count(self.layout, load.ty());
        self.name(load, (first + word..first + word + words).map(Some));
    }

    /// Each block ends in a wall, so no step of an earlier one passes this.
    fn is_unchanged_since(&self, step: usize, region: usize) -> bool {
        step >= self.last_barrier && self.last_stores.get(&region).is_none_or(|&store| store < step)
    }

    /// A short copy is all its loads, and then all its stores. So is each turn of the loop that a long one becomes.
    pub fn add_copy(&mut self, copy: Value<'m>) {
        let (Some(to), Some(from)) = (copy.operand(0), copy.operand(1)) else { return };
        let bytes = match copy.operand(2).and_then(Value::unsigned) {
            Some(bytes @ ..=LONGEST_INLINE_COPY) => bytes,
            Some(_) => self.machine.copy_loop_bytes,
            None => WORD * WIDEST_ACCESS as u64,
        };
        let load = Effect::Load(self.regions.number(from));
        let store = Effect::Store(self.regions.number(to));
        self.load_and_store(copy, bytes, [(from, load), (to, store)]);
    }

    /// A `byval` argument is copied to the stack.
    pub fn copy_arguments(&mut self, call: Value<'m>) {
        for (position, argument) in call.arguments().enumerate() {
            if argument.ty().address_space() == Some(PRIVATE)
                && let Some(ty) = call.attribute_type(AttributeSlot::Parameter(position), "byval")
            {
                let bytes = self.layout.size(ty).min(LONGEST_INLINE_COPY);
                let load = Effect::Load(self.regions.number(argument));
                self.load_and_store(
                    call,
                    bytes,
                    [(argument, load), (argument, Effect::Store(OUTGOING_ARGUMENTS))],
                );
            }
        }
    }

    fn load_and_store(&mut self, source: Value<'m>, bytes: u64, ends: [(Value<'m>, Effect); 2]) {
        let [(from, load), (to, store)] = ends;
        let words = self.new_registers(bytes.div_ceil(WORD) as u32, File::Vector);
        let pieces =
            words.clone().step_by(WIDEST_ACCESS).map(|at| at..words.end.min(at + WIDEST_ACCESS as u32));
        for piece in pieces.clone() {
            self.read(from);
            self.push(source, piece, load, 0);
        }
        for piece in pieces {
            self.read(to);
            self.reads.extend(piece);
            self.push(source, 0..0, store, 0);
        }
    }

    /// The registers of the promoted alloca that `pointer` points into, if it does.
    fn array_behind(&mut self, pointer: Value<'m>) -> Range<Register> {
        if self.arrays.is_empty() || pointer.ty().address_space() != Some(PRIVATE) {
            return 0..0;
        }
        let Region::Object(alloca) = Region::of(pointer) else { return 0..0 };
        let Some(known) = self.arrays.get(&alloca).cloned() else { return 0..0 };
        known.unwrap_or_else(|| {
            let bytes = alloca.content_type().map_or(0, |ty| self.layout.size(ty));
            let registers = self.new_registers(bytes.div_ceil(WORD) as u32, File::Vector);
            self.code.note_tuple(registers.clone());
            self.push(alloca, registers.clone(), Effect::None, 0);
            self.arrays.insert(alloca, Some(registers.clone()));
            registers
        })
    }

    /// The value whose registers serve `address` too, as its users have room for the constant between the two.
    ///
    /// That is its base, or for a large constant an earlier address near it, as in `splitLargeGEPOffsets`.
    pub fn shared_base(&mut self, address: Value<'m>) -> Option<Value<'m>> {
        let is_address_of = |user: Value<'m>| !matches!(user.opcode(), Some(Opcode::Phi | Opcode::ICmp));
        if !address.operands().skip(1).all(Value::is_integer_constant) || !address.users().all(is_address_of)
        {
            return None;
        }
        let base = address.operand(0)?;
        let offset = Offset::default().plus(self.layout, address)?.constant;
        let is_lds = address.ty().address_space() == Some(LDS);
        let bits = if is_lds { 16 } else { self.machine.global_offset_bits };
        if offset.unsigned_abs() < 1 << bits {
            return Some(base);
        }
        let first = *self.far_addresses.entry((self.block, base, offset >> bits)).or_insert(address);
        (first != address).then_some(first)
    }
}

//! What the spilled registers hold, and why those values live so long.
//!
//! The stores and reloads of one slot that reach one another belong to one value. That is followed back, through copies,
//! to the instruction that made it, and on from each reload to its first use.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;

use super::Subject;
use super::reaching::Search;
use super::stack::Access;
use crate::codeobject::cfg::Loops;
use crate::codeobject::instruction::{FILE, Instruction, Kind, Operand, Span};
use crate::program::{AccessKind, Holds, Kept, Location, SpilledValues};
use crate::target::WORD;

/// How many copies a value is followed through, and how many sums an address.
const LONGEST_CHAIN: usize = 8;
/// How many instructions away a use, or the source of a scalar, is looked for.
const NEARBY: usize = 256;

/// One register as one instruction reads or writes it, such as a spill or a reload.
#[derive(Clone, Copy)]
struct Transfer {
    position: usize,
    register: u16,
}

#[derive(Default)]
struct Slot {
    stores: Vec<Transfer>,
    reloads: Vec<Transfer>,
}

/// The transfers of one value.
#[derive(Default)]
struct Value {
    stores: Vec<Transfer>,
    reloads: Vec<Transfer>,
    passes_call: bool,
    /// A reload gets it from a store that comes later in a loop.
    goes_round: bool,
}

struct Tracer<'a> {
    subject: &'a Subject<'a>,
    loops: &'a Loops,
    search: Search<'a>,
    /// For each vector register, the positions that write it.
    writers: Vec<Vec<usize>>,
    /// For each reload and register, a store that it reads.
    stored_by: BTreeMap<(usize, u16), Transfer>,
}

/// Largest group first.
pub fn find(
    subject: &Subject<'_>,
    loops: &Loops,
    accesses: &[Access],
    kinds: &[AccessKind],
) -> Vec<SpilledValues> {
    if !kinds.contains(&AccessKind::Spill) {
        return Vec::new();
    }
    let mut tracer = Tracer::new(subject, loops);
    let mut slots: BTreeMap<i64, Slot> = BTreeMap::new();
    let mut values = Vec::new();
    for (access, _) in accesses.iter().zip(kinds).filter(|(_, kind)| **kind == AccessKind::Spill) {
        let position = tracer.search.position(access.address);
        for (word, register) in (0..).zip(access.data.registers()) {
            let transfer = Transfer { position, register };
            match access.offset.map(|offset| slots.entry(offset + word * WORD as i64).or_default()) {
                Some(slot) if access.is_store => slot.stores.push(transfer),
                Some(slot) => slot.reloads.push(transfer),
                None if access.is_store => values.push(Value { stores: vec![transfer], ..Value::default() }),
                None => {}
            }
        }
    }
    for slot in slots.values() {
        values.extend(tracer.values_in(slot));
    }
    let mut groups: BTreeMap<(Holds, Kept), BTreeMap<Option<Location>, u32>> = BTreeMap::new();
    for value in &values {
        let (holds, kept, location) = tracer.describe(value);
        *groups.entry((holds, kept)).or_default().entry(location).or_default() += 1;
    }
    let mut groups = Vec::from_iter(groups.into_iter().map(|((holds, kept), by_line)| SpilledValues {
        registers: by_line.values().sum(),
        holds,
        kept,
        location: commonest(by_line),
    }));
    groups.sort_by_key(|group| Reverse(group.registers));
    groups
}

fn commonest(by_line: BTreeMap<Option<Location>, u32>) -> Option<Location> {
    by_line.into_iter().rev().max_by_key(|(location, registers)| (location.is_some(), *registers))?.0
}

impl<'a> Tracer<'a> {
    fn new(subject: &'a Subject<'a>, loops: &'a Loops) -> Self {
        let search = Search::new(subject.cfg);
        let mut writers = vec![Vec::new(); 2 * usize::from(FILE)];
        for (position, placed) in search.instructions.iter().enumerate() {
            for register in placed.instruction.writes.iter().flat_map(|span| span.registers()) {
                writers[usize::from(register)].push(position);
            }
        }
        Self { subject, loops, search, writers, stored_by: BTreeMap::new() }
    }

    /// The compiler gives one slot to several values whose lives do not overlap.
    fn values_in(&mut self, slot: &Slot) -> Vec<Value> {
        let positions = Vec::from_iter(slot.stores.iter().map(|store| store.position));
        let number = |position: &usize| positions.partition_point(|other| other < position);
        let reached = Vec::from_iter(
            slot.reloads.iter().map(|reload| self.search.back_from(reload.position, &positions)),
        );
        let mut same = UnionFind::new(positions.len());
        for pair in reached.iter().flat_map(|reached| reached.writers.windows(2)) {
            same.union(number(&pair[0]), number(&pair[1]));
        }
        let mut values: BTreeMap<usize, Value> = BTreeMap::new();
        for (number, &store) in slot.stores.iter().enumerate() {
            values.entry(same.find(number)).or_default().stores.push(store);
        }
        for (&reload, reached) in slot.reloads.iter().zip(&reached) {
            let Some(store) = reached.writers.iter().max_by_key(|&&store| self.depth(store)).map(number)
            else {
                continue;
            };
            self.stored_by.insert((reload.position, reload.register), slot.stores[store]);
            let value = values.entry(same.find(store)).or_default();
            value.reloads.push(reload);
            value.passes_call |= reached.passes_call;
            value.goes_round |= reached.writers.iter().any(|&store| self.comes_round(store, reload.position));
        }
        values.into_values().collect()
    }

    fn describe(&self, value: &Value) -> (Holds, Kept, Option<Location>) {
        let made = value.stores.iter().filter_map(|&store| self.origin(store));
        let origin = made.max_by_key(|origin| self.depth(origin.position));
        let holds = match origin.map(|origin| self.kind_of(origin)) {
            Some(Holds::Computed) if value.reloads.iter().any(|&reload| self.is_address(reload)) => {
                Holds::Address
            }
            holds => holds.unwrap_or(Holds::Unknown),
        };
        // An argument is there from the start.
        let start = origin.map_or(0, |origin| origin.position);
        let reload_in_loop =
            value.reloads.iter().find(|reload| !self.is_within_loop_of(start, reload.position));
        let is_carried = value.goes_round
            || origin.is_some_and(|origin| self.feeds_itself(origin))
            || value.stores.iter().any(|store| self.comes_round(start, store.position));
        let kept = match reload_in_loop {
            _ if value.reloads.is_empty() => Kept::Unknown,
            _ if value.passes_call => Kept::AcrossCall,
            _ if is_carried && holds != Holds::Constant => Kept::LoopCarried,
            Some(_) if matches!(holds, Holds::Constant | Holds::Address | Holds::Computed) => Kept::Hoisted,
            _ => Kept::UntilLaterUse,
        };
        // What is moved out of a loop loses its line, so the line that uses it stands in.
        let place = match reload_in_loop {
            Some(&reload) if kept == Kept::Hoisted => self.first_use(reload),
            _ => origin.map(|origin| origin.position),
        };
        (holds, kept, place.and_then(|position| self.own_line(position)))
    }

    /// The instruction that made the value which `read` reads. Of several, it is the one in the deepest loop.
    fn origin(&self, mut read: Transfer) -> Option<Transfer> {
        for _ in 0..LONGEST_CHAIN {
            let writers =
                self.search.back_from(read.position, &self.writers[usize::from(read.register)]).writers;
            let position = writers.into_iter().max_by_key(|&writer| (self.depth(writer), writer))?;
            let written = Transfer { position, ..read };
            let instruction = self.writer(written);
            read = match (instruction.results[0].span(), instruction.sources[0].span()) {
                (Some(to), Some(from))
                    if instruction.kind == Kind::Copy && to.registers().contains(&read.register) =>
                {
                    let register = from.first + (read.register - to.first);
                    Transfer { position, register: register.min(2 * FILE - 1) }
                }
                _ => match self.stored_by.get(&(position, read.register)) {
                    Some(&store) => store,
                    None => return Some(written),
                },
            };
        }
        None
    }

    /// Whether the instruction reads what it made in an earlier round, as a running sum does.
    fn feeds_itself(&self, origin: Transfer) -> bool {
        let reads = &self.search.instructions[origin.position].instruction.reads;
        let mut sources = reads.iter().flat_map(|span| span.registers()).take(LONGEST_CHAIN);
        self.depth(origin.position) > 0
            && sources.any(|register| {
                self.origin(Transfer { register, ..origin })
                    .is_some_and(|made| made.position == origin.position)
            })
    }

    /// Of a pair that is issued together, the one that writes the register.
    fn writer(&self, written: Transfer) -> &Instruction {
        let first = self.search.instructions[written.position];
        let second =
            self.search.instructions.get(written.position + 1).filter(|second| second.next == first.next);
        let has_it = |instruction: &Instruction| names(instruction.results[0].span(), written.register);
        &second.filter(|second| has_it(&second.instruction)).unwrap_or(&first).instruction
    }

    fn kind_of(&self, origin: Transfer) -> Holds {
        let instruction = self.writer(origin);
        match (instruction.kind, instruction.sources) {
            _ if instruction.memory.is_some() => Holds::Loaded,
            (Kind::Copy, [source @ Operand::Registers { first, .. }, ..]) if source.span().is_none() => {
                self.kind_of_scalar(origin.position, first)
            }
            // A literal, or one that `v_bfrev_b32` or `v_not_b32` makes of a shorter one.
            (Kind::Copy, [Operand::Constant(_) | Operand::Other, ..]) => Holds::Constant,
            (Kind::Other, [Operand::Constant(_), Operand::Absent, _]) => Holds::Constant,
            _ => Holds::Computed,
        }
    }

    fn kind_of_scalar(&self, position: usize, mut register: u16) -> Holds {
        for placed in self.search.instructions[..position].iter().rev().take(NEARBY) {
            let instruction = &placed.instruction;
            if !instruction.results[0].registers().contains(&register) {
                continue;
            }
            match (instruction.kind, instruction.sources) {
                (Kind::Copy, [Operand::Registers { first, .. }, ..]) => register = first,
                (Kind::Copy, _) | (Kind::Other, [Operand::Constant(_), Operand::Absent, _]) => {
                    return Holds::Constant;
                }
                (Kind::Load, _) => return Holds::Loaded,
                _ => break,
            }
        }
        Holds::Computed
    }

    fn first_use(&self, written: Transfer) -> Option<usize> {
        let following = self.search.instructions.iter().enumerate().skip(written.position + 1).take(NEARBY);
        for (position, placed) in following {
            if placed.instruction.reads.iter().any(|&span| names(Some(span), written.register)) {
                return Some(position);
            }
        }
        None
    }

    /// Whether a memory instruction takes it as its address, or takes a sum that it went into.
    fn is_address(&self, reload: Transfer) -> bool {
        let mut value = reload;
        for _ in 0..LONGEST_CHAIN {
            let Some(position) = self.first_use(value) else { return false };
            let user = &self.search.instructions[position].instruction;
            if user.memory.is_some() {
                return !user.writes.is_empty() || names(user.sources[0].span(), value.register);
            }
            // The high half of an address is added with a carry.
            let adds = matches!(user.kind, Kind::Copy | Kind::Add | Kind::Or | Kind::MultiplyAdd)
                || user.results[1] != Operand::Absent;
            match user.results[0].span() {
                Some(sum) if adds => value = Transfer { position, register: sum.first },
                _ => return false,
            }
        }
        false
    }

    /// The line of the function itself, and not one that was inlined into it.
    fn own_line(&self, position: usize) -> Option<Location> {
        let address = self.search.instructions[position].address;
        let line = (self.subject.inlined_at)(address).or_else(|| self.subject.lines.at(address).cloned());
        Some(line?.whole_line())
    }

    fn depth(&self, position: usize) -> u32 {
        self.loops.depths[self.search.block(position)]
    }

    /// Whether `position` lies in every loop that holds `other`.
    fn is_within_loop_of(&self, position: usize, other: usize) -> bool {
        let innermost = self.loops.innermost[self.search.block(other)];
        innermost.is_none_or(|header| self.loops.holds(header, self.search.block(position)))
    }

    /// Whether `reader` gets what `writer` wrote in an earlier round of a loop that holds both.
    fn comes_round(&self, writer: usize, reader: usize) -> bool {
        let order = |position| (self.loops.order[self.search.block(position)], position);
        order(writer) > order(reader) && self.depth(writer) > 0
    }
}

fn names(span: Option<Span>, register: u16) -> bool {
    span.is_some_and(|span| span.registers().contains(&register))
}

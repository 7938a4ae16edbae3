//! What the spilled registers hold, and why those values live so long.
//!
//! The stores and reloads of one slot that reach one another belong to one value. That is followed back, through copies,
//! to the instruction that made it, and on from each reload to its first use. The slot of an SGPR is a lane of a VGPR.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use petgraph::unionfind::UnionFind;

use super::Subject;
use super::reaching::Search;
use super::stack::Access;
use crate::codeobject::cfg::Loops;
use crate::codeobject::instruction::{FILE, FIRST_VGPR, Instruction, Kind, Operand, Span};
use crate::program::{AccessKind, Holds, Kept, Location, SpilledValues, outermost_place};
use crate::target::WORD;

/// How many copies a value is followed through, and how many sums an address.
const LONGEST_CHAIN: usize = 8;
/// How many instructions away a use, or the source of a scalar, is looked for.
const NEARBY: usize = 256;
/// Here vector registers are numbered as in a `Span`, and scalar ones follow them.
const FIRST_SCALAR: u16 = 2 * FILE;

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
    /// For each register, the positions that write it.
    writers: Vec<Vec<usize>>,
    /// For each reload and register, a store that it reads.
    stored_by: BTreeMap<(usize, u16), Transfer>,
}

/// Largest groups first.
#[derive(Default)]
pub struct Spilled {
    pub vectors: Vec<SpilledValues>,
    pub scalars: Vec<SpilledValues>,
    /// The places that make the vectors, at every depth of inlining.
    pub sources: Vec<(Location, u32)>,
}

struct Description {
    holds: Holds,
    kept: Kept,
    /// Innermost first.
    places: Vec<Location>,
}

pub fn find(subject: &Subject<'_>, loops: &Loops, accesses: &[Access], kinds: &[AccessKind]) -> Spilled {
    let spills = accesses.iter().zip(kinds).filter(|(_, kind)| **kind == AccessKind::Spill);
    let spills = Vec::from_iter(spills.map(|(access, _)| access));
    if spills.is_empty() && !may_spill_scalars(subject) {
        return Spilled::default();
    }
    let mut tracer = Tracer::new(subject, loops);
    let in_scratch = tracer.values_in_scratch(&spills);
    let vectors = Vec::from_iter(in_scratch.iter().map(|value| tracer.describe(value)));
    let in_lanes = if subject.is_kernel { tracer.values_in_lanes() } else { Vec::new() };
    let scalars = Vec::from_iter(in_lanes.iter().map(|value| tracer.describe(value)));
    let mut sources: BTreeMap<Location, u32> = BTreeMap::new();
    for place in vectors.iter().flat_map(|value| &value.places) {
        *sources.entry(place.clone()).or_default() += 1;
    }
    Spilled { vectors: grouped(&vectors), scalars: grouped(&scalars), sources: Vec::from_iter(sources) }
}

/// Other functions also keep their callers' SGPRs in lanes, and no count tells which are spills.
pub fn may_spill_scalars(subject: &Subject<'_>) -> bool {
    subject.is_kernel && subject.cfg.instructions().any(|placed| placed.instruction.kind == Kind::WriteLane)
}

fn grouped(values: &[Description]) -> Vec<SpilledValues> {
    let mut groups: BTreeMap<(Holds, Kept), BTreeMap<Option<Location>, u32>> = BTreeMap::new();
    for Description { holds, kept, places } in values {
        let line = outermost_place(places).map(Location::whole_line);
        *groups.entry((*holds, *kept)).or_default().entry(line).or_default() += 1;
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
        let mut writers = vec![Vec::new(); usize::from(FIRST_SCALAR + FIRST_VGPR)];
        for (position, placed) in search.instructions.iter().enumerate() {
            let Instruction { writes, results, .. } = &*placed.instruction;
            let vectors = writes.iter().flat_map(|span| span.registers());
            for register in vectors.chain(results.iter().copied().flat_map(scalars)) {
                writers[usize::from(register)].push(position);
            }
        }
        Self { subject, loops, search, writers, stored_by: BTreeMap::new() }
    }

    fn values_in_scratch(&mut self, spills: &[&Access]) -> Vec<Value> {
        let mut slots: BTreeMap<i64, Slot> = BTreeMap::new();
        let mut values = Vec::new();
        for access in spills {
            let position = self.search.position(access.address);
            for (word, register) in (0..).zip(access.data.registers()) {
                let transfer = Transfer { position, register };
                match access.offset.map(|offset| slots.entry(offset + word * WORD as i64).or_default()) {
                    Some(slot) if access.is_store => slot.stores.push(transfer),
                    Some(slot) => slot.reloads.push(transfer),
                    None if access.is_store => {
                        values.push(Value { stores: vec![transfer], ..Value::default() });
                    }
                    None => {}
                }
            }
        }
        values.extend(slots.values().flat_map(|slot| self.values_in(slot)));
        values
    }

    /// A lane that is written and never read back is the program's own, and no spill.
    fn values_in_lanes(&mut self) -> Vec<Value> {
        let mut slots: BTreeMap<(u16, u32), Slot> = BTreeMap::new();
        for (position, placed) in self.search.instructions.iter().enumerate() {
            let Instruction { kind, results: [to, _], sources: [from, lane, _], .. } = *placed.instruction;
            let (vector, scalar) = match kind {
                Kind::WriteLane => (to, from),
                Kind::ReadLane => (from, to),
                _ => continue,
            };
            if let (Some(vector), Some(register), Operand::Constant(lane)) =
                (vector.span(), scalars(scalar).next(), lane)
            {
                let slot = slots.entry((vector.first, lane)).or_default();
                let transfers = if kind == Kind::WriteLane { &mut slot.stores } else { &mut slot.reloads };
                transfers.push(Transfer { position, register });
            }
        }
        let values = slots.values().flat_map(|slot| self.values_in(slot));
        values.filter(|value| !value.reloads.is_empty()).collect()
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

    fn describe(&self, value: &Value) -> Description {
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
        let places = place.map(|position| (self.subject.places)(self.search.instructions[position].address));
        Description { holds, kept, places: places.unwrap_or_default() }
    }

    /// The instruction that made the value which `read` reads. Of several, it is the one in the deepest loop.
    fn origin(&self, mut read: Transfer) -> Option<Transfer> {
        for _ in 0..LONGEST_CHAIN {
            let writers =
                self.search.back_from(read.position, &self.writers[usize::from(read.register)]).writers;
            let position = writers.into_iter().max_by_key(|&writer| (self.depth(writer), writer))?;
            let written = Transfer { position, ..read };
            let instruction = self.writer(written);
            read = match copied_from(instruction, read.register) {
                Some(register) => Transfer { position, register },
                None => match self.stored_by.get(&(position, read.register)) {
                    Some(&store) => store,
                    None => return Some(written),
                },
            };
        }
        None
    }

    /// Whether the instruction reads what it made in an earlier round, as a running sum does.
    fn feeds_itself(&self, origin: Transfer) -> bool {
        let instruction = &self.search.instructions[origin.position].instruction;
        let mut sources = read_by(instruction).take(LONGEST_CHAIN);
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
            _ if instruction.memory.is_some() || instruction.kind == Kind::Load => Holds::Loaded,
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
            if read_by(&placed.instruction).any(|register| register == written.register) {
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
            if user.memory.is_some() || user.kind == Kind::Load {
                return !user.writes.is_empty()
                    || value.register >= FIRST_SCALAR
                    || names(user.sources[0].span(), value.register);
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

/// None, unless it is scalar.
fn scalars(operand: Operand) -> Range<u16> {
    let registers = operand.registers();
    if registers.end > FIRST_VGPR {
        0..0
    } else {
        FIRST_SCALAR + registers.start..FIRST_SCALAR + registers.end
    }
}

fn read_by(instruction: &Instruction) -> impl Iterator<Item = u16> {
    let vectors = instruction.reads.iter().flat_map(|span| span.registers());
    vectors.chain(instruction.sources.into_iter().flat_map(scalars))
}

/// The register of the same kind that a copy fills `register` from.
fn copied_from(instruction: &Instruction, register: u16) -> Option<u16> {
    let Instruction { kind: Kind::Copy, results: [to, _], sources: [from, ..], .. } = *instruction else {
        return None;
    };
    let (to, mut from) = match to.span() {
        Some(to) => (to.registers(), from.span()?.registers()),
        None => (scalars(to), scalars(from)),
    };
    from.nth(to.into_iter().position(|written| written == register)?)
}

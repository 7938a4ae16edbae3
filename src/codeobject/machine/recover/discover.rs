//! Finds every function, with or without a symbol, and reads it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::decode::Code;
use super::image::Image;
use super::kernels::{Kernel, Mode};
use crate::codeobject::flow::{Destination, Routine, Setting};
use crate::codeobject::instruction::Address;
use crate::codeobject::machine::may_grow_stack;
use crate::codeobject::machine::opcodes::Opcodes;
use crate::support::problem::{Problem, ProblemKind};
use crate::target::Target;

/// The functions by address. A kernel that has nothing to show is not decoded, and has an empty routine.
pub fn routines(
    code: &mut Code<'_>,
    kernels: &[Kernel],
    target: &Target,
) -> Result<BTreeMap<Address, Routine>, Problem> {
    let hardware = target.hardware();
    let possible_modes = modes_of_pointer_calls(kernels);
    let by_default = Mode::new(hardware.default_wave_size, hardware.architected_flat_scratch);
    // The largest scale gives the least that a frame can be.
    let likeliest = possible_modes.iter().copied().max_by_key(|mode| mode.stack_scale).unwrap_or(by_default);
    let mut search = Search {
        image: code.image,
        opcodes: Opcodes::of(hardware),
        kernels: kernels.iter().map(|kernel| (kernel.entry, kernel)).collect(),
        starts: BTreeMap::new(),
        pending: BTreeSet::new(),
        routines: BTreeMap::new(),
        tables: FxHashSet::default(),
    };
    search.seed();

    // Functions that kernels reach come first: they run in their callers' mode.
    while let Some((_, start)) = search.pending.pop_first() {
        let known = search.starts[&start].mode;
        let mode = known.unwrap_or(likeliest);
        let mut routine = search.read(start, mode, code)?;
        routine.stack.is_scale_unknown =
            known.is_none() && possible_modes.iter().any(|other| other.stack_scale != mode.stack_scale);
        search.follow(start, routine, known);
    }
    Ok(search.routines)
}

/// The modes in which a function can run that no kernel is seen to reach. Linked objects can differ in theirs.
fn modes_of_pointer_calls(kernels: &[Kernel]) -> FxHashSet<Mode> {
    let has_caller = kernels.iter().any(|kernel| may_grow_stack(&kernel.figures));
    let callers = kernels.iter().filter(|kernel| !has_caller || may_grow_stack(&kernel.figures));
    callers.map(|kernel| kernel.mode).collect()
}

#[derive(Clone, Copy, Default)]
struct Start {
    /// From its symbol, if it has one with a size.
    end: Option<Address>,
    /// That of a kernel that reaches it.
    mode: Option<Mode>,
}

struct Search<'a> {
    image: &'a Image<'a>,
    opcodes: Opcodes,
    kernels: FxHashMap<Address, &'a Kernel>,
    starts: BTreeMap<Address, Start>,
    /// Each with whether its mode is still unknown.
    pending: BTreeSet<(bool, Address)>,
    routines: BTreeMap<Address, Routine>,
    /// The tables whose functions have been given a mode.
    tables: FxHashSet<Address>,
}

impl Search<'_> {
    fn seed(&mut self) {
        let image = self.image;
        let headers = image.variables.iter().filter(|symbol| symbol.is_code_header);
        let header_ends: BTreeSet<Address> =
            headers.map(|symbol| symbol.address.saturating_add(symbol.size)).collect();
        for symbol in image.functions.iter().filter(|symbol| !image.code(symbol.address).is_empty()) {
            let end = symbol.address.checked_add(symbol.size).filter(|&end| end > symbol.address);
            self.starts.entry(symbol.address).or_insert(Start { end, mode: None });
        }
        for (&entry, kernel) in &self.kernels {
            let start = self.starts.entry(entry).or_default();
            start.end = start.end.or(header_ends.range(entry + 1..).next().copied());
            start.mode = Some(kernel.mode);
        }
        self.pending.extend(self.starts.iter().map(|(&address, start)| (start.mode.is_none(), address)));
        for area in image.areas.iter().filter(|area| area.is_code) {
            self.look_after(area.start);
        }
        for &address in image.memory.pointers.values() {
            self.add(address, None);
        }
    }

    /// As far as the function at `start` can go.
    fn extent(&self, start: Address) -> Range<Address> {
        let area_end = start + self.image.code(start).len() as Address;
        let next = self.starts.range(start + 1..).next().map_or(area_end, |(&next, _)| next);
        // Overlapping symbols would have the same code read again and again.
        start..self.starts[&start].end.unwrap_or(next).min(next).min(area_end)
    }

    fn read(&self, start: Address, mode: Mode, code: &mut Code<'_>) -> Result<Routine, Problem> {
        let extent = self.extent(start);
        let kernel = self.kernels.get(&start);
        let bytes = &self.image.code(start)[..extent.len()];
        let is_leaf_kernel =
            kernel.is_some_and(|kernel| !may_grow_stack(&kernel.figures) && !self.opcodes.may_call(bytes));
        let empty = Routine { end: extent.end, ..Routine::default() };
        if is_leaf_kernel && !self.opcodes.may_take_address(bytes) {
            return Ok(empty);
        }
        let setting = Setting { memory: &self.image.memory, stack_scale: mode.stack_scale };
        let has_size = self.starts[&start].end.is_some();
        let is_entry = |target| target == start || (!has_size && self.looks_like_entry(target));
        let cfg = match code.decode(&extent, mode, is_entry) {
            Ok(cfg) => cfg,
            Err(cause) if cause.kind == ProblemKind::Tool => return Err(cause),
            Err(_) if is_leaf_kernel => return Ok(empty),
            Err(cause) => return Ok(Routine { obstacle: Some(cause.message), ..empty }),
        };
        let routine = Routine::read(&cfg, kernel.is_some(), setting);
        code.decoded.insert((start, mode.wave_size), cfg);
        // It may be written by hand, and then follows no convention for jumps or the stack pointer.
        Ok(if is_leaf_kernel { Routine { taken: routine.taken, ..empty } } else { routine })
    }

    /// Records a routine, and queues the functions that it reveals.
    fn follow(&mut self, start: Address, routine: Routine, mode: Option<Mode>) {
        let mut named = Vec::new();
        for call in &routine.calls {
            match &call.target {
                Destination::Address(address) => named.push(*address),
                Destination::Table(choices) => {
                    for slots in choices.slots() {
                        named.extend(self.unseen_entries(slots.base, mode));
                    }
                }
                Destination::Among(_) | Destination::Unknown => {}
            }
        }
        // A frame that is never released shows that a call did not return, and that another function follows it.
        if routine.stack.is_unbalanced {
            named.extend(routine.calls.iter().map(|call| call.returns_to));
        }
        named.extend(&routine.taken);
        let end = self.starts[&start].end.unwrap_or(routine.end);
        self.routines.insert(start, routine);
        for address in named {
            self.add(address, mode);
        }
        self.look_after(end);
    }

    /// The pointers in the table at `base`, the first time that code of a known mode calls through it.
    fn unseen_entries(&mut self, base: Address, mode: Option<Mode>) -> Vec<Address> {
        let memory = &self.image.memory;
        match memory.variable_at(base) {
            Some(table) if mode.is_some() && self.tables.insert(table.start) => {
                memory.pointers.range(table).map(|(_, &to)| to).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Finds a function that has no symbol and that nothing may refer to.
    fn look_after(&mut self, end: Address) {
        let padding = self.opcodes.padding(self.image.code(end));
        self.add(end.saturating_add(padding as Address), None);
    }

    fn looks_like_entry(&self, address: Address) -> bool {
        address.is_multiple_of(4) && self.opcodes.starts_function(self.image.code(address))
    }

    /// Queues the function at `address`, if one starts there and this is news.
    fn add(&mut self, address: Address, mode: Option<Mode>) {
        match self.starts.range(..=address).next_back().map(|(&before, &start)| (before, start)) {
            Some((before, start)) if before == address => {
                if start.mode.is_some() || mode.is_none() {
                    return;
                }
                self.pending.remove(&(true, address));
            }
            Some((_, start)) if start.end.is_some_and(|end| address < end) => return,
            _ if !self.looks_like_entry(address) => return,
            // The function before ends in a call that does not return, and was read on into this one.
            Some((before, start)) if self.routines.get(&before).is_some_and(|read| read.end > address) => {
                self.pending.insert((start.mode.is_none(), before));
            }
            _ => {}
        }
        self.starts.entry(address).or_default().mode = mode;
        self.pending.insert((mode.is_none(), address));
    }
}

//! Turns routines into the functions and calls of a program.

use std::collections::BTreeMap;

use addr2line::gimli::{EndianSlice, LittleEndian, Reader};
use rustc_hash::FxHashMap;

use super::graph::{Findings, Graph};
use super::image::Image;
use super::kernels::Kernel;
use super::lines::Lines;
use super::variables;
use crate::codeobject::flow::{CallSite, Destination, Pointee, Routine, Stack, Tables, vtable_slots};
use crate::codeobject::instruction::Address;
use crate::codeobject::machine::opcodes::Opcodes;
use crate::names::is_vtable;
use crate::program::{
    Call, Callee, FrameSize, Function, FunctionId, Linkage, Location, Program, Targets, place, users_place,
};

pub fn graph<'a>(
    image: &Image<'_>,
    kernels: &'a [Kernel],
    routines: &BTreeMap<Address, Routine>,
    lines: Option<&Lines<'_>>,
    opcodes: Opcodes,
) -> Graph<'a> {
    let by_entry: FxHashMap<Address, &Kernel> = kernels.iter().map(|kernel| (kernel.entry, kernel)).collect();
    let is_null = |slot| image.bytes(slot).starts_with(&[0; 8]);
    let mut builder = Builder {
        image,
        lines,
        opcodes,
        ids: routines.keys().enumerate().map(|(index, &address)| (address, FunctionId(index))).collect(),
        tables: Tables::new(&image.memory, routines.values(), &is_null),
        callees: FxHashMap::default(),
        program: Program::default(),
    };
    let listed = stack_sizes(image);
    // Before LLVM 20, which is the first with resource symbols, a call through an alias can count as an external one.
    let follows_aliases = kernels.iter().any(|kernel| kernel.has_recursion.is_some());
    let mut findings = Vec::new();
    for (address, routine) in routines {
        let kernel = by_entry.get(address).copied();
        let names = image.names(*address);
        let function = builder.function(*address, routine, kernel, listed.get(address).copied());
        let is_local =
            !image.joins_modules || (!names.is_empty() && names.iter().all(|name| name.is_internal));
        findings.push(Findings {
            seen_by_callers: is_local && (names.len() <= 1 || follows_aliases),
            obstacle: routine.obstacle.as_ref().map(|cause| format!("in `{}`, {cause}", function.name)),
        });
        builder.program.functions.push(function);
    }
    for (index, routine) in routines.values().enumerate() {
        let calls: Vec<Call> = routine.calls.iter().map(|site| builder.call(site, &findings)).collect();
        let locate = |address| users_place(&lines?.at(address)).cloned();
        routine.complete(&mut builder.program.functions[index], calls, locate);
    }
    builder.mark_taken(routines);
    builder.mark_virtual();
    builder.widen_for_arguments(routines, &listed);
    builder.widen_for_variables();

    findings.resize_with(builder.program.functions.len(), Findings::default);
    let kernels =
        kernels.iter().filter_map(|kernel| Some((*builder.ids.get(&kernel.entry)?, kernel))).collect();
    Graph::new(builder.program, kernels, findings, image.joins_modules)
}

struct Builder<'a, 'b> {
    image: &'a Image<'a>,
    lines: Option<&'a Lines<'b>>,
    opcodes: Opcodes,
    ids: FxHashMap<Address, FunctionId>,
    tables: Tables<'a>,
    callees: FxHashMap<Destination, Callee>,
    program: Program,
}

impl Builder<'_, '_> {
    fn locations(&self, address: Address) -> Vec<Location> {
        self.lines.map(|lines| lines.at(address)).unwrap_or_default()
    }

    fn function(
        &self,
        address: Address,
        routine: &Routine,
        kernel: Option<&Kernel>,
        listed: Option<u64>,
    ) -> Function {
        let symbol = self.image.names(address).first();
        let name = kernel.map(|kernel| kernel.name.as_str()).or(symbol.map(|symbol| symbol.name));
        let mut function = Function {
            name: name
                .filter(|name| !name.is_empty())
                .map_or_else(|| format!("fn_{address:#x}"), str::to_owned),
            is_unnamed: name.is_none(),
            is_kernel: kernel.is_some(),
            is_defined: true,
            entry: Some(address),
            linkage: symbol.map_or(Linkage::Local, |symbol| symbol.linkage),
            location: self.lines.and_then(|lines| lines.of_function(address, name.unwrap_or_default())),
            ..Function::default()
        };
        function.frame.size = frame_size(routine, kernel, listed);
        if !function.frame.size.is_exact() {
            let code = self.image.code(address).get(..routine.end.saturating_sub(address) as usize);
            function.digest = code.map(|code| self.opcodes.digest(code));
        }
        function
    }

    /// The function at `address`. An undefined symbol is declared when it is first called.
    fn callee(&mut self, address: Address) -> Option<FunctionId> {
        if !self.ids.contains_key(&address) {
            let name = self.image.undefined.get(&address)?.to_string();
            self.ids.insert(address, FunctionId(self.program.functions.len()));
            self.program.functions.push(Function { name, ..Function::default() });
        }
        Some(self.ids[&address])
    }

    fn pointee(&mut self, address: Address) -> Pointee {
        match self.callee(address) {
            Some(id) => Pointee::Function(id),
            None if self.image.code(address).is_empty() && !self.image.bytes(address).is_empty() => {
                Pointee::Data
            }
            None => Pointee::Unknown,
        }
    }

    fn through_pointer(&mut self, destination: &Destination) -> Callee {
        if !self.callees.contains_key(destination) {
            let callee = self.tables.reach(destination).into_callee(|address| self.pointee(address));
            self.callees.insert(destination.clone(), callee);
        }
        self.callees[destination].clone()
    }

    fn call(&mut self, site: &CallSite, findings: &[Findings]) -> Call {
        let callee = match &site.target {
            Destination::Address(address) => {
                self.callee(*address).map_or(Callee::pointer(Targets::Unknown), Callee::Direct)
            }
            destination => self.through_pointer(destination),
        };
        let is_doubtful = matches!(callee, Callee::Direct(id) if findings.get(id.0).is_some_and(|callee| !callee.seen_by_callers));
        Call {
            is_tail: site.is_tail,
            is_cold: site.is_cold,
            is_above_alloca: site.is_above_alloca,
            vtable_slot: site.vtable_slot,
            locations: self.locations(site.address),
            linked_later: if is_doubtful { None } else { Some(false) },
            ..Call::to(callee)
        }
    }

    fn mark_taken(&mut self, routines: &BTreeMap<Address, Routine>) {
        let image = self.image;
        // A slot of the offset table serves direct calls too, so its use is judged where it is loaded.
        let in_data = image
            .memory
            .pointers
            .iter()
            .filter(|(slot, _)| !image.memory.got.contains(slot))
            .map(|(_, to)| to);
        for address in routines.values().flat_map(|routine| &routine.taken).chain(in_data) {
            if let Some(&id) = self.ids.get(address) {
                self.program[id].address_taken = true;
            }
        }
        for (function, routine) in self.program.functions.iter_mut().zip(routines.values()) {
            function.callbacks =
                routine.taken.iter().filter_map(|address| self.ids.get(address).copied()).collect();
        }
    }

    fn mark_virtual(&mut self) {
        for vtable in self.image.variables.iter().filter(|variable| is_vtable(variable.name)) {
            let entries =
                self.image.memory.pointers.range(vtable.address..vtable.address.saturating_add(vtable.size));
            let offsets = Vec::from_iter(entries.clone().map(|(address, _)| address - vtable.address));
            for ((_, function), slots) in entries.zip(vtable_slots(&offsets)) {
                if let Some(&id) = self.ids.get(function) {
                    self.program[id].vtable_slots.extend(slots);
                }
            }
        }
    }

    /// A frame that the code does not show holds at least the variables that debug information puts in it.
    fn widen_for_variables(&mut self) {
        let Some(lines) = self.lines else { return };
        for function in &mut self.program.functions {
            if let (FrameSize::Between { least, .. }, Some(entry)) =
                (&mut function.frame.size, function.entry)
            {
                let sizes =
                    variables::in_frame(lines, entry).into_iter().filter_map(|(_, variable)| variable.bytes);
                *least = sizes.fold(0, |end, bytes| place(end, bytes, 1)).max(*least);
            }
        }
    }

    /// Arguments on the stack are part of the callee's frame, even if it never reads them.
    fn widen_for_arguments(
        &mut self,
        routines: &BTreeMap<Address, Routine>,
        listed: &FxHashMap<Address, u64>,
    ) {
        let by_id = Vec::from_iter(routines);
        // For each function that may be passed any, the least that it is passed.
        let mut passed: FxHashMap<FunctionId, u64> = FxHashMap::default();
        let mut tables = FxHashMap::default();
        let mut has_unknown_callee = false;
        for (function, routine) in self.program.functions.iter().zip(routines.values()) {
            if !routine.stack.passes_arguments {
                continue;
            }
            for (call, site) in function.calls.iter().zip(&routine.calls) {
                let least = match &call.callee {
                    Callee::Direct(id) | Callee::Alias { aliasee: id, .. } => passed.entry(*id).or_default(),
                    Callee::Indirect { targets, .. } => {
                        has_unknown_callee |= !matches!(targets, Targets::All(_));
                        &mut tables.entry(&site.target).or_insert((targets, 0)).1
                    }
                };
                *least = site.argument_bytes.max(*least);
            }
        }
        for (targets, bytes) in tables.into_values() {
            if let Targets::All(functions) | Targets::Some(functions) = targets {
                for &id in functions.iter() {
                    passed.entry(id).and_modify(|least| *least = bytes.max(*least)).or_insert(bytes);
                }
            }
        }
        for id in self.program.ids().filter(|&id| has_unknown_callee && self.program[id].address_taken) {
            passed.entry(id).or_default();
        }
        for (id, bytes) in passed {
            // A frame that the prologue or the compiler states has its arguments in it already.
            if let Some((address, callee)) = by_id.get(id.0)
                && callee.stack.frame.is_none()
                && !listed.contains_key(address)
                && !self.program[id].is_kernel
            {
                let size = &mut self.program[id].frame.size;
                *size = FrameSize::Between { least: size.bytes().max(bytes), most: None };
            }
        }
    }
}

fn frame_size(routine: &Routine, kernel: Option<&Kernel>, listed: Option<u64>) -> FrameSize {
    let Stack { frame, is_read, is_written, touched, .. } = routine.stack;
    let is_followed = routine.obstacle.is_none();
    match (kernel, frame.or(listed)) {
        (None, Some(bytes)) if routine.stack.is_scale_unknown && bytes > 0 => {
            FrameSize::Between { least: bytes.max(listed.unwrap_or(0)), most: None }
        }
        (Some(kernel), _) if is_followed && !is_written => FrameSize::Exact(kernel.figures.scratch_bytes),
        // The prologue comes first, since `.stack_sizes` leaves out the room for realignment.
        (_, Some(bytes)) => FrameSize::Exact(bytes),
        (None, None) if is_followed && !is_read && !is_written => FrameSize::Exact(0),
        _ => FrameSize::Between { least: if is_written { 0 } else { touched }, most: None },
    }
}

/// The frames that `-fstack-size-section` lists, by address.
fn stack_sizes(image: &Image<'_>) -> FxHashMap<Address, u64> {
    let sections = image.tables.iter().filter(|(name, _)| *name == ".stack_sizes");
    let entries = sections.flat_map(|(_, bytes)| {
        let mut rest = EndianSlice::new(bytes, LittleEndian);
        std::iter::from_fn(move || Some((rest.read_u64().ok()? as Address, rest.read_uleb128().ok()?)))
    });
    entries.collect()
}

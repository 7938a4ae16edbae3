//! The functions of an assembly file, and the calls among them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::listing::{Listing, Statement};
use super::routines::{Code, Symbols};
use super::syntax::{split_name, unescape};
use crate::codeobject::CompiledKernel;
use crate::codeobject::flow::{Destination, Pointee, Tables, vtable_slots};
use crate::names::is_vtable;
use crate::program::{Call, Callee, Function, FunctionId, Linkage, Program, Targets};
use crate::support::graph::{reached, spread};

/// The functions, with no frames yet, and the code of each body. Also points each kernel to its own.
pub fn program<'a>(
    listing: &'a Listing<'a>,
    kernels: &mut [CompiledKernel],
    stack_scale: u32,
) -> (Program, Vec<Code>) {
    let mut graph = Graph::of_bodies(listing);
    let by_name: FxHashMap<_, _> =
        listing.bodies.iter().map(|body| unescape(body.name)).zip(graph.program.ids()).collect();
    let mut fixed = Vec::new();
    for kernel in kernels.iter_mut() {
        kernel.function = by_name.get(kernel.name.as_str()).copied();
        if let Some(id) = kernel.function {
            graph.program[id].is_kernel = true;
            if kernel.figures.dynamic_stack == Some(false) {
                fixed.push(id.0);
            }
        }
    }

    let mut symbols = Symbols::new(listing);
    let mut taken = listing.in_data.clone();
    let bodies = listing.bodies.iter().zip(&graph.program.functions);
    let bodies: Vec<Code> = bodies
        .map(|(body, function)| symbols.read(&body.statements, function.is_kernel, stack_scale))
        .collect();
    let is_null = |slot| !symbols.numbers.contains(&slot);
    let tables = Tables::new(&symbols.memory, bodies.iter().map(|code| &code.routine), &is_null);
    for (id, code) in graph.program.ids().zip(&bodies) {
        graph.add_calls(id, code, &symbols, &tables);
        let names = || code.routine.taken.iter().filter_map(|&address| symbols.name(address));
        taken.extend(names());
        graph.program[id].callbacks = names().filter_map(|name| graph.ids.get(name).copied()).collect();
    }
    for name in taken {
        if let Some(id) = graph.ids.get(name).copied().or_else(|| graph.aliasee(name)) {
            graph.program[id].address_taken = true;
        }
    }
    for vtable in listing.variables.iter().filter(|variable| is_vtable(variable.name)) {
        let (offsets, names): (Vec<u32>, Vec<&str>) =
            vtable.contents.iter().filter_map(|&(offset, name)| Some((offset, name?))).unzip();
        for (name, slots) in names.into_iter().zip(vtable_slots(&offsets)) {
            if let Some(id) = graph.ids.get(name).copied().or_else(|| graph.aliasee(name)) {
                graph.program[id].vtable_slots.extend(slots);
            }
        }
    }
    infer_norecurse(&mut graph.program, fixed);
    mark_unsized_lds(&graph.program, &bodies, kernels);
    (graph.program, bodies)
}

/// A kernel that uses LDS and declares none gets it from its launch.
fn mark_unsized_lds(program: &Program, bodies: &[Code], kernels: &mut [CompiledKernel]) {
    let mut uses_lds = Vec::from_iter(bodies.iter().map(|code| code.routine.uses_lds));
    uses_lds.resize(program.functions.len(), false);
    spread(&mut uses_lds, program.direct_calls().collect(), |one, other| one || other);
    for CompiledKernel { figures, function, .. } in kernels {
        figures.takes_dynamic_lds |= figures.lds_bytes == 0 && function.is_some_and(|id| uses_lds[id.0]);
    }
}

/// The compiler gives a kernel a fixed stack only if all its callees have `norecurse`.
fn infer_norecurse(program: &mut Program, kernels_with_fixed_stack: Vec<usize>) {
    let callees = |node: usize| program.functions[node].direct_callees().map(|callee| callee.0);
    let reached = reached(program.functions.len(), kernels_with_fixed_stack, callees);
    for (function, is_reached) in program.functions.iter_mut().zip(reached) {
        function.norecurse = (is_reached && function.is_defined && !function.is_kernel).then_some(true);
    }
}

/// The bodies come first, in order, and then what is only called.
struct Graph<'a> {
    listing: &'a Listing<'a>,
    program: Program,
    ids: FxHashMap<&'a str, FunctionId>,
    variables: FxHashSet<&'a str>,
    callees: FxHashMap<Destination, Callee>,
}

impl<'a> Graph<'a> {
    fn of_bodies(listing: &'a Listing<'a>) -> Self {
        let mut graph = Self {
            listing,
            program: Program::default(),
            ids: FxHashMap::default(),
            variables: listing.variables.iter().map(|variable| variable.name).collect(),
            callees: FxHashMap::default(),
        };
        for body in &listing.bodies {
            let id = graph.add(body.name);
            let position = body.statements.iter().find_map(|statement| match statement {
                Statement::Position(operands, comment) => listing.places(operands, comment).pop(),
                _ => None,
            });
            let function = &mut graph.program[id];
            function.is_defined = true;
            function.location = position;
            function.linkage = listing.linkage.get(body.name).copied().unwrap_or(Linkage::Local);
        }
        graph
    }

    fn add_calls(&mut self, id: FunctionId, code: &Code, symbols: &Symbols<'a>, tables: &Tables<'_>) {
        let routine = &code.routine;
        let locate = |instruction| code.lines.at(instruction).cloned();
        let mut calls = Vec::new();
        for site in &routine.calls {
            let callee = match &site.target {
                Destination::Address(address) => self.callee(symbols.name(*address)),
                destination => self.through_pointer(destination, symbols, tables),
            };
            let locations = code.lines.places(site.address).to_vec();
            calls.push(Call {
                is_tail: site.is_tail,
                is_cold: site.is_cold,
                is_above_alloca: site.is_above_alloca,
                vtable_slot: site.vtable_slot,
                locations,
                ..Call::to(callee)
            });
        }
        // Control that cannot be followed may lead anywhere.
        if routine.obstacle.is_some() {
            calls.push(Call::to(Callee::pointer(Targets::Unknown)));
        }
        routine.complete(&mut self.program[id], calls, locate);
    }

    fn through_pointer(
        &mut self,
        destination: &Destination,
        symbols: &Symbols<'a>,
        tables: &Tables<'_>,
    ) -> Callee {
        if !self.callees.contains_key(destination) {
            let callee = tables.reach(destination).into_callee(|address| self.pointee(symbols.name(address)));
            self.callees.insert(destination.clone(), callee);
        }
        self.callees[destination].clone()
    }

    fn pointee(&mut self, name: Option<&'a str>) -> Pointee {
        if name.is_some_and(|name| self.variables.contains(name)) {
            return Pointee::Data;
        }
        match self.callee(name) {
            Callee::Direct(id) | Callee::Alias { aliasee: id, replaceable: false } => Pointee::Function(id),
            _ => Pointee::Unknown,
        }
    }

    fn add(&mut self, symbol: &'a str) -> FunctionId {
        let id = FunctionId(self.program.functions.len());
        let name = unescape(symbol.strip_prefix(".L").unwrap_or(symbol)).into_owned();
        self.program.functions.push(Function { name, ..Function::default() });
        self.ids.insert(symbol, id);
        id
    }

    fn aliasee(&self, alias: &str) -> Option<FunctionId> {
        self.ids.get(split_name(self.listing.definitions.text(alias)?).0).copied()
    }

    fn callee(&mut self, name: Option<&'a str>) -> Callee {
        match name.map(|name| (name, self.aliasee(name))) {
            None => Callee::pointer(Targets::Unknown),
            Some((name, Some(aliasee))) => Callee::Alias {
                aliasee,
                replaceable: self.listing.linkage.get(name) == Some(&Linkage::Replaceable),
            },
            Some((name, None)) => {
                Callee::Direct(self.ids.get(name).copied().unwrap_or_else(|| self.add(name)))
            }
        }
    }
}

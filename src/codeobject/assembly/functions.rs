//! The functions of an assembly file, with their own frames and their calls.

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::{self, CallSite};
use super::expression::Symbols;
use super::frames::stack_use;
use super::listing::{Body, Listing, Statement};
use super::syntax::{integer, split_name, unescape};
use crate::codeobject::{CompiledKernel, assumed_sizes};
use crate::program::{
    Call, Callee, FrameSize, Function, FunctionId, Linkage, Location, Placement, Program, StackObject,
    components,
};
use crate::target::Hardware;

/// Also points each kernel to its function.
pub fn program<'a>(
    listing: &'a Listing<'a>,
    kernels: &mut [CompiledKernel],
    symbols: &mut Symbols<'a>,
    hardware: &Hardware,
    version: u32,
) -> Program {
    let mut graph = Graph::new(listing);
    let by_name: FxHashMap<_, _> =
        listing.bodies.iter().map(|body| unescape(body.name)).zip(graph.program.ids()).collect();
    let mut totals: Vec<Option<u64>> = Vec::new();
    for body in &listing.bodies {
        totals.push(body.scratch_size.and_then(|text| symbols.evaluate(text).ok()?.try_into().ok()));
    }
    let mut is_flagged = vec![None; totals.len()];
    for kernel in kernels.iter_mut() {
        kernel.function = by_name.get(kernel.name.as_str()).copied();
        if let Some(id) = kernel.function {
            graph.program[id].is_kernel = true;
            totals[id.0] = Some(kernel.figures.scratch_bytes);
            is_flagged[id.0] = kernel.figures.dynamic_stack;
        }
    }
    let wave_size = kernels.first().map_or(hardware.default_wave_size, |kernel| kernel.figures.wave_size);
    let is_flat = |statement: &Statement<'_>| matches!(statement, Statement::Instruction(name, _) if name.starts_with("scratch_"));
    let uses_flat = hardware.architected_flat_scratch
        || listing.bodies.iter().flat_map(|body| &body.statements).any(is_flat);
    let scale = if uses_flat { 1 } else { wave_size.into() };

    let mut program = graph.program;
    let in_cycle = in_cycle(&program);
    for (id, body) in program.ids().zip(&listing.bodies) {
        let (stack, total) = (stack_use(&body.statements), totals[id.0]);
        let function = &program[id];
        let is_leaf = function.calls.is_empty();
        let flag = stated(listing, body, "has_dyn_sized_stack").and_then(|text| symbols.evaluate(text).ok());
        let grows = match flag.map(|flag| flag != 0).or(is_flagged[id.0]) {
            Some(flag) => flag && (is_leaf || stack.grows),
            // Hand-written kernels use that register for anything.
            None => stack.grows && !(function.is_kernel && is_leaf && total == Some(0)),
        };
        let stated_size = stated(listing, body, "private_seg_size").and_then(own_part);
        let size = match (stated_size, stack.advance.map(|advance| advance / scale)) {
            (Some(size), _) if grows && version < 5 => {
                FrameSize::Exact(size.saturating_sub(assumed_sizes().1))
            }
            (Some(size), _) => FrameSize::Exact(size),
            (None, Some(size)) if (grows || !is_leaf) && total.is_none_or(|total| size <= total) => {
                FrameSize::Exact(size)
            }
            (None, _) if is_leaf && !grows => total.map_or(FrameSize::Unknown, FrameSize::Exact),
            (None, _) => match total
                .filter(|_| !grows && !in_cycle[id.0])
                .and_then(|total| less_callees(total, function, &totals))
            {
                Some(size) => FrameSize::Exact(size),
                None => FrameSize::Between { least: 0, most: total },
            },
        };
        program[id].frame.size = size;
        if grows {
            let placement = Placement::Dynamic { in_loop: false };
            program[id].objects.push(StackObject { placement, ..StackObject::default() });
        }
    }
    program
}

/// The text of a symbol such as `f.private_seg_size`, which LLVM 20 and later set for each function.
fn stated<'a>(listing: &Listing<'a>, body: &Body<'_>, property: &str) -> Option<&'a str> {
    ["", ".L"]
        .iter()
        .find_map(|prefix| listing.definitions.text(&format!("{prefix}{}.{property}", body.name)))
}

/// The 96 of `96+max(g.private_seg_size)`.
fn own_part(text: &str) -> Option<u64> {
    let (number, rest) = split_name(text);
    integer(number).filter(|_| rest.is_empty() || rest.starts_with('+'))?.try_into().ok()
}

/// The frame of a function that only makes tail calls, if its total holds no assumed size.
fn less_callees(total: u64, function: &Function, totals: &[Option<u64>]) -> Option<u64> {
    let deepest = |most: u64, call: &Call| match call.callee {
        Callee::Direct(callee) => Some(most.max((*totals.get(callee.0)?)?)),
        _ => None,
    };
    total.checked_sub(function.calls.iter().try_fold(0, deepest)?).filter(|_| total < assumed_sizes().0)
}

fn in_cycle(program: &Program) -> Vec<bool> {
    let edges = program.ids().flat_map(|id| program[id].direct_callees().map(move |callee| (id.0, callee.0)));
    let mut found = vec![false; program.functions.len()];
    for members in components(found.len(), edges) {
        for &member in &members {
            found[member] =
                members.len() > 1 || program.functions[member].direct_callees().any(|id| id.0 == member);
        }
    }
    found
}

/// The bodies come first, in order, and then what is only called.
struct Graph<'a> {
    listing: &'a Listing<'a>,
    program: Program,
    ids: FxHashMap<&'a str, FunctionId>,
}

impl<'a> Graph<'a> {
    fn new(listing: &'a Listing<'a>) -> Self {
        let mut graph = Self { listing, program: Program::default(), ids: FxHashMap::default() };
        for body in &listing.bodies {
            let id = graph.add(body.name);
            let position = body.statements.iter().find_map(|statement| match statement {
                Statement::Position(operands) => graph.location(operands),
                _ => None,
            });
            let function = &mut graph.program[id];
            (function.is_defined, function.location) = (true, position);
            function.linkage = listing.linkage.get(body.name).copied().unwrap_or(Linkage::Local);
        }
        let mut taken = listing.in_data.clone();
        for (id, body) in graph.program.ids().zip(&listing.bodies) {
            let sites = calls::call_sites(&body.statements);
            let called: FxHashSet<_> = sites.iter().filter_map(|site| site.callee).collect();
            let named = body.statements.iter().filter_map(|statement| match statement {
                Statement::Instruction(mnemonic, operands) if mnemonic.starts_with("s_") => {
                    calls::symbol_in(operands)
                }
                _ => None,
            });
            taken.extend(named.map(|(name, _)| name).filter(|name| !called.contains(name)));
            graph.program[id].calls = sites.iter().map(|site| graph.call(site)).collect();
        }
        for name in taken {
            if let Some(id) = graph.ids.get(name).copied().or_else(|| graph.aliasee(name)) {
                graph.program[id].address_taken = true;
            }
        }
        graph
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

    fn call(&mut self, site: &CallSite<'a>) -> Call {
        let callee = match site.callee.map(|name| (name, self.aliasee(name))) {
            None => Callee::Indirect { signature: None, targets: None, virtual_targets: None },
            Some((name, Some(aliasee))) => Callee::Alias {
                aliasee,
                replaceable: self.listing.linkage.get(name) == Some(&Linkage::Replaceable),
            },
            Some((name, None)) => {
                Callee::Direct(self.ids.get(name).copied().unwrap_or_else(|| self.add(name)))
            }
        };
        let locations = site.position.and_then(|operands| self.location(operands)).into_iter().collect();
        Call { is_tail: site.is_tail, locations, ..Call::to(callee) }
    }

    /// From the file number, line and column of a `.loc`.
    fn location(&self, operands: &str) -> Option<Location> {
        let mut numbers = operands.split_ascii_whitespace().map(|number| number.parse::<u32>().ok());
        let file = self.listing.files.get(&numbers.next()??.into())?;
        let line = numbers.next()?.filter(|&line| line > 0)?;
        Some(Location { line, column: numbers.next().flatten().unwrap_or(0), ..file.clone() })
    }
}

//! The functions of an assembly file, and the calls among them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::{self, CallSite};
use super::listing::{Listing, Statement};
use super::registers::symbol_in;
use super::syntax::{split_name, unescape};
use crate::codeobject::CompiledKernel;
use crate::program::{Call, Callee, Function, FunctionId, Linkage, Location, Program};

/// The functions, with no frames yet. Also points each kernel to its own.
pub fn program<'a>(listing: &'a Listing<'a>, kernels: &mut [CompiledKernel]) -> Program {
    let mut program = Graph::new(listing).program;
    let by_name: FxHashMap<_, _> =
        listing.bodies.iter().map(|body| unescape(body.name)).zip(program.ids()).collect();
    for kernel in kernels {
        kernel.function = by_name.get(kernel.name.as_str()).copied();
        if let Some(id) = kernel.function {
            program[id].is_kernel = true;
        }
    }
    program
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
                    symbol_in(operands)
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
            None => Callee::pointer(None),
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

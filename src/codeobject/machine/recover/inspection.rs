//! Has chosen functions of a code object inspected. No others are decoded for it.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::decode::Code;
use super::kernels::{Kernel, Mode};
use super::lines::Lines;
use super::variables;
use crate::codeobject::cfg::Cfg;
use crate::codeobject::inspect::{self, Subject};
use crate::codeobject::instruction::Address;
use crate::codeobject::machine::{Inspected, Needs, Reading, Recovered, Request};
use crate::program::{FunctionId, Inspection, Program};
use crate::support::problem::Problem;

const OF_CALLEES: Needs =
    Needs { location: true, variables: true, inspection: true, callees: false, lds: false };

struct Inspector<'a, 'b> {
    code: Code<'a>,
    lines: Option<&'a Lines<'b>>,
    kernels: FxHashMap<Address, &'a Kernel>,
    /// Of all the functions that are known.
    entries: BTreeSet<Address>,
    wants_pressure: bool,
}

pub fn answer<'a>(
    request: &Request,
    recovered: Option<Recovered>,
    kernels: &'a [Kernel],
    code: Code<'a>,
    lines: Option<&'a Lines<'_>>,
) -> Reading {
    let functions = recovered.iter().flat_map(|recovered| &recovered.program.functions);
    let symbols = code.image.functions.iter().map(|symbol| symbol.address);
    let entries = functions.filter_map(|function| function.entry).chain(symbols);
    let mut inspector = Inspector {
        entries: entries.chain(kernels.iter().map(|kernel| kernel.entry)).collect(),
        code,
        lines,
        kernels: kernels.iter().map(|kernel| (kernel.entry, kernel)).collect(),
        wants_pressure: request.wants_pressure,
    };
    let mut walk =
        recovered.as_ref().map(|recovered| CalleeWalk::new(&recovered.program, request.follows_pointers));
    let mut answers = Vec::new();
    let mut callees = Vec::new();
    for wanted in &request.kernels {
        let Ok(index) = kernels.binary_search_by_key(&wanted.position, |kernel| kernel.position) else {
            answers.push(Inspected::default());
            continue;
        };
        let kernel = &kernels[index];
        answers.push(inspector.read(kernel.entry, kernel.mode, wanted.needs));
        if let (Some(recovered), Some(walk)) = (&recovered, &mut walk)
            && let Ok(root) = recovered.kernels[kernel.position].function
            && wanted.needs.callees
        {
            for (id, entry) in walk.new_callees(root) {
                callees.push((id, inspector.read(entry, kernel.mode, OF_CALLEES)));
            }
        }
    }
    Reading { recovered, kernels: answers, callees }
}

/// Gives each function once, however many kernels reach it.
struct CalleeWalk<'a> {
    program: &'a Program,
    is_seen: Vec<bool>,
    /// The first call through a pointer takes them all.
    pointed_to: Vec<FunctionId>,
}

impl<'a> CalleeWalk<'a> {
    fn new(program: &'a Program, follows_pointers: bool) -> Self {
        let pointed_to = program.ids().filter(|&id| follows_pointers && program[id].address_taken).collect();
        Self {
            program,
            is_seen: program.functions.iter().map(|function| function.is_kernel).collect(),
            pointed_to,
        }
    }

    fn new_callees(&mut self, root: FunctionId) -> Vec<(FunctionId, Address)> {
        let mut found = Vec::new();
        let mut pending = vec![root];
        while let Some(caller) = pending.pop() {
            let caller = &self.program[caller];
            let targets =
                if caller.calls_pointer() { std::mem::take(&mut self.pointed_to) } else { Vec::new() };
            for id in caller.direct_callees().chain(targets) {
                if let Some(entry) = self.program[id].entry
                    && !std::mem::replace(&mut self.is_seen[id.0], true)
                {
                    found.push((id, entry));
                    pending.push(id);
                }
            }
        }
        found
    }
}

impl Inspector<'_, '_> {
    /// `mode` is that of a kernel which reaches the function.
    fn read(&mut self, entry: Address, mode: Mode, needs: Needs) -> Inspected {
        let mut found = Inspected::default();
        let mut places = Vec::new();
        if let Some(lines) = self.lines {
            if needs.location {
                let symbol = self.code.image.names(entry).first();
                found.location = lines.of_function(entry, symbol.map_or("", |symbol| symbol.name));
            }
            if needs.variables {
                (places, found.variables) = variables::in_frame(lines, entry).into_iter().unzip();
            }
        }
        if needs.inspection || needs.lds {
            let cfg = self.cfg(entry, mode);
            if needs.lds {
                found.uses_lds = cfg.as_ref().ok().map(Cfg::uses_lds);
            }
            if needs.inspection {
                found.inspection = Some(cfg.map(|cfg| self.inspect(&cfg, entry, mode, &places)));
            }
        }
        found
    }

    fn cfg(&mut self, entry: Address, mode: Mode) -> Result<Cfg, Problem> {
        if let Some(cfg) = self.code.decoded.remove(&(entry, mode.wave_size)) {
            return Ok(cfg);
        }
        let image = self.code.image;
        let size = image.names(entry).first().map(|symbol| symbol.size).filter(|&size| size > 0);
        let next = self.entries.range(entry.saturating_add(1)..).next().copied().unwrap_or(Address::MAX);
        let end = next.min(entry + size.unwrap_or(u32::MAX).min(image.code(entry).len() as Address));
        self.code.decode(&(entry..end), mode, |target| target == entry)
    }

    fn inspect(&self, cfg: &Cfg, entry: Address, mode: Mode, variables: &[Range<i64>]) -> Inspection {
        let kernel = self.kernels.get(&entry);
        // A kernel without scratch may use the same registers for a buffer of its own.
        let has_stack = kernel.is_none_or(|kernel| kernel.figures.private_segment_enabled);
        let end =
            cfg.blocks.last().and_then(|block| block.instructions.last()).map_or(entry, |last| last.next);
        inspect::inspect(&Subject {
            cfg,
            is_kernel: kernel.is_some(),
            stack_scale: if has_stack { mode.stack_scale } else { 1 },
            stated_spills: kernel.and_then(|kernel| kernel.figures.vgpr_spills),
            variables,
            lines: &self.lines.map(|lines| lines.table(entry..end)).unwrap_or_default(),
            entry: Some(entry),
            places: &|address| self.lines.map(|lines| lines.at(address)).unwrap_or_default(),
            is_marked_spill: &|_| None,
            wants_pressure: self.wants_pressure,
        })
    }
}

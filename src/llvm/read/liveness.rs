//! The values that outlive calls and blocks, which are what a function saves or spills.

use rustc_hash::FxHashMap;

use super::flow::Flow;
use super::registers::{self, CEILING, MASK};
use super::uniformity::UniformValues;
use super::{offsets, promotion};
use crate::llvm::ir::{self, Layout, Opcode, Value};
use crate::program::{Body, CallSite};

/// The search gives up after this many steps for each instruction, so that it stays linear.
const STEPS_PER_INSTRUCTION: usize = 64;

/// `sites` are the function's calls, in the order of `body.sites`.
pub fn count<'m>(
    layout: &Layout<'m>,
    flow: &Flow<'m>,
    function: Value<'m>,
    sites: &[Value<'m>],
    body: &mut Body,
) {
    let mut search = Search::new(flow, sites);
    let mut uniform = UniformValues::default();
    // Vector and scalar counts, as differences from one call to the next.
    let mut changes = vec![[0_i64; 2]; sites.len() + 1];
    for value in function.parameters().chain(function.instructions()) {
        let is_scalar = uniform.judge(value);
        // A frame address is made again where it is needed.
        if value.is_unused() || value.is(Opcode::LLVMAlloca) {
            continue;
        }
        let is_mask = value.ty().integer_bits() == 1;
        let (file, size) =
            if is_mask { (1, MASK) } else { (usize::from(is_scalar), registers::width(layout, value.ty())) };
        let (ranges, leaves_block) = search.calls_outlived(value);
        if leaves_block || !ranges.is_empty() {
            let lasting = if file == 0 {
                &mut body.registers.lasting_vector
            } else {
                &mut body.registers.lasting_scalar
            };
            *lasting = lasting.saturating_add(size);
        }
        for (start, end) in ranges {
            changes[start][file] += i64::from(size);
            changes[end][file] -= i64::from(size);
        }
    }
    for (first, last) in constant_ranges(layout, function, &search, &mut body.sites) {
        changes[first][0] += 1;
        changes[last][0] -= 1;
    }
    let mut live = [0; 2];
    for (site, change) in body.sites.iter_mut().zip(changes) {
        live = [live[0] + change[0], live[1] + change[1]];
        [site.live_vector, site.live_scalar] = live.map(|count| count.clamp(0, CEILING.into()) as u32);
    }
}

/// A constant that has to be in a vector register.
#[derive(PartialEq, Eq, Hash)]
enum Constant<'m> {
    Word(u32),
    Other(Value<'m>, u32),
}

/// A constant is loaded once for all the accesses that need it, and so outlives the calls between them.
///
/// Also marks each call that has work on both sides, since that can share values that IR does not show.
fn constant_ranges<'m>(
    layout: &Layout<'m>,
    function: Value<'m>,
    search: &Search<'_, 'm>,
    sites: &mut [CallSite],
) -> Vec<(usize, usize)> {
    let mut ranges: FxHashMap<Constant<'m>, (usize, usize)> = FxHashMap::default();
    let mut work = (usize::MAX, 0);
    for instruction in function.instructions() {
        let calls_before = search.places.get(&instruction).map_or(0, |place| place.1);
        let mut note = |constant| ranges.entry(constant).or_insert((calls_before, 0)).1 = calls_before;
        let is_work = match instruction.opcode() {
            Some(Opcode::LLVMStore | Opcode::LLVMLoad) => {
                let (stored, pointer) = (
                    instruction.operand(0).filter(|_| instruction.is(Opcode::LLVMStore)),
                    instruction.operands().last(),
                );
                for (value, word) in
                    stored.filter(|value| value.is_constant()).into_iter().flat_map(|value| {
                        (0..registers::width(layout, value.ty())).map(move |word| (value, word))
                    })
                {
                    let single = value.unsigned().filter(|_| value.ty().integer_bits() <= 32);
                    note(single.map_or(Constant::Other(value, word), |bits| Constant::Word(bits as u32)));
                }
                // A constant address is an offset from a register that holds zero.
                let base = pointer.and_then(|pointer| offsets::base_and_constant(layout, pointer));
                if base.is_some_and(|(base, _)| {
                    base.is_global() && base.ty().address_space() != Some(ir::CONSTANT)
                }) {
                    note(Constant::Word(0));
                }
                true
            }
            Some(Opcode::LLVMCall)
                if instruction.intrinsic().is_some_and(|name| name.starts_with("amdgcn.workitem.id")) =>
            {
                sites
                    .iter_mut()
                    .take(calls_before)
                    .rev()
                    .take_while(|site| !site.precedes_work_item_id)
                    .for_each(|site| site.precedes_work_item_id = true);
                true
            }
            Some(Opcode::LLVMCall) if instruction.intrinsic().is_none() => {
                // The words of an argument that do not fit in registers are stored.
                if instruction
                    .arguments()
                    .any(|argument| argument.is_constant() && registers::width(layout, argument.ty()) >= 32)
                {
                    note(Constant::Word(0));
                }
                let is_kept = |argument: &Value<'m>| {
                    argument.is(Opcode::LLVMAlloca)
                        && argument.users().filter(|&user| !promotion::is_marker(user)).nth(1).is_some()
                };
                let is_assembly = instruction.callee().is_some_and(Value::is_inline_assembly);
                instruction
                    .arguments()
                    .any(|argument| is_kept(&argument) || (is_assembly && argument.is_constant()))
            }
            Some(Opcode::LLVMAlloca | Opcode::LLVMBr | Opcode::LLVMRet | Opcode::LLVMUnreachable) => false,
            _ => !promotion::is_marker(instruction),
        };
        if is_work {
            work = (work.0.min(calls_before), calls_before);
        }
    }
    for (number, site) in sites.iter_mut().enumerate() {
        site.is_amid_work = (work.0..work.1).contains(&number) || (site.in_loop && work.0 != usize::MAX);
    }
    ranges.into_values().collect()
}

struct Search<'a, 'm> {
    flow: &'a Flow<'m>,
    /// For each instruction, its block and how many calls precede it in the function.
    places: FxHashMap<Value<'m>, (usize, usize)>,
    /// How many calls precede each block, and last, how many there are.
    calls_before: Vec<usize>,
    steps_left: usize,
}

impl<'a, 'm> Search<'a, 'm> {
    fn new(flow: &'a Flow<'m>, sites: &[Value<'m>]) -> Self {
        let (mut places, mut calls_before, mut calls) = (FxHashMap::default(), Vec::new(), 0);
        for (number, block) in flow.blocks.iter().enumerate() {
            calls_before.push(calls);
            for instruction in block.instructions() {
                places.insert(instruction, (number, calls));
                calls += usize::from(sites.get(calls) == Some(&instruction));
            }
        }
        calls_before.push(calls);
        Self { flow, steps_left: STEPS_PER_INSTRUCTION * places.len(), places, calls_before }
    }

    /// The ranges of call numbers that `value` is live across, and whether it leaves its block.
    fn calls_outlived(&mut self, value: Value<'m>) -> (Vec<(usize, usize)>, bool) {
        let (home, before) = self.places.get(&value).copied().unwrap_or((0, 0));
        let born = value.next().and_then(|next| self.places.get(&next)).map_or(before, |place| place.1);
        let block_end = |block: usize| (block, self.calls_before[block + 1]);
        let mut pending: Vec<(usize, usize)> = Vec::new();
        for user in value.users() {
            let edges = user.incoming().filter(|(used, _)| *used == value);
            pending.extend(edges.map(|(_, from)| block_end(self.flow.number(from))));
            pending.extend(self.places.get(&user).filter(|_| !user.is(Opcode::LLVMPHI)));
        }
        // For each block where it is live, the number of the first call that it does not outlive.
        let mut ends: FxHashMap<usize, usize> = FxHashMap::default();
        while let Some((block, end)) = pending.pop().filter(|_| self.steps_left > 0) {
            self.steps_left -= 1;
            let known = ends.insert(block, end.max(ends.get(&block).copied().unwrap_or(0)));
            if known.is_none() && block != home {
                pending.extend(self.flow.predecessors[block].iter().map(|&from| block_end(from)));
            }
        }
        let leaves_block = ends.keys().any(|&block| block != home) || value.is(Opcode::LLVMPHI);
        let ranges = ends
            .into_iter()
            .map(|(block, end)| (if block == home { born } else { self.calls_before[block] }, end));
        (ranges.filter(|(start, end)| start < end).collect(), leaves_block)
    }
}

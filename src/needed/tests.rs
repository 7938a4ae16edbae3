//! The linear analysis against a search of every path, on random programs.

use fastrand::Rng;

use super::*;
use crate::program::{Call, Callee, Figures, Frame, FrameSize, Function, Targets};

fn call(callee: Callee, is_tail: bool) -> Call {
    Call { is_tail, ..Call::to(callee) }
}

fn function(index: usize, bytes: u64, calls: Vec<Call>) -> Function {
    Function {
        name: format!("f{index}"),
        is_kernel: index == 0,
        is_defined: true,
        norecurse: Some(false),
        signature: Some(0),
        frame: Frame { size: FrameSize::Exact(bytes), ..Frame::default() },
        calls,
        ..Function::default()
    }
}

/// Function 0 is the kernel. Without `cycles`, calls go only to later functions.
fn random_program(rng: &mut Rng, cycles: bool) -> Program {
    let size = rng.usize(2..8);
    let functions = (0..size).map(|index| {
        let callees = if cycles { 1..size } else { index + 1..size };
        let count = if callees.is_empty() { 0 } else { rng.usize(usize::from(index == 0)..3) };
        let calls = (0..count).map(|_| {
            let callee = match rng.u8(..4) {
                0 => {
                    let table = (0..2).map(|_| FunctionId(rng.usize(callees.clone()))).collect();
                    Callee::pointer(Targets::All(table))
                }
                _ => Callee::Direct(FunctionId(rng.usize(callees.clone()))),
            };
            call(callee, index > 0 && rng.u8(..4) == 0)
        });
        let calls = calls.collect();
        function(index, rng.u64(1..100) * 16, calls)
    });
    Program { functions: functions.collect(), lds: Vec::new(), is_from_ir: true }
}

/// Runs every path on which function `f` is entered at most `visits[f]` times. A virtual call takes its shallowest.
fn brute_force(program: &Program, at: usize, visits: &mut [u64]) -> u64 {
    if visits[at] == 0 {
        return 0;
    }
    visits[at] -= 1;
    let own = program.functions[at].frame.size.bytes();
    let mut deepest = own;
    for call in &program.functions[at].calls {
        let callees = match &call.callee {
            Callee::Indirect { targets: Targets::All(targets), .. } => targets.to_vec(),
            Callee::Indirect { targets: Targets::Virtual(candidates), .. } => {
                let depth_of = |candidate: &&FunctionId| brute_force(program, candidate.0, visits);
                Vec::from_iter(candidates.iter().min_by_key(depth_of).copied())
            }
            Callee::Indirect { .. } => unreachable!("every table here is known"),
            _ => vec![call.direct_callee().unwrap()],
        };
        for callee in callees {
            deepest =
                deepest.max(if call.is_tail { 0 } else { own } + brute_force(program, callee.0, visits));
        }
    }
    visits[at] += 1;
    deepest
}

fn needed_with_path_checked(program: &Program, facts: &Facts) -> Needed {
    let stacks = StackAnalysis::new(program, facts);
    let needed = stacks.needed(FunctionId(0));
    let path = stacks.deepest_path(FunctionId(0));
    assert_eq!(path.steps.iter().map(|step| step.bytes + step.repeated_bytes).sum::<u64>(), needed.bytes);
    for pair in path.steps.windows(2) {
        let call = pair[1].call.unwrap();
        assert_eq!(call.caller, pair[0].function);
        let mut callees = program[call].direct_callee().into_iter().chain(stacks.targets(call).1);
        assert!(callees.any(|callee| callee == pair[1].function));
    }
    needed
}

#[test]
fn equals_brute_force_without_cycles() {
    for seed in 0..2000 {
        let program = random_program(&mut Rng::with_seed(seed), false);
        let expected = Needed { bytes: brute_force(&program, 0, &mut [1; 8]), bound: Bound::Exact };
        assert_eq!(needed_with_path_checked(&program, &Facts::default()), expected, "seed {seed}");
    }
}

#[test]
fn what_is_unavoidable_is_needed_by_the_shallowest_candidates() {
    let mut checked = 0;
    for seed in 0..2000 {
        let has_cycles = seed % 2 == 1;
        let mut program = random_program(&mut Rng::with_seed(seed), has_cycles);
        for call in program.functions.iter_mut().flat_map(|function| &mut function.calls) {
            if let Callee::Indirect { targets: Targets::All(table), .. } = &call.callee {
                call.callee = Callee::pointer(Targets::Virtual(table.clone()));
            }
        }
        if !program.functions.iter().any(Function::calls_pointer) {
            continue;
        }
        let found = StackAnalysis::new(&program, &Facts::default()).unavoidable_bytes(FunctionId(0));
        let shallowest = brute_force(&program, 0, &mut [1; 8]);
        assert!(
            found == shallowest || (has_cycles && found < shallowest),
            "seed {seed}: {found}, {shallowest}"
        );
        checked += 1;
    }
    assert!(checked > 500);
}

#[test]
fn is_a_lower_bound_exactly_when_the_stack_can_grow() {
    let mut unbounded = 0;
    for seed in 0..1000 {
        let program = random_program(&mut Rng::with_seed(seed), true);
        let needed = needed_with_path_checked(&program, &Facts::default());
        let once = brute_force(&program, 0, &mut [1; 8]);
        let twice = brute_force(&program, 0, &mut [2; 8]);
        if needed.bound == Bound::AtLeast {
            unbounded += 1;
            assert!(needed.bytes <= once, "seed {seed}");
        } else {
            assert_eq!((needed.bytes, needed.bytes), (once, twice), "seed {seed}");
        }
    }
    assert!((100..900).contains(&unbounded), "{unbounded}");
}

#[test]
fn stated_depths_give_an_upper_bound() {
    let mut exact = 0;
    let mut estimated = 0;
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let program = random_program(rng, true);
        // A function without a limit is entered at most once between two entries of one with a limit.
        let mut visits = [7; 8];
        let mut text = String::from("[depths]\n");
        for index in (1..=rng.usize(1..=2)).filter(|&index| index < program.functions.len()) {
            visits[index] = rng.u64(1..=3);
            text += &format!("f{index} = {}\n", visits[index]);
        }
        let facts = toml::from_str(&text).unwrap();
        let no_facts = Facts::default();
        let needed = needed_with_path_checked(&program, &facts);
        let stacks = StackAnalysis::new(&program, &no_facts);
        let loops = program.ids().any(|id| stacks.cycle_of(id).is_some_and(|cycle| !cycle.grows));
        if needed.bound == Bound::AtLeast || loops || stacks.needed(FunctionId(0)).bound == Bound::Exact {
            continue;
        }
        let real = brute_force(&program, 0, &mut visits);
        if needed.bound == Bound::Exact {
            exact += 1;
            assert_eq!(needed.bytes, real, "seed {seed}");
        } else {
            estimated += 1;
            assert!(needed.bytes >= real, "seed {seed}");
        }
    }
    assert!(exact > 50 && estimated > 10, "{exact} {estimated}");
}

#[test]
fn many_kernels_share_one_huge_cycle() {
    let kernels = 2_000;
    let ring = 100_000;
    let calling = |index, callee| function(index, 16, vec![call(Callee::Direct(FunctionId(callee)), false)]);
    let mut functions: Vec<Function> = (0..ring).map(|index| calling(index, (index + 1) % ring)).collect();
    functions[0].is_kernel = false;
    functions.extend((0..kernels).map(|index| Function { is_kernel: true, ..calling(ring + index, 0) }));
    let program = Program { functions, lds: Vec::new(), is_from_ir: true };
    let facts = Facts::default();
    let stacks = StackAnalysis::new(&program, &facts);
    for kernel in program.kernels() {
        assert_eq!(stacks.needed(kernel), Needed { bytes: 16 * (ring as u64 + 1), bound: Bound::AtLeast });
        let causes = stacks.causes(kernel, &Figures::default());
        assert_eq!(causes.list.iter().map(|cause| cause.kind).collect::<Vec<_>>(), [CauseKind::Recursion]);
    }
    assert_eq!(stacks.cycle_of(FunctionId(7)).unwrap().level_bytes, 16 * ring as u64);
}

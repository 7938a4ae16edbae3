//! Stack arguments, tail calls, and the slots that calls need.
//!
//! Upstream: `SITargetLowering::isEligibleForTailCallOptimization` and `LowerCall`.

use crate::model::inputs::{Argument, CallAbi, CallSite, FunctionScan, Purpose, StackTemporary};
use crate::model::prediction::MissedTailCall;
use crate::program::{Function, StackObject, place};
use crate::target::address_space::PRIVATE;
use crate::target::{RESULT_REGISTERS, Release, WORD};

/// Upstream: `CallingConv::C`.
const C: u32 = 0;
/// Upstream: `CallingConv::Fast`.
const FAST: u32 = 8;
/// Upstream: `CallingConv::AMDGPU_Gfx`.
const GRAPHICS: u32 = 100;

/// The bytes of arguments that arrive on the stack. They count as part of the function's frame.
pub fn incoming_stack_bytes(function: &Function, scan: &FunctionScan, release: &Release) -> u64 {
    if function.is_kernel { 0 } else { stack_bytes(&scan.abi, release) }
}

/// Returns the positions of the calls that end the function and still do not become tail calls.
pub fn choose_tail_calls(
    function: &mut Function,
    scan: &FunctionScan,
    release: &Release,
) -> Vec<(usize, MissedTailCall)> {
    let incoming = incoming_stack_bytes(function, scan, release);
    let may_leave = allows_tail_calls(function, &scan.abi);
    let mut missed = Vec::new();
    for (index, (call, site)) in function.calls.iter_mut().zip(&scan.sites).enumerate() {
        if !site.ends_function {
            continue;
        }
        let is_eligible =
            may_leave && stack_bytes(&site.abi, release) <= incoming && can_jump(site, &scan.abi);
        if !is_eligible {
            missed.push((index, MissedTailCall::Ineligible));
        } else if call.is_marked_tail {
            call.is_tail = true;
        } else {
            missed.push((index, MissedTailCall::Unmarked));
        }
    }
    missed
}

fn allows_tail_calls(function: &Function, abi: &CallAbi) -> bool {
    !function.is_kernel
        && function.attribute("disable-tail-calls") != Some("true")
        && abi.result_registers <= RESULT_REGISTERS
        && !abi.arguments.iter().any(|argument| matches!(argument, Argument::Copy { .. }))
}

fn can_jump(site: &CallSite, caller: &CallAbi) -> bool {
    let callee = &site.abi;
    site.is_uniform
        && (matches!(callee.convention, C | FAST)
            || (callee.convention, caller.convention) == (GRAPHICS, GRAPHICS))
        && callee.result_registers <= RESULT_REGISTERS
        && variadic_bytes(callee) == 0
}

/// The arguments that do not fit in registers, and every `byval` copy.
fn stack_bytes(abi: &CallAbi, release: &Release) -> u64 {
    // A result too large for registers is written through a hidden pointer.
    let hidden = u64::from(abi.result_registers > RESULT_REGISTERS);
    let mut vgprs = release.argument_vgprs - hidden;
    let mut sgprs = release.argument_sgprs;
    let mut bytes = 0_u64;
    for &argument in &abi.arguments {
        let (more, align) = match argument {
            Argument::Vector(words) => (take_registers(&mut vgprs, words).saturating_mul(WORD), WORD),
            Argument::Scalar(words) => {
                let left_over = take_registers(&mut sgprs, words);
                (take_registers(&mut vgprs, left_over).saturating_mul(WORD), WORD)
            }
            Argument::Copy { bytes, align } => (bytes.max(WORD).next_multiple_of(WORD), align.max(WORD)),
            Argument::Variadic { .. } => continue,
        };
        bytes = place(bytes, more, align);
    }
    bytes
}

/// Returns how many of the `wanted` words found no register.
fn take_registers(free: &mut u64, wanted: u64) -> u64 {
    let taken = wanted.min(*free);
    *free -= taken;
    wanted - taken
}

pub fn variadic_bytes(abi: &CallAbi) -> u64 {
    let size = |argument: &Argument| match argument {
        Argument::Variadic { bytes } => bytes.next_multiple_of(WORD),
        _ => 0,
    };
    abi.arguments.iter().map(size).fold(0, |end, bytes| place(end, bytes, 1))
}

/// Adds the slots that no alloca shows. `promoted_vectors` are those that promotion has brought about.
pub fn add_temporaries(
    function: &mut Function,
    scan: &FunctionScan,
    promoted_vectors: &[StackTemporary],
    release: &Release,
) {
    // The variadic arguments of all calls share one.
    let variadic = scan.sites.iter().map(|site| variadic_bytes(&site.abi)).max().unwrap_or(0);
    if variadic > 0 {
        function.objects.push(temporary("(variadic arguments)", variadic, WORD));
    }
    for CallSite { abi, .. } in &scan.sites {
        if abi.result_registers > RESULT_REGISTERS {
            function.objects.push(temporary("(returned value)", abi.result_bytes, abi.result_align));
        }
    }
    for &StackTemporary { bytes, align, purpose } in scan.temporaries.iter().chain(promoted_vectors) {
        let name = match purpose {
            Purpose::Insertions if !release.inserts_through_memory => continue,
            Purpose::Indexing | Purpose::Insertions => "(indexed vector)",
            Purpose::WideShift => "(shifted integer)",
            Purpose::Conversion => "(converted value)",
        };
        function.objects.push(temporary(name, bytes, align));
    }
}

fn temporary(name: &str, bytes: u64, align: u64) -> StackObject {
    StackObject {
        name: name.to_owned(),
        bytes: Some(bytes),
        align,
        address_space: PRIVATE,
        is_temporary: true,
        ..StackObject::default()
    }
}

//! The calling convention: what goes on the stack, and which calls become tail calls.

use crate::program::{Argument, CallSite, Function, Interface, ObjectUse, StackObject, place};
use crate::target::address_space::PRIVATE;
use crate::target::{Codegen, Release, WORD};

const C: u32 = 0;
const FAST: u32 = 8;
const GRAPHICS: u32 = 100;
const RESULT_REGISTERS: u64 = 32;

pub fn lower_calls(function: &mut Function, codegen: &Codegen) {
    let release = codegen.release();
    let incoming = if function.is_kernel { 0 } else { stack_bytes(&function.body.interface, release) };
    function.body.stack_argument_bytes = incoming;
    let may_leave = allows_tail_calls(function);
    for (call, site) in function.calls.iter_mut().zip(&mut function.body.sites) {
        let fits = stack_bytes(&site.interface, release) <= incoming;
        let is_eligible = may_leave && fits && can_jump(site, &function.body.interface);
        call.is_tail = is_eligible && site.is_marked_tail;
        site.could_be_tail = is_eligible && !site.is_marked_tail;
    }
    add_temporaries(function, release);
}

fn allows_tail_calls(function: &Function) -> bool {
    let interface = &function.body.interface;
    !function.is_kernel
        && function.attribute("disable-tail-calls") != Some("true")
        && interface.result_registers <= RESULT_REGISTERS
        && !interface.arguments.iter().any(|argument| matches!(argument, Argument::Copy { .. }))
}

fn can_jump(site: &CallSite, caller: &Interface) -> bool {
    let callee = &site.interface;
    site.ends_function
        && site.is_uniform
        && (matches!(callee.convention, C | FAST)
            || (callee.convention, caller.convention) == (GRAPHICS, GRAPHICS))
        && callee.result_registers <= RESULT_REGISTERS
        && variadic_bytes(callee) == 0
}

/// The arguments that do not fit in registers, and every `byval` copy. The callee's frame holds them.
fn stack_bytes(interface: &Interface, release: &Release) -> u64 {
    // A result too large for registers is written through a hidden pointer.
    let hidden = u64::from(interface.result_registers > RESULT_REGISTERS);
    let (mut vgprs, mut sgprs, mut bytes) = (release.argument_vgprs - hidden, release.argument_sgprs, 0_u64);
    let take = |free: &mut u64, wanted: u64| {
        let taken = wanted.min(*free);
        *free -= taken;
        wanted - taken
    };
    for &argument in &interface.arguments {
        let (more, align) = match argument {
            Argument::Vector(pieces) => (take(&mut vgprs, pieces).saturating_mul(WORD), WORD),
            Argument::Scalar(pieces) => {
                (take(&mut vgprs, take(&mut sgprs, pieces)).saturating_mul(WORD), WORD)
            }
            Argument::Copy { bytes, align } => (bytes.max(WORD).next_multiple_of(WORD), align.max(WORD)),
            Argument::Variadic { .. } => continue,
        };
        bytes = place(bytes, more, align);
    }
    bytes
}

pub fn variadic_bytes(interface: &Interface) -> u64 {
    let size = |argument: &Argument| match argument {
        Argument::Variadic { bytes } => bytes.next_multiple_of(WORD),
        _ => 0,
    };
    interface.arguments.iter().map(size).fold(0, |end, bytes| place(end, bytes, 1))
}

/// The slots that no alloca shows. The variadic arguments of all calls share one.
fn add_temporaries(function: &mut Function, release: &Release) {
    let temporary = |name: &str, bytes, align| StackObject {
        name: name.to_owned(),
        bytes: Some(bytes),
        align,
        address_space: PRIVATE,
        usage: ObjectUse { is_temporary: true, ..ObjectUse::default() },
        ..StackObject::default()
    };
    let interfaces = || function.body.sites.iter().map(|site| &site.interface);
    let variadic = interfaces().map(variadic_bytes).max().filter(|&bytes| bytes > 0);
    function.objects.extend(variadic.map(|bytes| temporary("(variadic arguments)", bytes, WORD)));
    let results = interfaces().filter(|interface| interface.result_registers > RESULT_REGISTERS);
    function
        .objects
        .extend(results.map(|call| temporary("(returned value)", call.result_bytes, call.result_align)));
    let vectors = function
        .body
        .vector_temporaries
        .iter()
        .filter(|vector| !vector.is_chain || release.inserts_through_memory);
    function.objects.extend(vectors.map(|vector| temporary("(indexed vector)", vector.bytes, vector.align)));
}

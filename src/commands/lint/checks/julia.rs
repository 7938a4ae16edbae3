//! Remedies in Julia. GPUCompiler infers no attribute, so any call that is left makes the stack dynamic.

use crate::analysis::explain::edit::Edit;
use crate::names::{is_library_function, julia, quoted};
use crate::program::{Call, Check, FunctionId, Program};
use crate::support::phrase::list;
use crate::target::Language;

const MOST_CALLEES: usize = 200;
const LINES_SHOWN: usize = 3;

/// How to be rid of every call below `kernel`, none of which is on a cycle.
pub fn without_calls(program: &Program, kernel: FunctionId) -> String {
    let below = program.below(kernel, MOST_CALLEES).into_iter().map(|id| &program[id]);
    let own = Vec::from_iter(below.filter(|function| !is_library_function(&function.name)));
    let mut steps = Vec::new();
    let callees = Vec::from_iter(own.iter().skip(1).map(|function| function.name.clone()));
    if !callees.is_empty() {
        steps.extend(Edit::Inline(callees).written_in(Language::Julia).map(|how| format!("put {how}")));
    }
    let mut kept = Vec::new();
    let mut throwing = Vec::new();
    for call in own.iter().flat_map(|function| &function.calls) {
        match call.direct_callee().map(|callee| &program[callee].name) {
            Some(name) if call.is_cold && is_library_function(name) => throwing.push(call),
            // Machine code does not show that a call of the runtime leads to a throw.
            Some(name) if julia::is_library_function(name) => throwing.push(call),
            Some(name) if is_library_function(name) => kept.push(name),
            _ => {}
        }
    }
    if !throwing.is_empty() {
        steps.push(without_throws(&throwing));
    }
    match kept.first() {
        Some(name) => format!("use a GPUCompiler that marks `norecurse`, or do without {}", quoted(name)),
        None => format!("{}; or use a GPUCompiler that marks `norecurse`", steps.join(", and ")),
    }
}

/// How to be rid of each check that throws through one of `calls`.
pub fn without_throws(calls: &[&Call]) -> String {
    let mut checks = Vec::from_iter(calls.iter().map(|call| Check::at(&call.locations)));
    checks.sort_unstable();
    checks.dedup();
    let step = |check: Option<Check>| {
        let sites = calls.iter().filter(|call| Check::at(&call.locations) == check);
        without(check, &at_lines(sites.copied()))
    };
    Vec::from_iter(checks.into_iter().map(step)).join(", and ")
}

fn without(check: Option<Check>, at: &str) -> String {
    match check {
        Some(Check::Conversion) => format!(
            "make the conversion{at} one that cannot throw: `unsafe_trunc(T, x)` for a float, `x % T` for an integer"
        ),
        Some(Check::Bounds) => format!("mark the access{at} `@inbounds`"),
        Some(Check::Division) => {
            format!("let the integer division{at} have a divisor that cannot be 0 or -1")
        }
        Some(Check::Domain) => format!("keep the argument{at} within its domain, as with `abs` or `max`"),
        None => format!(
            "remove what allocates or can throw{at}: a `throw`, an access without `@inbounds`, or a conversion such as \
             `Int32(x)`, for which there is `unsafe_trunc`"
        ),
    }
}

/// ` at k.jl:2 and k.jl:5`, or nothing without debug information.
fn at_lines<'a>(calls: impl Iterator<Item = &'a Call>) -> String {
    let mut lines = Vec::from_iter(calls.filter_map(Call::location).map(|place| {
        let file = place.file.rsplit('/').next().unwrap_or_default();
        (file, place.line)
    }));
    lines.sort_unstable();
    lines.dedup();
    if lines.is_empty() {
        return String::new();
    }
    format!(
        " at {}",
        list(lines.iter().map(|(file, line)| format!("{file}:{line}")), lines.len(), LINES_SHOWN)
    )
}

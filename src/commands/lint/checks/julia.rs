//! Remedies in Julia. GPUCompiler infers no attribute, so any call that is left makes the stack dynamic.

use crate::analysis::explain::edit::Edit;
use crate::names::{display_name, quoted};
use crate::program::{Call, Check, FunctionId, JuliaCalls, Location, Program};
use crate::support::phrase::list;
use crate::target::Language;

const LINES_SHOWN: usize = 3;

/// How to be rid of every call below `kernel`, none of which is on a cycle.
pub fn without_calls(program: &Program, kernel: FunctionId) -> String {
    let calls = JuliaCalls::of(program, kernel);
    let mut steps = Vec::from_iter(inlined(program, &calls.own));
    if !calls.into_libraries.is_empty() {
        steps.push(without_library_calls(program, &calls.into_libraries));
    }
    if steps.is_empty() {
        return "use a GPUCompiler that marks `norecurse`".into();
    }
    format!("{}; or use a GPUCompiler that marks `norecurse`", steps.join(", and "))
}

fn inlined(program: &Program, callees: &[FunctionId]) -> Option<String> {
    if callees.is_empty() {
        return None;
    }
    let symbols = Vec::from_iter(callees.iter().map(|&id| program[id].name.clone()));
    let how = Edit::Inline(symbols).written_in(Language::Julia)?;
    // Symbols keep nothing of a name such as `σ`, and a closure has none.
    let nameless =
        callees.iter().map(|&id| &program[id]).filter(|callee| display_name(&callee.name).starts_with('_'));
    match lines(nameless.filter_map(|callee| callee.location.as_ref())) {
        Some(lines) => Some(format!("put {how} (see {lines})")),
        None => Some(format!("put {how}")),
    }
}

/// How to be rid of each of `calls`, most of which throw.
pub fn without_library_calls(program: &Program, calls: &[&Call]) -> String {
    let mut checks = Vec::from_iter(calls.iter().map(|call| Check::behind(program, call)));
    checks.sort_unstable();
    checks.dedup();
    let step = |check: Option<Check>| {
        let sites =
            Vec::from_iter(calls.iter().copied().filter(|call| Check::behind(program, call) == check));
        let at = at_lines(&sites);
        let callee = sites.iter().find_map(|call| call.direct_callee());
        match (check, callee) {
            (Some(check), _) => without(check, &at),
            (None, Some(callee)) => format!("do without what calls {}{at}", quoted(&program[callee].name)),
            (None, None) => format!("do without the call{at}"),
        }
    };
    Vec::from_iter(checks.into_iter().map(step)).join(", and ")
}

fn without(check: Check, at: &str) -> String {
    match check {
        Check::Conversion => format!(
            "make the conversion{at} one that cannot throw: `unsafe_trunc(T, x)` for a float, `x % T` for an integer"
        ),
        Check::Bounds => format!("mark the access{at} `@inbounds`"),
        Check::Division => format!("let the integer division{at} have a divisor that cannot be 0 or -1"),
        Check::Domain => format!("keep the argument{at} within its domain, as with `abs` or `max`"),
        Check::Overflow => format!("let the arithmetic{at} wrap, as `+` and `*` do"),
        Check::RangeStep => format!("write a `while` loop in place of the range with a step{at}"),
        Check::Throw => format!("fail{at} with `throw(nothing)`, which builds no exception"),
        Check::Allocation => {
            format!("keep the mutable object{at} within one function, so that Julia need not allocate it")
        }
    }
}

/// ` at k.jl:2 and k.jl:5`, or nothing without debug information.
fn at_lines(calls: &[&Call]) -> String {
    match lines(calls.iter().filter_map(|call| call.location())) {
        Some(lines) => format!(" at {lines}"),
        // Only one place, in a library, is recorded.
        None if calls.iter().any(|call| call.locations.len() == 1) => " (the `.opt.ll` has its line)".into(),
        None => String::new(),
    }
}

fn lines<'a>(places: impl Iterator<Item = &'a Location>) -> Option<String> {
    let file_name = |place: &'a Location| place.file.rsplit('/').next().unwrap_or_default();
    let mut lines = Vec::from_iter(places.map(|place| (file_name(place), place.line)));
    lines.sort_unstable();
    lines.dedup();
    if lines.is_empty() {
        return None;
    }
    Some(list(lines.iter().map(|(file, line)| format!("{file}:{line}")), lines.len(), LINES_SHOWN))
}

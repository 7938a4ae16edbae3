//! What a kernel owes to the runtime of OpenMP or Fortran, which no edit of the kernel's settings removes.

use crate::analysis::{Kernel, Unit};
use crate::names::{FORTRAN_RUNTIME_PREFIX, OPENMP_RUNTIME_PREFIX, quoted};
use crate::program::{FunctionId, Program};
use crate::support::note::{Note, NoteKind};

const MOST_CALLEES: usize = 2000;

/// Names the routine with the largest frame below it, and the line that calls it.
pub fn note(unit: &Unit, kernel: &Kernel) -> Option<Note> {
    let program = unit.program.as_ref()?;
    let callers = program.below(kernel.function?, MOST_CALLEES).into_iter().map(|id| &program[id]);
    let calls = callers.filter(|caller| runtime_of(&caller.name).is_none()).flat_map(|caller| &caller.calls);
    let entries = calls.filter_map(|call| {
        let callee = call.direct_callee()?;
        let runtime = runtime_of(&program[callee].name)?;
        Some((largest_frame(program, callee)?, runtime, &program[callee].name, call.locations.first()))
    });
    let (bytes, runtime, routine, place) = entries.max_by_key(|&(bytes, ..)| bytes)?;
    let place = place.map(|place| format!(" at {}", place.whole_line())).unwrap_or_default();
    Some(NoteKind::Unknown.note(format!(
        "a frame of {bytes} bytes is the {runtime} runtime's, and comes with the call of {}{place}; \
         no variant removes that call",
        quoted(routine)
    )))
}

fn runtime_of(symbol: &str) -> Option<&'static str> {
    let runtimes = [(OPENMP_RUNTIME_PREFIX, "OpenMP"), (FORTRAN_RUNTIME_PREFIX, "Fortran")];
    runtimes.into_iter().find(|(prefix, _)| symbol.starts_with(prefix)).map(|(_, runtime)| runtime)
}

/// OpenMP's routines call the user's regions, whose frames are not the runtime's. Fortran's call only their own.
fn largest_frame(program: &Program, routine: FunctionId) -> Option<u64> {
    let is_fortran = program[routine].name.starts_with(FORTRAN_RUNTIME_PREFIX);
    let below = program.below(routine, MOST_CALLEES).into_iter().map(|id| &program[id]);
    let own = below.filter(|function| is_fortran || runtime_of(&function.name).is_some());
    own.map(|function| function.frame.size.bytes()).max().filter(|&bytes| bytes > 0)
}

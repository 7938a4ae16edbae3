//! What a kernel owes to the runtime of OpenMP or Fortran, which no edit of the kernel's settings removes.

use crate::names::{FORTRAN_RUNTIME_PREFIX, OPENMP_RUNTIME_PREFIX, quoted};
use crate::program::{FunctionId, Location, Program};

const MOST_CALLEES: usize = 2000;

/// The largest frame that a kernel has from a runtime, and the call of the user's that leads to it.
pub struct RuntimeFrame<'a> {
    pub bytes: u64,
    routine: &'a str,
    runtime: &'static str,
    called_at: Option<&'a Location>,
}

impl<'a> RuntimeFrame<'a> {
    pub fn of(program: &'a Program, kernel: FunctionId) -> Option<Self> {
        let callers = program.below(kernel, MOST_CALLEES).into_iter().map(|id| &program[id]);
        let calls =
            callers.filter(|caller| runtime_of(&caller.name).is_none()).flat_map(|caller| &caller.calls);
        let frames = calls.filter_map(|call| {
            let callee = call.direct_callee()?;
            let routine = &program[callee].name;
            let runtime = runtime_of(routine)?;
            Some(Self {
                bytes: largest_frame(program, callee)?,
                routine,
                runtime,
                called_at: call.location(),
            })
        });
        frames.max_by_key(|frame| frame.bytes)
    }

    pub fn is_fortrans(&self) -> bool {
        self.routine.starts_with(FORTRAN_RUNTIME_PREFIX)
    }

    pub fn in_words(&self) -> String {
        let Self { bytes, runtime, .. } = self;
        let place = self.called_at.map(|place| format!(" at {}", place.whole_line())).unwrap_or_default();
        let routine = quoted(self.routine);
        format!(
            "a frame of {bytes} bytes is the {runtime} runtime's, and comes with the call of {routine}{place}"
        )
    }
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

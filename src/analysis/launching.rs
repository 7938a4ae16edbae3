//! How a kernel is launched: by its runtime, the settings, Triton's record and the trace, of which the last wins.

use super::{Kernel, Options, Origin, Unit};
use crate::launch::{Grant, Runtime};
use crate::support::note::{Note, NoteKind};
use crate::target::{Basis, Compiler};

/// Gives `kernel` its launch, and the figures that follow from it.
pub(super) fn launch(unit: &Unit, kernel: &mut Kernel, options: &Options) -> Grant {
    let hardware = unit.target.hardware();
    let own_runtime = Runtime::of_kernel(unit.language_of(kernel), compiler_of_program(unit));
    let mut launch = options.launch.of_kernel(&kernel.name, &unit.target, own_runtime);
    if let Some(triton) = &unit.triton {
        launch = launch.by_triton(triton, kernel.reported.wave_size);
    }
    if let Some(launches) = &kernel.launches {
        launch = launch.as_traced(launches, &kernel.reported, hardware);
    }
    kernel.set_launch(launch, hardware, unit.names_processor())
}

/// What is assumed, unknown or inconsistent about its launch.
pub(super) fn notes(unit: &Unit, kernel: &Kernel, options: &Options) -> Vec<Note> {
    let mut notes = Vec::new();
    if let Some((other, bytes)) = other_possible_grant(unit, kernel, options) {
        notes.push(NoteKind::Assumption.note(format!(
            "it names no compiler, so it is judged by {}; {other} would grant {bytes} bytes (--runtime {})",
            kernel.launch.runtime,
            other.name()
        )));
    }
    if kernel.has_unknown_lds() {
        notes.push(NoteKind::Unknown.note(
            "it takes LDS of a size that only the launch knows, which is not counted; --dynamic-lds gives it",
        ));
    }
    if unit.origin_of(kernel) == Origin::Compiled && contradicts_its_trace(kernel) {
        notes.push(
            NoteKind::Inconsistent
                .note("its scratch or LDS is not that of the trace, which may be of another build"),
        );
    }
    notes
}

fn contradicts_its_trace(kernel: &Kernel) -> bool {
    let Some(launches) = &kernel.launches else { return false };
    let reported = &kernel.reported;
    let has_other_scratch = launches.granted_bytes.is_some_and(|bytes| bytes != reported.scratch_bytes);
    let has_more_lds = launches.lds_bytes().is_some_and(|bytes| bytes < reported.lds_bytes);
    (has_other_scratch && !reported.has_dynamic_stack()) || has_more_lds
}

/// The compiler that tells which runtime the program is linked with. Another that only stands in for it does not.
fn compiler_of_program(unit: &Unit) -> Option<Compiler> {
    let named = unit.producer.as_ref().and_then(|producer| producer.compiler);
    match unit.codegen().map(|codegen| &codegen.compiler) {
        Some(chosen) if chosen.from == Basis::Option && chosen.value.is_amd_fork() => Some(chosen.value),
        _ => named,
    }
}

/// The runtime that may launch it instead, and what that grants, where the code does not tell and the two differ.
pub fn other_possible_grant(unit: &Unit, kernel: &Kernel, options: &Options) -> Option<(Runtime, u64)> {
    let other = kernel.launch.runtime.counterpart()?;
    if options.launch.runtime.is_some()
        || kernel.launch.has_traced_grant()
        || compiler_of_program(unit).is_some()
    {
        return None;
    }
    let bytes = other.grant(&kernel.reported, unit.target.hardware(), kernel.launch.stack_limit).bytes;
    (bytes != kernel.granted_bytes).then_some((other, bytes))
}

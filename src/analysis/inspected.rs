//! Chooses what to look at closely in a code object and its debug information, and adds what was found to the unit.
//!
//! Decoding and DWARF cost far more than descriptors do, so only what will be shown is asked for.

use std::cell::OnceCell;

use super::{Detail, Kernel, Options, Unit};
use crate::codeobject::machine::{Inspected, Needs, has_line_table};
use crate::launch::Runtime;
use crate::names::users_function;
use crate::program::{Function, FunctionId};
use crate::support::note::{Note, NoteKind};
use crate::support::problem::Problem;
use crate::target::Language;

/// In an object with more kernels, only those with scratch or too much LDS are given their place in the source.
const FEW_KERNELS: usize = 64;
/// In a larger file, the code of a kernel is left alone unless its figures give a reason to look.
const LARGE_FILE_BYTES: usize = 64 << 20;

/// The code object that a unit is from.
pub struct Object<'a> {
    pub bytes: &'a [u8],
    /// Of each of the unit's kernels, among all that the object has.
    pub positions: Vec<usize>,
    pub all_kernels: usize,
    is_in_large_file: bool,
    has_lines: OnceCell<bool>,
}

impl<'a> Object<'a> {
    /// `is_kept` tells, for each of its kernels, whether the filter keeps it.
    pub fn new(bytes: &'a [u8], is_kept: &[bool], file_bytes: usize, options: &Options) -> Self {
        Self {
            bytes,
            positions: (0..is_kept.len()).filter(|&position| is_kept[position]).collect(),
            all_kernels: is_kept.len(),
            is_in_large_file: file_bytes > LARGE_FILE_BYTES && options.filter.kernels.is_empty(),
            has_lines: OnceCell::new(),
        }
    }

    fn has_lines(&self) -> bool {
        *self.has_lines.get_or_init(|| has_line_table(self.bytes))
    }
}

pub fn lists_source(object: &Object<'_>, options: &Options) -> bool {
    options.lists_source && options.detail >= Detail::Program && object.has_lines()
}

pub fn needs(unit: &Unit, kernel: &Kernel, may_call: bool, object: &Object<'_>, options: &Options) -> Needs {
    let reported = &kernel.reported;
    let uses_scratch = reported.scratch_bytes > 0 || reported.has_dynamic_stack();
    let is_launcher =
        !object.is_in_large_file && object.has_lines() && users_function(&kernel.name).is_some();
    if options.detail < Detail::Program {
        // The spills of its callees are among its figures.
        let callees = may_call && (uses_scratch || options.pressure);
        return Needs { callees, location: is_launcher, ..Needs::default() };
    }
    let is_listed = unit.kernels.len() <= FEW_KERNELS
        && (!object.is_in_large_file || has_few_waves(unit, kernel, options));
    let is_examined = options.pressure || uses_scratch || (is_listed && lists_source(object, options));
    let has_too_much_lds = reported.lds_bytes > unit.target.hardware().lds_bytes;
    let shows_only_spills = options.only_spills && !options.pressure && !options.lists_source;
    let may_spill = may_call || reported.vgpr_spills != Some(0);
    let location = (is_examined || is_listed || is_launcher || has_too_much_lds) && object.has_lines();
    Needs {
        location,
        variables: location && is_examined,
        inspection: is_examined && (may_spill || !shows_only_spills),
        callees: is_examined && may_call,
        lds: false,
    }
}

/// Whether it may draw a finding for its occupancy, which then needs a place.
fn has_few_waves(unit: &Unit, kernel: &Kernel, options: &Options) -> bool {
    let hardware = unit.target.hardware();
    // Occupancy is the same under every runtime.
    let launch = options.launch.of_kernel(&kernel.name, &unit.target, Runtime::default());
    launch.occupancy(&kernel.reported, hardware).is_some_and(|occupancy| occupancy.is_low(hardware))
}

/// Whether the kernel may use LDS that neither its descriptor nor its metadata shows. `looks_so` searches its bytes.
pub fn may_hide_lds(
    unit: &Unit,
    kernel: &Kernel,
    object: &Object<'_>,
    looks_so: impl Fn() -> Option<bool>,
) -> bool {
    let is_told = kernel.reported.lds_bytes > 0 || kernel.reported.takes_dynamic_lds || unit.triton.is_some();
    match unit.front_end {
        _ if is_told => false,
        Some(Language::Triton) => looks_so() != Some(false),
        _ => !object.is_in_large_file && looks_so() == Some(true),
    }
}

/// `needs` and `kernels` go with the unit's kernels. There are no answers if the code could not be read.
pub fn attach(
    unit: &mut Unit,
    needs: &[Needs],
    kernels: Vec<Inspected>,
    callees: Vec<(FunctionId, Inspected)>,
) {
    let mut answers = kernels.into_iter();
    let mut functions = Vec::new();
    for (kernel, needs) in unit.kernels.iter_mut().zip(needs) {
        let answer = answers.next().unwrap_or_default();
        // What looks like a use of LDS counts as one unless the disassembler says otherwise.
        kernel.reported.takes_dynamic_lds |= needs.lds && answer.uses_lds != Some(false);
        if answer.location.is_some() && users_function(&kernel.name).is_some() {
            kernel.users_line.clone_from(&answer.location);
        }
        functions.extend(kernel.function.zip(Some(answer)));
    }
    let Some(program) = &mut unit.program else { return };
    let mut failure = None;
    for (id, answer) in functions.into_iter().chain(callees) {
        failure = take(answer, &mut program[id]).err().or(failure);
    }
    unit.notes.extend(failure.as_ref().map(failure_note));
}

pub fn failure_note(cause: &Problem) -> Note {
    NoteKind::Unknown.note(format!("where scratch is touched is not known: {cause}"))
}

fn take(answer: Inspected, function: &mut Function) -> Result<(), Problem> {
    function.location = answer.location.or(function.location.take());
    function.objects.extend(answer.variables);
    function.inspection = answer.inspection.transpose()?.map(Box::new);
    Ok(())
}

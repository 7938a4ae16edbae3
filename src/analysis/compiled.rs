//! A unit from a code object or from assembly.

use super::inspected::Object;
use super::{Detail, Evidence, Kernel, Options, Unit, assess, recovered};
use crate::codeobject::{self, CodeObject};
use crate::compilers::worker::Llvm;
use crate::containers::{Content, Item};
use crate::model::mark_overallocation_in_compiled_code;
use crate::needed::Bound;
use crate::support::note::{Note, NoteKind};
use crate::support::problem::Problem;
use crate::target::{ASSUMED_ALLOCA_BYTES, ASSUMED_CALL_BYTES, Language, Target};

/// Reads a code object or assembly. The kernels are filtered and assessed.
pub fn compiled_unit(
    source: &str,
    bytes: &[u8],
    options: &Options,
    llvm: &dyn Llvm,
) -> Result<Unit, Problem> {
    let content = if codeobject::is_elf(bytes) { Content::CodeObject } else { Content::Assembly };
    let item = Item {
        source: source.to_owned(),
        content,
        bytes,
        file_bytes: bytes.len(),
        target: None,
        triton: None,
    };
    Ok(unit_of(codeobject::read(bytes)?, &item, options, llvm))
}

/// Before version 4, a code object does not record its features, which its bundle's ID does.
pub(super) fn take_features(object: &mut CodeObject, wrapped_for: Option<&Target>) {
    if let Some(target) = wrapped_for.filter(|target| object.version < 4 && object.target.selects(target)) {
        object.target = target.clone();
    }
}

pub(super) fn unit_of(object: CodeObject, item: &Item<'_>, options: &Options, llvm: &dyn Llvm) -> Unit {
    let is_kept =
        Vec::from_iter(object.kernels.iter().map(|kernel| options.filter.keeps_kernel(&kernel.name)));
    let is_from_triton = object.is_from_triton || item.triton.is_some();
    let front_end = object.kernels.iter().any(|kernel| kernel.names_types).then_some(Language::OpenCl);
    let mut kept = object.kernels;
    let mut verdicts = is_kept.iter();
    let hidden = kept.extract_if(.., |_| verdicts.next() == Some(&false));
    let left_out = hidden.map(|kernel| kernel.name).collect();
    let code_sizes =
        if options.counts_code { codeobject::code_sizes(item.bytes) } else { Default::default() };
    let kernels = Vec::from_iter(kept.into_iter().map(|kernel| Kernel {
        code_bytes: code_sizes.get(kernel.name.as_bytes()).copied(),
        name: kernel.name,
        reported: kernel.figures,
        notes: kernel.notes,
        function: kernel.function,
        ..Kernel::default()
    }));
    let mut unit = Unit {
        source: item.source.clone(),
        target: object.target,
        producer: object.producer,
        code_object_version: object.version,
        kernels,
        left_out,
        notes: object.notes,
        program: object.program,
        front_end: front_end.or(is_from_triton.then_some(Language::Triton)),
        triton: item.triton.clone(),
        evidence: Evidence::Compiled { names_processor: object.names_processor, unread: None },
    };
    let needed_code = if codeobject::is_elf(item.bytes) {
        let object = Object::new(item.bytes, &is_kept, item.file_bytes, options);
        recovered::add_program(&mut unit, &object, options, llvm)
    } else {
        Vec::new()
    };
    let compiler = unit.compiler();
    if let (Some(program), Some(kernel)) = (&mut unit.program, unit.kernels.first()) {
        mark_overallocation_in_compiled_code(
            program,
            compiler,
            unit.target.hardware(),
            kernel.reported.wave_size,
        );
    }
    assess::assess(&mut unit, options);
    for (kernel, needed_code) in unit.kernels.iter_mut().zip(needed_code) {
        // A call that was not read may be one that the descriptor leaves out.
        if needed_code && kernel.function.is_none() && kernel.needed.bound == Bound::Exact {
            kernel.needed.bound = Bound::AtLeast;
            kernel.callee_vgpr_spills = None;
        }
    }
    for position in 0..unit.kernels.len() {
        let note = on_assumed_size(&unit, &unit.kernels[position]);
        unit.kernels[position].notes.extend(note);
    }
    if options.detail == Detail::Figures {
        unit.program = None;
    }
    unit
}

/// A note if the kernel's size may hold what the compiler assumes for a stack that it cannot see.
fn on_assumed_size(unit: &Unit, kernel: &Kernel) -> Option<Note> {
    let size = kernel.reported.scratch_bytes;
    let is_dynamic = kernel.reported.dynamic_stack;
    if size < ASSUMED_ALLOCA_BYTES || is_dynamic == Some(false) || !unit.adds_assumed_sizes(&kernel.reported)
    {
        return None;
    }
    let function = unit.program.as_ref().zip(kernel.function).map(|(program, id)| &program[id]);
    let may_call = function.is_none_or(|function| !function.calls.is_empty());
    let (guess, cause) = if may_call && size >= ASSUMED_CALL_BYTES {
        (ASSUMED_CALL_BYTES, "an external, indirect or possibly recursive call")
    } else if is_dynamic == Some(true) || function.is_some_and(|function| function.has_dynamic_alloca()) {
        (ASSUMED_ALLOCA_BYTES, "a dynamic alloca")
    } else {
        return None;
    };
    Some(NoteKind::AssumedSize.note(format!(
        "{guess} of its {size} bytes of scratch may be a guess: in code object version {}, the compiler adds that \
         much for {cause}",
        unit.code_object_version
    )))
}

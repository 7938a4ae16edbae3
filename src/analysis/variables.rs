//! Names of variables for a source that is built without them. They come from a second compile, and no figure does.

use rustc_hash::FxHashMap;

use super::{Evidence, Kernel, Limits, Metric, Modules, Options, Plan, Unit};
use crate::compilers::toolchain::Tools;
use crate::compilers::worker::Module;
use crate::model;
use crate::needed::Trust;
use crate::program::{Function, Placement, Program, StackObject};
use crate::support::note::NoteKind;
use crate::support::problem::Problem;

/// Does nothing unless the unit is from a source, and has a variable that may be shown.
pub fn add_names(
    unit: &mut Unit,
    modules: &Modules<'_>,
    plan: &Plan,
    options: &Options,
    tools: &Tools,
) -> Result<(), Problem> {
    let Some(command) = modules.command.as_ref().filter(|command| !command.has_variables()) else {
        return Ok(());
    };
    if !modules.is_unedited || !options.filter.keeps_target(&unit.target) || !shows_variables(unit, options) {
        return Ok(());
    }
    let named = command
        .again_with_variables(tools)
        .and_then(|product| modules.replaced_by(product.bitcode.into()).read(plan, true, tools));
    let Module { scanned, codegen, as_written, .. } = match named {
        Ok(module) => module,
        Err(failure) => {
            unit.notes.push(
                NoteKind::Unknown
                    .note(format!("its variables have no names, since with -g {}", failure.message)),
            );
            return tools.interrupt().check();
        }
    };
    if let Some(program) = &mut unit.program {
        copy_names(&model::lower(scanned, &codegen).program, program);
    }
    if let (Evidence::Ir(ir), Some(named)) = (&mut unit.evidence, as_written)
        && let Some(program) = &mut ir.as_written
    {
        copy_names(&named, program);
    }
    Ok(())
}

fn shows_variables(unit: &Unit, options: &Options) -> bool {
    let Some(stacks) = unit.stacks(options) else { return false };
    let program = stacks.program;
    let is_in_memory = |object: &StackObject| !object.is_temporary && object.placement != Placement::Removed;
    let has_objects = stacks.search(Trust::Guessed, |id| program[id].objects.iter().any(is_in_memory));
    // LDS variables have symbols, and lack only their lines. A verdict points at one only if it is over a limit.
    let shows_lds = |kernel: &Kernel| match &options.criteria {
        Some(criteria) => {
            let budget = Limits::of(&criteria.budgets, &kernel.name, &unit.target).get(Metric::Lds);
            kernel.lds_bytes() > budget.unwrap_or(unit.target.hardware().lds_bytes)
        }
        None => kernel.reported.lds_bytes > 0,
    };
    unit.kernels
        .iter()
        .any(|kernel| shows_lds(kernel) || kernel.function.is_some_and(|id| has_objects.reaches(id)))
}

fn copy_names(named: &Program, program: &mut Program) {
    let functions: FxHashMap<&str, &Function> =
        named.functions.iter().map(|function| (function.name.as_str(), function)).collect();
    for function in &mut program.functions {
        if let Some(named) = functions.get(function.name.as_str()) {
            copy_object_names(&named.objects, &mut function.objects);
        }
    }
    let places: FxHashMap<&str, _> =
        named.lds.iter().map(|variable| (variable.name.as_str(), &variable.location)).collect();
    for variable in &mut program.lds {
        if let Some(&location) = places.get(variable.name.as_str()) {
            variable.location.clone_from(location);
        }
    }
}

/// Objects are paired in order. If debug information has changed which there are, none is named rather than one wrongly.
fn copy_object_names(named: &[StackObject], objects: &mut [StackObject]) {
    let named = named.iter().filter(|object| !object.is_temporary);
    let allocas = objects.iter().filter(|object| !object.is_temporary);
    if !allocas.map(|object| object.bytes).eq(named.clone().map(|object| object.bytes)) {
        return;
    }
    for (object, named) in objects.iter_mut().filter(|object| !object.is_temporary).zip(named) {
        object.name.clone_from(&named.name);
        object.type_name.clone_from(&named.type_name);
        object.location.clone_from(&named.location);
    }
}

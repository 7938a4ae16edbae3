//! This release does not honour `noinline` on a function that uses LDS.

use crate::commands::lint::context::Context;
use crate::commands::lint::draft::{Draft, Drafts};
use crate::names::quoted;
use crate::program::{FunctionId, LdsVariable, Program};
use crate::target::LdsInlining;

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    let Some(codegen) = context.unit.codegen() else { return Vec::new() };
    let rule = codegen.release().lds_forces_inlining;
    let release = codegen.compiler.value.llvm;
    let describe = |program: &Program, id: FunctionId| {
        let name = quoted(&program[id].name);
        let variable =
            forcing_variable(rule, program, id).map(|variable| quoted(&variable.name)).unwrap_or_default();
        let message = match rule {
            LdsInlining::AbortsOnNoinline => format!(
                "LLVM {release} aborts on {name}, which is `noinline` and uses the LDS variable {variable}"
            ),
            _ => format!(
                "LLVM {release} inlines {name} in spite of `noinline`, because it uses the LDS \
                 variable {variable}"
            ),
        };
        Some(Draft::new(message).remedy("pass the function a pointer to the variable, or drop `noinline`"))
    };
    context.each_source_path(|program, id| forcing_variable(rule, program, id).is_some(), describe)
}

fn forcing_variable(rule: LdsInlining, program: &Program, id: FunctionId) -> Option<&LdsVariable> {
    let function = Some(&program[id]).filter(|function| function.noinline && !function.is_kernel)?;
    function.lds_uses.iter().map(|&used| &program[used]).find(|variable| rule.applies(variable.is_dynamic))
}

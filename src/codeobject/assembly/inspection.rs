//! Has the functions of an assembly file inspected.

use super::listing::{Body, Listing, Statement};
use super::routines::{Code, SPACING};
use super::syntax::integer;
use crate::codeobject::CompiledKernel;
use crate::codeobject::inspect::{Subject, inspect};
use crate::program::Program;

/// The program's first functions are the listing's, which have these `bodies`.
pub fn add(
    program: &mut Program,
    listing: &Listing<'_>,
    bodies: &[Code],
    kernels: &[CompiledKernel],
    stack_scale: u32,
    wants_pressure: bool,
) {
    let mut stated_spills = vec![None; program.functions.len()];
    for kernel in kernels {
        if let Some(id) = kernel.function {
            stated_spills[id.0] = kernel.figures.vgpr_spills;
        }
    }
    for (index, (function, code)) in program.functions.iter_mut().zip(bodies).enumerate() {
        let Some(cfg) = &code.cfg else { continue };
        let marks = spill_marks(&listing.bodies[index]);
        // A kernel without scratch may use the same registers for a buffer of its own.
        let has_no_stack = function.is_kernel && function.frame.size.is_zero();
        function.inspection = Some(Box::new(inspect(&Subject {
            cfg,
            is_kernel: function.is_kernel,
            stack_scale: if has_no_stack { 1 } else { stack_scale },
            stated_spills: stated_spills[index],
            variables: &[],
            lines: &code.lines,
            entry: None,
            places: &|address| code.lines.places(address).to_vec(),
            is_marked_spill: &|address| *marks.get((address / SPACING) as usize)?,
            wants_pressure,
        })));
    }
}

/// For each instruction, whether its comment calls it a spill or a reload. `None` where comments are not written.
fn spill_marks(body: &Body<'_>) -> Vec<Option<bool>> {
    let has_comments = body.comment("ScratchSize").is_some();
    let mut marks = Vec::new();
    // The instructions of a clause are printed without their comments.
    let mut left_in_clause = 0;
    for &statement in &body.statements {
        match (statement, marks.last_mut()) {
            (Statement::Instruction(mnemonic, operands), _) => {
                marks.push(if has_comments && left_in_clause <= 0 { Some(false) } else { None });
                left_in_clause = match mnemonic {
                    "s_clause" => integer(operands).unwrap_or(0).saturating_add(1),
                    _ => left_in_clause - i64::from(left_in_clause > 0 && !mnemonic.starts_with("s_")),
                };
            }
            (Statement::SpillMark, Some(last)) => *last = Some(true),
            _ => {}
        }
    }
    marks
}

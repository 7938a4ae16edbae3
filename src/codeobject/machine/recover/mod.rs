//! From a code object to a [`Program`](crate::program::Program).
//!
//! `load` lays the object out in an `image`. `discover` finds its functions, and has
//! `decode` and [`flow`](crate::codeobject::flow) read each into a routine. `to_program`
//! turns those into functions, to which `bounds`, `flags` and `replaced` add what the descriptors imply.
//! `inspection` then looks closely at the functions that were asked for, in the code that is already decoded.

mod bounds;
mod decode;
mod discover;
mod flags;
mod graph;
mod image;
mod inspection;
mod kernels;
mod lines;
mod link;
mod load;
mod replaced;
mod to_program;
mod variables;

pub use decode::Disassembler;
use decode::{Code, Open};
use image::Image;
use kernels::Kernel;
use lines::Lines;

use super::opcodes::Opcodes;
use super::{Reading, Recovered, RecoveredKernel, Request};
use crate::codeobject::{self, CodeObject};
use crate::support::graph::spread;
use crate::support::note::NoteKind;
use crate::support::problem::Problem;

pub fn read(bytes: &[u8], request: &Request, open: &Open) -> Result<Reading, Problem> {
    let object = codeobject::read(bytes)?;
    let image = Image::load(bytes)?;
    let kernels = kernels::find(&image, &object);
    let lines = Lines::of(&image);
    let readable_lines = lines.as_ref().ok().and_then(Option::as_ref);
    let mut code = Code::new(&image, &object.target, open);

    let mut recovered = None;
    if request.recovers_calls {
        let mut found = recover(&object, &kernels, &mut code, readable_lines)?;
        if let Err(cause) = &lines {
            found.notes.push(NoteKind::Unknown.note(format!("source lines are missing, because {cause}")));
        }
        recovered = Some(found);
    }
    Ok(inspection::answer(request, recovered, &kernels, code, readable_lines))
}

fn recover(
    object: &CodeObject,
    kernels: &[Kernel],
    code: &mut Code<'_>,
    lines: Option<&Lines<'_>>,
) -> Result<Recovered, Problem> {
    let routines = discover::routines(code, kernels, &object.target)?;
    let opcodes = Opcodes::of(object.target.hardware());
    let mut graph = to_program::graph(code.image, kernels, &routines, lines, opcodes);
    bounds::bound_frames(&mut graph);
    flags::infer(&mut graph);
    replaced::mark(&mut graph);

    let mut uses_lds = Vec::from_iter(routines.values().map(|routine| routine.uses_lds));
    uses_lds.resize(graph.program.functions.len(), false);
    spread(&mut uses_lds, graph.program.direct_calls().collect(), |one, other| one || other);

    let missing =
        RecoveredKernel { function: Err(Problem::input("its code was not found")), uses_lds: false };
    let mut by_position = vec![missing; object.kernels.len()];
    let obstacles = graph.obstacles();
    for &(id, kernel) in &graph.kernels {
        let function = obstacles[id.0].map_or(Ok(id), |cause| Err(Problem::input(cause)));
        by_position[kernel.position] = RecoveredKernel { function, uses_lds: uses_lds[id.0] };
    }
    let unbounded = bounds::unbounded(&graph);
    Ok(Recovered { kernels: by_position, program: graph.program, unbounded, notes: Vec::new() })
}

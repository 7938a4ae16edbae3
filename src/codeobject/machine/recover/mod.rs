//! From a code object to a [`Program`](crate::program::Program).
//!
//! `load` lays the object out in an `image`. `discover` finds its functions, and has
//! `decode` and [`flow`](crate::codeobject::flow) read each into a routine. `to_program`
//! turns those into functions, to which `bounds`, `flags` and `replaced` add what the descriptors imply.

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

pub use inspection::inspect;

use super::{Recovered, RecoveredKernel};
use crate::codeobject;
use crate::support::note::NoteKind;
use crate::support::problem::Problem;

pub trait Disassembler {
    /// The length and text of the instruction that `code` starts with.
    fn decode(&mut self, code: &[u8]) -> Option<(usize, &str)>;
}

/// Makes a disassembler for a processor and a wave size.
pub type Open = dyn Fn(&str, u32) -> Result<Box<dyn Disassembler>, Problem>;

pub fn recover(bytes: &[u8], open: &Open) -> Result<Recovered, Problem> {
    let object = codeobject::read(bytes)?;
    let target = &object.target;

    let image = image::Image::load(bytes)?;
    let kernels = kernels::find(&image, &object);
    let routines = discover::routines(&image, &kernels, target, open)?;

    let mut notes = Vec::new();
    let lines = lines::Lines::of(&image).unwrap_or_else(|cause| {
        notes.push(NoteKind::Unknown.note(format!("source lines are missing, because {cause}")));
        None
    });
    let mut graph = to_program::graph(&image, &kernels, &routines, lines.as_ref());
    bounds::bound_frames(&mut graph);
    flags::infer(&mut graph);
    replaced::mark(&mut graph);

    let unbounded = bounds::unbounded(&graph);

    let obstacles = graph.obstacles();
    let kernels = graph.kernels.iter().map(|&(id, kernel)| RecoveredKernel {
        name: kernel.name.clone(),
        function: obstacles[id.0].map_or(Ok(id), |cause| Err(Problem::input(cause))),
    });
    Ok(Recovered { kernels: kernels.collect(), program: graph.program, unbounded, notes })
}

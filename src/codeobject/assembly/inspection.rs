//! Has the functions of an assembly file inspected.

use super::functions::location;
use super::listing::{Body, Listing, Statement};
use super::routines::{SPACING, Symbols};
use super::syntax::integer;
use crate::codeobject::CompiledKernel;
use crate::codeobject::flow::Address;
use crate::codeobject::inspect::{Code, Subject, Text, inspect};
use crate::program::{Inspection, Location, Program};

/// The program's first functions are the listing's bodies.
pub fn add(
    program: &mut Program,
    listing: &Listing<'_>,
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
    let mut symbols = Symbols::new(listing);
    for ((function, body), stated_spills) in
        program.functions.iter_mut().zip(&listing.bodies).zip(stated_spills)
    {
        let mut code = Instructions { listing, texts: texts(body), positions: Vec::new() };
        let touches_memory =
            |text: &Text<'_>| text.mnemonic.starts_with("buffer_") || text.mnemonic.starts_with("scratch_");
        let inspection = if wants_pressure || code.texts.iter().any(touches_memory) {
            // A kernel without scratch may use the same registers for a buffer of its own.
            let stack_scale =
                if function.is_kernel && function.frame.size.is_zero() { 1 } else { stack_scale };
            let subject = Subject {
                is_kernel: function.is_kernel,
                stack_scale,
                stated_spills,
                variables: &[],
                wants_pressure,
            };
            symbols
                .place(&body.statements, &mut code.positions)
                .and_then(|placed| inspect(placed, &code, &subject))
                .ok()
        } else {
            Some(Inspection::default())
        };
        function.inspection = inspection.map(Box::new);
    }
}

fn texts<'a>(body: &Body<'a>) -> Vec<Text<'a>> {
    let has_comments = body.comment("ScratchSize").is_some();
    let (mut texts, mut left_in_clause) = (Vec::<Text<'a>>::new(), 0);
    for &statement in &body.statements {
        match (statement, texts.last_mut()) {
            (Statement::Instruction(mnemonic, operands), _) => {
                // The instructions of a clause are printed without their comments.
                let is_marked_spill = (has_comments && left_in_clause <= 0).then_some(false);
                texts.push(Text { mnemonic, operands, is_marked_spill });
                left_in_clause = match mnemonic {
                    "s_clause" => integer(operands).unwrap_or(0).saturating_add(1),
                    _ => left_in_clause - i64::from(left_in_clause > 0 && !mnemonic.starts_with("s_")),
                };
            }
            (Statement::SpillMark, Some(last)) => last.is_marked_spill = Some(true),
            _ => {}
        }
    }
    texts
}

struct Instructions<'a> {
    listing: &'a Listing<'a>,
    texts: Vec<Text<'a>>,
    positions: Vec<Option<&'a str>>,
}

impl Code for Instructions<'_> {
    fn text(&self, address: Address) -> Option<Text<'_>> {
        self.texts.get((address / SPACING) as usize).copied().filter(|_| address.is_multiple_of(SPACING))
    }

    fn location(&self, address: Address) -> Option<Location> {
        location(self.listing, (*self.positions.get((address / SPACING) as usize)?)?)
    }

    fn inlined_at(&self, _: Address) -> Option<Location> {
        None
    }

    fn offset(&self, _: Address) -> Option<u32> {
        None
    }
}

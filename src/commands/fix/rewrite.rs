//! Writes the attribute into a module, in a form that the module's own compiler can read.

use std::collections::BTreeSet;

use crate::analysis::{Modules, Plan};
use crate::compilers::toolchain::{Backend, Toolchain, Tools};
use crate::ir::llvm::BUILT_IN;
use crate::ir::text::{self, bitcode};
use crate::program::{FunctionId, Program};
use crate::support::problem::Problem;
use crate::support::text::without_byte_order_mark;
use crate::target::{Compiler, Lineage};

/// The functions to mark.
pub struct Marks {
    ids: Vec<FunctionId>,
    /// Their positions among the definitions.
    definitions: BTreeSet<usize>,
}

pub struct Rewritten {
    pub module: Vec<u8>,
    is_from_built_in: bool,
}

impl Marks {
    /// `ids` are in order.
    pub fn new(program: &Program, ids: Vec<FunctionId>) -> Self {
        let defined = program.ids().filter(|&id| program[id].is_defined).enumerate();
        let definitions =
            defined.filter(|(_, id)| ids.binary_search(id).is_ok()).map(|(number, _)| number).collect();
        Self { ids, definitions }
    }

    fn add_to(&self, text: &[u8]) -> Result<Vec<u8>, Problem> {
        text::add_attribute(text, &self.definitions, "norecurse")
            .ok_or_else(|| Problem::input("its definitions could not be found in the text; give bitcode"))
    }
}

impl Rewritten {
    /// The first of `compilers` that may not read it.
    pub fn unreadable_among(&self, mut compilers: impl Iterator<Item = Compiler>) -> Option<Compiler> {
        // A build that calls itself 22 before that release is older than it.
        let is_older = |compiler: &Compiler| {
            compiler.llvm < BUILT_IN.llvm
                || (compiler.llvm == BUILT_IN.llvm && compiler.lineage != Lineage::Upstream)
        };
        if self.is_from_built_in { compilers.find(is_older) } else { None }
    }
}

/// Text is edited in place. To or from bitcode it goes through the toolchain of `plan`, or else the built-in LLVM.
pub fn rewrite(
    input: &Modules<'_>,
    marks: &Marks,
    as_text: bool,
    plan: Option<&Plan>,
    tools: &Tools,
) -> Result<Rewritten, Problem> {
    let module = match (input.only_file(), plan.and_then(own_toolchain)) {
        (Some(text), _) if as_text && !bitcode::starts(text) => marks.add_to(text)?,
        (Some(file), Some(toolchain)) => {
            let text = if bitcode::starts(file) {
                marks.add_to(&toolchain.disassemble(file, tools.llvm())?)?
            } else {
                marks.add_to(without_byte_order_mark(file))?
            };
            if as_text { text } else { toolchain.assemble(&text, tools.llvm())? }
        }
        _ => {
            let module = tools.llvm().mark_norecurse(input.readable(), &marks.ids, as_text)?;
            return Ok(Rewritten { module, is_from_built_in: true });
        }
    };
    Ok(Rewritten { module, is_from_built_in: false })
}

fn own_toolchain(plan: &Plan) -> Option<&Toolchain> {
    match &plan.backend {
        Backend::External(toolchain)
            if toolchain.converts() && plan.circumstances.stands_in_for.is_none() =>
        {
            Some(toolchain)
        }
        _ => None,
    }
}

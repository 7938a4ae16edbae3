//! Device code as plain data: functions, calls, stack objects and LDS variables.
//!
//! IR and machine code are both read into a [`Program`], so every analysis serves both.

mod figures;
mod frame;
mod function;
mod inspection;
mod ir_facts;
mod julia;
mod range;
mod reason;

use std::fmt;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

pub use figures::Figures;
pub use frame::{Frame, FrameParts, FrameSize, place};
pub use function::*;
pub use inspection::{
    AccessKind, Holds, Inspection, Kept, LinePressure, PrematureSpill, ScratchAccess, SpilledValues,
};
pub use ir_facts::IrFacts;
pub use julia::{Check, JuliaCalls, users_place};
pub use range::{PressurePeak, SizeRange, SpillRisk};
pub use reason::{Obstacle, Reason, ReasonKind};

use crate::names::is_library_header;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::support::graph;

/// A function's position in [`Program::functions`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FunctionId(pub usize);

/// A variable's position in [`Program::lds`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LdsId(pub usize);

/// One call site: a function, and a position in its [`Function::calls`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallId {
    pub caller: FunctionId,
    pub index: usize,
}

/// One module or code object.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Program {
    /// Definitions and declarations in module order, without intrinsics.
    pub functions: Vec<Function>,
    pub lds: Vec<LdsVariable>,
    /// False if it was read from machine code or assembly.
    pub is_from_ir: bool,
}

impl Program {
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = FunctionId> + use<> {
        (0..self.functions.len()).map(FunctionId)
    }

    /// Each call with a known callee, as an edge of a [`graph`].
    pub fn direct_calls(&self) -> impl Iterator<Item = (usize, usize)> {
        self.ids().flat_map(|id| self[id].direct_callees().map(move |callee| (id.0, callee.0)))
    }

    /// For each function, whether it can reach itself without calling a pointer.
    pub fn on_direct_cycles(&self) -> Vec<bool> {
        graph::on_cycles(self.functions.len(), self.direct_calls())
    }

    /// The function and all that it calls directly, in no set order. It stops after `most` of them.
    pub fn below(&self, function: FunctionId, most: usize) -> Vec<FunctionId> {
        let mut found = vec![function];
        let mut seen = FxHashSet::from_iter([function]);
        let mut next = 0;
        while found.len() < most
            && let Some(&caller) = found.get(next)
        {
            let room = most - found.len();
            found.extend(self[caller].direct_callees().filter(|&callee| seen.insert(callee)).take(room));
            next += 1;
        }
        found
    }

    pub fn kernels(&self) -> impl Iterator<Item = FunctionId> {
        self.ids().filter(|&id| self[id].is_kernel && self[id].is_defined)
    }
}

impl Index<FunctionId> for Program {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.functions[id.0]
    }
}

impl IndexMut<FunctionId> for Program {
    fn index_mut(&mut self, id: FunctionId) -> &mut Function {
        &mut self.functions[id.0]
    }
}

impl Index<LdsId> for Program {
    type Output = LdsVariable;

    fn index(&self, id: LdsId) -> &LdsVariable {
        &self.lds[id.0]
    }
}

impl Index<CallId> for Program {
    type Output = Call;

    fn index(&self, id: CallId) -> &Call {
        &self[id.caller].calls[id.index]
    }
}

/// A variable in the local data share.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct LdsVariable {
    pub name: String,
    pub bytes: u64,
    /// As declared, or else its type's.
    pub align: u64,
    /// The ABI alignment of its type.
    pub type_align: u64,
    /// Sized at launch: declared with no length.
    pub is_dynamic: bool,
    /// LDS lowering passes over a constant, so only a kernel can use one.
    pub is_constant: bool,
    /// Some or all of it is the runtime's, and not the user's.
    pub has_openmp_state: bool,
    /// Set in IR whose LDS has been laid out already.
    pub address: Option<u64>,
    pub location: Option<Location>,
}

/// A place in the source, from debug information.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    /// The file as the compiler was given it, which may be relative to `directory`.
    pub file: Arc<str>,
    pub directory: Arc<str>,
    /// Of the file as it was compiled, in hexadecimal digits.
    pub checksum: Option<Arc<str>>,
    pub line: u32,
    /// 0 if unknown.
    pub column: u32,
}

impl Location {
    /// `k.hip:12`, without folders.
    pub fn briefly(&self) -> String {
        format!("{}:{}", self.file.rsplit('/').next().unwrap_or_default(), self.line)
    }

    /// This place without its column.
    pub fn whole_line(&self) -> Self {
        Self { column: 0, ..self.clone() }
    }
}

/// Of an instruction's place and those that it was inlined into, the outermost that is not in a library's header.
/// In a framework's launcher, that is a line of the user's lambda.
pub fn outermost_place(places: &[Location]) -> Option<&Location> {
    let is_users = |place: &&Location| {
        !place.is_in_julias_libraries() && !is_library_header(&format!("{}/{}", place.directory, place.file))
    };
    places.iter().rfind(is_users).or(places.last())
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        if self.column > 0 { write!(f, ":{}", self.column) } else { Ok(()) }
    }
}

//! The entries of `why`, `compare` and `gate`. Their documents hold further details.

use super::Kernel;
use crate::commands::compare;
use crate::commands::gate::{self, Kind, Value};
use crate::explain;
use crate::needed::CauseKind;

/// What lies behind one kernel's figures.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Explanation {
    /// Its figures.
    pub kernel: Kernel,
    /// What keeps the compiler from bounding its stack.
    pub causes: Vec<Cause>,
    /// The frames of the call path that needs most stack, from the kernel down.
    pub deepest_path: Vec<Frame>,
    /// Its LDS, largest first. Compiled code does not name these.
    pub lds_variables: Vec<Variable>,
}

/// One reason for a dynamic stack.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Cause {
    /// What sort of reason it is.
    pub kind: CauseKind,
    /// The call path, as symbols from the kernel down.
    pub path: Vec<String>,
    /// False where machine code leaves it to be inferred.
    pub certain: bool,
    /// The reason, for people.
    pub message: String,
    /// `file:line:column`, where there is debug information.
    pub location: Option<String>,
}

/// One function on a call path.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Frame {
    /// Its symbol.
    pub name: String,
    /// The stack that it takes on this path.
    pub bytes: u64,
    /// What is in it, largest first.
    pub objects: Vec<Variable>,
}

/// An object on the stack or in LDS.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Variable {
    /// Empty if it has none.
    pub name: String,
    /// `None` if its size is known only at run time.
    pub bytes: Option<u64>,
    /// `file:line:column`, where there is debug information.
    pub location: Option<String>,
}

/// One kernel as predicted and as compiled.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Pair {
    /// `None` if the IR lacks it.
    pub predicted: Option<Kernel>,
    /// `None` if the compiled code lacks it.
    pub actual: Option<Kernel>,
    /// Whether both sides have it, and differ by no more than is tolerated.
    pub agrees: bool,
    /// The JSON keys of the figures that differ.
    pub differences: Vec<&'static str>,
}

/// How one figure of one kernel differs between two builds.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Change {
    /// Whether it is for the better or the worse.
    pub kind: Kind,
    /// The kernel's symbol.
    pub name: String,
    /// The processor and its features.
    pub target: String,
    /// The figure's JSON key, such as `scratch_bytes`.
    pub metric: String,
    /// The figure on the old side, if it has one. A flag is 0 or 1.
    pub old: Option<u64>,
    /// The same on the new side.
    pub new: Option<u64>,
    /// What happened, as the rest of a sentence about the kernel.
    pub message: String,
}

impl Explanation {
    pub(super) fn new(explanation: explain::Explanation<'_>) -> Self {
        let cause = |cause: explain::ExplainedCause<'_>| Cause {
            kind: cause.kind,
            path: cause.path.into_iter().map(str::to_owned).collect(),
            certain: cause.is_certain,
            message: cause.message,
            location: cause.location.map(ToString::to_string),
        };
        let variable = |part: explain::lds::Part<'_>| Variable {
            name: part.name,
            bytes: Some(part.bytes),
            location: part.location.map(ToString::to_string),
        };
        Self {
            kernel: Kernel::new(explanation.unit, explanation.kernel),
            causes: explanation.causes.into_iter().map(cause).collect(),
            deepest_path: explanation.deepest_path.iter().map(Frame::new).collect(),
            lds_variables: explanation.lds.into_iter().map(variable).collect(),
        }
    }
}

impl Frame {
    fn new(frame: &explain::frames::PathFrame<'_>) -> Self {
        let objects = frame.objects().into_iter().map(|object| Variable {
            name: object.name.clone(),
            bytes: object.bytes,
            location: object.location.as_ref().map(ToString::to_string),
        });
        Self { name: frame.function.name.clone(), bytes: frame.total_bytes(), objects: objects.collect() }
    }
}

impl Pair {
    pub(super) fn new(pair: &compare::Pair<'_>) -> Self {
        Self {
            predicted: pair.predicted.map(|(unit, kernel)| Kernel::new(unit, kernel)),
            actual: pair.actual.map(|(unit, kernel)| Kernel::new(unit, kernel)),
            agrees: pair.agrees(),
            differences: pair.differences.iter().map(|difference| difference.field).collect(),
        }
    }
}

impl Change {
    pub(super) fn new(change: &gate::Change) -> Self {
        let number = |value| match value {
            Value::Absent => None,
            Value::Flag(is_set) => Some(u64::from(is_set)),
            Value::Amount(amount) => Some(amount),
        };
        Self {
            kind: change.kind,
            name: change.name.to_string(),
            target: change.target.to_string(),
            metric: change.metric.gate_key(),
            old: number(change.old),
            new: number(change.new),
            message: change.message.clone(),
        }
    }
}

//! A stack object in words: what it is, and why it is in memory.

use crate::names::{julia, quoted};
use crate::program::{Obstacle, ReasonKind, StackObject};

/// `` `acc` ``, or ``an unnamed `Block` ``.
pub fn name(object: &StackObject) -> String {
    let (name, type_name) = match julia::type_of_unnamed(&object.name) {
        Some(type_name) => ("", Some(type_name)),
        None => (object.name.as_str(), object.type_name.as_deref()),
    };
    match (name, type_name) {
        ("", Some(type_name)) => format!("an unnamed `{type_name}`"),
        ("", None) => "an unnamed object".into(),
        (name, _) => format!("`{name}`"),
    }
}

/// What follows its name in a sentence, if the IR tells.
pub fn reason(object: &StackObject) -> Option<String> {
    let reason = object.reason.as_ref()?;
    let at =
        reason.location.as_ref().map(|location| format!(" at {}", location.whole_line())).unwrap_or_default();
    let cause = match reason.kind {
        ReasonKind::Unoptimized => "is in memory because the build is not optimized".into(),
        ReasonKind::TrapPath => format!("is needed only by a path that ends in a trap{at}"),
        ReasonKind::Volatile => format!("is accessed as volatile{at}"),
        ReasonKind::PassedToCall => {
            let callee = reason.callee.as_deref().map_or("a call".into(), quoted);
            format!("has its address passed to {callee}{at}, which was not inlined")
        }
        ReasonKind::AddressEscapes => {
            format!("has its address stored, turned into an integer or given to assembly{at}")
        }
        ReasonKind::NeverRead => format!("is written{at} and never read"),
        ReasonKind::RuntimeIndex => format!("is indexed by a run-time value{at}"),
        ReasonKind::TooLarge | ReasonKind::NotSplit => "was not split into values by the optimizer".into(),
    };
    Some(match reason.obstacle {
        Some(Obstacle::Size(most)) => {
            format!("{cause}, and is too large for registers (this release promotes up to {most} bytes here)")
        }
        Some(Obstacle::Budget) => {
            format!("{cause}, and other arrays have taken the registers that are set aside for them")
        }
        Some(Obstacle::Shape) => {
            format!("{cause}, and is not a plain array, which alone could stay in registers")
        }
        None => cause,
    })
}

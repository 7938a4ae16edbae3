//! What a kernel's spilled registers hold, in words.

use super::machine::Inspected;
use crate::names::quoted;
use crate::program::{Function, Holds, Kept, SpilledValues};

/// A sentence for each group, largest first: `84 of 97 spilled registers hold constants that ...`.
pub fn spilled_values(inspected: &Inspected<'_>) -> Vec<String> {
    let groups = inspected.spilled_values();
    let total = groups.iter().map(|(_, values)| values.registers).fold(0, u32::saturating_add);
    let mut sentences = Vec::new();
    for (function, values) in groups {
        let subject = match (values.registers, total) {
            (1, 1) => "1 spilled register".into(),
            (registers, _) if registers == total => format!("all {total} spilled registers"),
            (registers, _) if sentences.is_empty() => format!("{registers} of {total} spilled registers"),
            (registers, _) => registers.to_string(),
        };
        sentences.push(format!("{subject} {}{}", predicate(values), place(function, values)));
    }
    sentences
}

fn predicate(values: &SpilledValues) -> String {
    let (one, several) = match values.holds {
        Holds::Constant => ("a constant", "constants"),
        Holds::Address => ("an address", "addresses"),
        Holds::Loaded => ("a loaded value", "loaded values"),
        Holds::Computed => ("a result", "results"),
        Holds::Unknown => ("a value", "values"),
    };
    let why = match values.kept {
        Kept::Hoisted => " made before a loop for use in it",
        Kept::AcrossCall => " kept across a call",
        Kept::LoopCarried => " carried round a loop",
        Kept::UntilLaterUse => " waiting for a later use",
        Kept::Unknown => " whose use was not found",
    };
    if values.registers == 1 { format!("holds {one}{why}") } else { format!("hold {several}{why}") }
}

fn place(function: &Function, values: &SpilledValues) -> String {
    match &values.location {
        Some(location) => format!(", at {location}"),
        None if function.is_kernel => String::new(),
        None => format!(", in {}", quoted(&function.name)),
    }
}

//! What a kernel's spilled registers hold, in words.

use super::machine::Inspected;
use crate::names::quoted;
use crate::program::{Figures, Function, Holds, Kept, SpilledValues};
use crate::support::phrase::count;
use crate::target::{Agprs, Hardware};

/// What the compiler's count of a kernel's own spills stands for, where that is not one value in scratch each.
pub fn meaning_of_count(
    figures: &Figures,
    hardware: &Hardware,
    inspected: Option<&Inspected<'_>>,
) -> Option<String> {
    let stated = figures.vgpr_spills.filter(|&spills| spills > 0)?;
    let has_agprs = hardware.agprs != Agprs::None && figures.agprs > Some(0);
    let code = inspected.and_then(Inspected::own);
    if has_agprs && (figures.scratch_bytes == 0 || code.is_some_and(|code| code.spilled_registers() == 0)) {
        return Some("they all go to AGPRs, and none to memory".into());
    }
    let Some(code) = code else {
        return has_agprs.then(|| "the count includes spills to AGPRs, which do not reach memory".into());
    };
    let values = code.spilled_values.iter().map(|values| values.registers).fold(0, u32::saturating_add);
    let in_words = count(values as usize, "value");
    match stated.saturating_sub(code.spilled_registers()) {
        to_agprs @ 1.. if has_agprs => {
            Some(format!("AGPRs take {to_agprs} of the {stated}, and the rest store {in_words} to memory"))
        }
        0 if values < stated => {
            let verb = if values == 1 { "is" } else { "are" };
            Some(format!(
                "{in_words} {verb} spilled; the compiler's {stated} counts a register each time it is stored"
            ))
        }
        _ => None,
    }
}

/// A sentence for each group, largest first: `84 of 97 spilled values are constants ...`.
pub fn spilled_values(inspected: &Inspected<'_>) -> Vec<String> {
    sentences(inspected.spilled_values(), "spilled value")
}

pub fn spilled_scalars(inspected: &Inspected<'_>) -> Vec<String> {
    sentences(inspected.spilled_scalars(), "spilled scalar")
}

fn sentences(groups: Vec<(&Function, &SpilledValues)>, noun: &str) -> Vec<String> {
    let total = groups.iter().map(|(_, values)| values.registers).fold(0, u32::saturating_add);
    let mut sentences = Vec::new();
    for (function, values) in groups {
        let subject = match (values.registers, total) {
            (1, 1) => format!("the one {noun}"),
            (registers, _) if registers == total => format!("all {total} {noun}s"),
            (registers, _) if sentences.is_empty() => format!("{registers} of {total} {noun}s"),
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
        Holds::Loaded => ("loaded data", "loaded data"),
        Holds::Computed => ("a result", "results"),
        Holds::Unknown => ("of unknown origin,", "of unknown origin,"),
    };
    let why = match values.kept {
        Kept::Hoisted => " made before a loop for use in it",
        Kept::AcrossCall => " kept across a call",
        Kept::LoopCarried => " carried round a loop",
        Kept::UntilLaterUse => " waiting for a later use",
        Kept::Unknown => " whose use was not found",
    };
    if values.registers == 1 { format!("is {one}{why}") } else { format!("are {several}{why}") }
}

fn place(function: &Function, values: &SpilledValues) -> String {
    match &values.location {
        Some(location) => format!(", at {location}"),
        None if function.is_kernel => String::new(),
        None => format!(", in {}", quoted(&function.name)),
    }
}

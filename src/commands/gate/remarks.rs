//! The notes that say how far a comparison can be trusted.

use std::collections::{BTreeMap, BTreeSet};

use super::judge::Caveat;
use super::pairing::Doubt;
use super::snapshot::Build;
use super::{GateOptions, Snapshot};
use crate::analysis::Origin;
use crate::support::phrase::count;
use crate::target::Target;

type Aspect = fn(&Build, &BTreeSet<String>) -> Vec<String>;

const ASPECTS: [(&str, Aspect); 3] = [
    ("the producer", producers),
    ("the code object version", |build, _| vec![build.cov.to_string()]),
    ("the origin of the figures", |build, _| vec![origin(build.origin).into()]),
];

fn producers(build: &Build, texts: &BTreeSet<String>) -> Vec<String> {
    let modelled = if build.origin == Origin::Compiled { None } else { build.llvm };
    match (modelled, texts.is_empty()) {
        (None, true) => vec!["an unnamed compiler".into()],
        (None, false) => texts.iter().cloned().collect(),
        (Some(release), true) => vec![format!("LLVM {release}")],
        (Some(release), false) => {
            let other = |text: &String| crate::target::Producer::parse(text).llvm() != Some(release);
            texts
                .iter()
                .map(|text| if other(text) { format!("{text} with LLVM {release}") } else { text.clone() })
                .collect()
        }
    }
}

fn origin(origin: Origin) -> &'static str {
    match origin {
        Origin::Predicted => "predicted (estimates from IR)",
        Origin::Measured => "measured",
        Origin::Compiled => "compiled",
    }
}

/// What differs between the builds of each pair of targets. Targets with the same difference share a note.
pub fn on_toolchains(old: &Snapshot, new: &Snapshot, matched: &[(&Target, &Target)]) -> Vec<String> {
    let mut notes = Vec::new();
    for (subject, aspect) in ASPECTS {
        let described = |side: &Snapshot, target: &Target| {
            let builds = side.producers.iter().filter(|(build, _)| build.target == *target);
            let words: BTreeSet<String> = builds.flat_map(|(build, texts)| aspect(build, texts)).collect();
            Vec::from_iter(words).join(" and ")
        };
        let mut targets: BTreeMap<(String, String), Vec<String>> = BTreeMap::new();
        for &(before, after) in matched {
            targets
                .entry((described(old, before), described(new, after)))
                .or_default()
                .push(after.to_string());
        }
        for ((before, after), targets) in targets.into_iter().filter(|((before, after), _)| before != after) {
            let scope = if targets.len() == matched.len() {
                String::new()
            } else {
                format!(" for {}", targets.join(", "))
            };
            notes.push(format!("{subject} changed from {before} to {after}{scope}"));
        }
    }
    let respelled = matched.iter().filter(|(before, after)| before != after);
    notes.extend(respelled.map(|(before, after)| format!("target {after} is compared with {before}")));
    notes
}

pub fn on_caveat(caveat: Caveat, kernels: usize, settings: &GateOptions) -> String {
    let remark = match caveat {
        Caveat::GuessAgainstFlag => {
            "one side adds a guess to the size of a dynamic stack where the other sets a flag; \
             that is neither a gain nor a loss, and a change smaller than the guess cannot be seen"
                .into()
        }
        Caveat::FlagNewlyRecorded => {
            "a dynamic stack is recorded now, which the old build may have had without recording it".into()
        }
        Caveat::FlagNoLongerRecorded => {
            "the new build does not record whether there is a dynamic stack, so only the size was compared"
                .into()
        }
        Caveat::EstimateAgainstFigure => format!(
            "an estimate from IR is compared with a compiler's figure, so scratch may differ by {} unreported",
            crate::support::quantity::Tolerance::CLOSE
        ),
        Caveat::WideEstimate => {
            "an estimate with a wide range is compared with a compiler's figure, so a change within \
            that range is not seen; `--measure=risky` closes it"
                .into()
        }
        Caveat::Tolerated(metric) => {
            let tolerance = settings.tolerance_of(metric).in_unit(metric.figure().unit);
            format!("{metric} got worse within the tolerance of {tolerance}")
        }
        Caveat::Corrected(metric) => format!(
            "{metric} may differ only because its count was corrected after this baseline was recorded; \
             `gate --update` records the corrected figure"
        ),
        Caveat::CalleeSpillsNotRecorded => {
            "the count of spills was corrected to take in callees after this baseline \
             was recorded, so only a kernel's own were compared; `gate --update` records the others"
                .into()
        }
        Caveat::OnlyInOld(metric) => format!("{metric} not compared: known for the old side only"),
        Caveat::OnlyInNew(metric) => format!("{metric} not compared: known for the new side only"),
    };
    format!("for {}, {remark}", count(kernels, "kernel"))
}

pub fn on_doubt(doubt: &Doubt) -> String {
    match doubt {
        Doubt::Overloads(name) => {
            format!(
                "several kernels called `{name}` came or went, so the new ones are held against the largest old one"
            )
        }
        Doubt::Renumbered(name) => format!(
            "the number of kernels like `{name}` changed, so they were matched by order and figures, which can be wrong"
        ),
    }
}

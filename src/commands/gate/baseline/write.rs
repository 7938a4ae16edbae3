//! Writes a baseline, whose bytes depend on the figures alone and not on where or in what order they were found.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::words::{as_string, as_word};
use super::{ABOUT, ALL, BOUNDS, LATEST_VERSION, MAGIC, ORIGINS, STACKS, labels, word_for};
use crate::analysis::Metric;
use crate::commands::gate::Snapshot;
use crate::commands::gate::snapshot::{Build, Record};
use crate::commands::gate::values::{Values, counts};
use crate::program::SizeRange;

pub fn to_text(snapshot: &Snapshot) -> String {
    let mut text = format!("{MAGIC} {LATEST_VERSION}\n");
    if !snapshot.also.is_empty() {
        text += &format!(
            "gated {}\n",
            Vec::from_iter(snapshot.also.iter().map(|metric| metric.name())).join(" ")
        );
    }
    for (build, producers) in &snapshot.producers {
        text += &format!("target {} {} cov={}", build.target, word_for(&ORIGINS, build.origin), build.cov);
        text.extend(build.llvm.map(|release| format!(" llvm={release}")));
        text.extend(producers.iter().map(|producer| format!(" {}", as_string(producer))));
        text.push('\n');
    }
    let builds: Vec<&Build> = snapshot.producers.keys().map(|build| &**build).collect();
    let labels = labels(&builds);
    let mut records: Vec<&Record> = snapshot.records.iter().collect();
    records.par_sort_unstable_by_key(|&record| (&record.name, &record.build, &record.values));
    for of_one_name in records.chunk_by(|one, other| one.name == other.name) {
        let groups: Vec<String> = (folded(of_one_name, &builds).into_iter())
            .map(|(members, values, copies)| {
                let named: Vec<&str> = members.iter().map(|&build| labels[build].as_str()).collect();
                let targets = if members.len() == builds.len() { ALL.to_owned() } else { named.join(",") };
                format!("{targets} {}", figures(values, copies))
            })
            .collect();
        text += &format!("kernel {} {}\n", as_word(&of_one_name[0].name), groups.join(" ; "));
    }
    text + "end\n"
}

/// The positions in `builds` that have the same figures the same number of times.
fn folded<'a>(records: &[&'a Record], builds: &[&Build]) -> Vec<(Vec<usize>, &'a Values, usize)> {
    let mut members: BTreeMap<(&Values, usize), Vec<usize>> = BTreeMap::new();
    for copies in records.chunk_by(|one, other| one.build == other.build && one.values == other.values) {
        let position = builds.binary_search(&&*copies[0].build).ok();
        members.entry((&copies[0].values, copies.len())).or_default().extend(position);
    }
    let mut groups: Vec<_> =
        members.into_iter().map(|((values, copies), builds)| (builds, values, copies)).collect();
    groups.sort();
    groups
}

fn figures(values: &Values, copies: usize) -> String {
    let stored = &values.stored;
    let about = if stored.is_estimate { ABOUT } else { "" };
    let mut text =
        format!("scratch={about}{} dynamic-stack={}", stored.scratch, word_for(&STACKS, stored.stack));
    if let Some(SizeRange { least, most }) = stored.wide_range {
        text += &format!(" range={least}..{}", most.map(|most| most.to_string()).unwrap_or_default());
    }
    for metric in counts() {
        let sign = if metric == Metric::Needed { word_for(&BOUNDS, values.needed_bound) } else { "" };
        if let Some(amount) = stored.get(metric) {
            text += &format!(" {}={sign}{amount}", metric.name());
        }
    }
    if let Some(vgprs) = values.get(Metric::Vgprs)
        && values.agpr_share > 0
    {
        text += &format!(" arch-vgprs={vgprs}");
    }
    if values.callee_spills > 0 {
        text += &format!(" callee-vgpr-spills={}", values.callee_spills);
    }
    if values.failures.names().next().is_some() {
        text += &format!(" fails={}", values.failures);
    }
    if let Some(digest) = values.hidden_frames {
        text += &format!(" hidden-frames={digest}");
    }
    // An update of some kernels or targets leaves the others as they were counted.
    if values.version != LATEST_VERSION {
        text += &format!(" version={}", values.version);
    }
    if copies > 1 {
        text += &format!(" copies={copies}");
    }
    text
}

//! Writes a baseline, whose bytes depend on the figures alone and not on where or in what order they were found.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::words::{as_string, as_word};
use super::{ABOUT, ALL, LATEST_VERSION, MAGIC, ORIGINS, STACKS, labels, word_for};
use crate::commands::gate::snapshot::{Build, Record, Values};
use crate::commands::gate::{Metric, Snapshot};
use crate::program::SizeRange;

pub fn to_text(snapshot: &Snapshot) -> String {
    section(snapshot, version_for(snapshot))
}

fn version_for(snapshot: &Snapshot) -> u32 {
    let needs_latest =
        [Metric::Lds, Metric::Occupancy, Metric::SgprSpills].into_iter().any(|metric| snapshot.holds(metric));
    let has_ranges = snapshot.records.iter().any(|record| record.values.wide_range.is_some());
    if needs_latest || has_ranges { LATEST_VERSION } else { 1 }
}

fn section(snapshot: &Snapshot, version: u32) -> String {
    let mut text = format!("{MAGIC} {version}\n");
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
                format!("{targets} {}", figures(values, copies, version))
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

fn figures(values: &Values, copies: usize, version: u32) -> String {
    let about = if values.is_estimate { ABOUT } else { "" };
    let mut text =
        format!("scratch={about}{} dynamic-stack={}", values.scratch, word_for(&STACKS, values.stack));
    if let Some(SizeRange { least, most }) = values.wide_range.filter(|_| version > 1) {
        text += &format!(" range={least}..{}", most.map(|most| most.to_string()).unwrap_or_default());
    }
    for metric in Metric::ALL {
        text.extend(values.get(metric).map(|amount| format!(" {}={amount}", metric.name())));
    }
    text.extend((copies > 1).then(|| format!(" copies={copies}")));
    text
}

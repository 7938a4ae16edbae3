//! Reads a baseline. Whatever could let a regression through is refused, with its line.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::str::FromStr;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{ABOUT, ALL, BOUNDS, LATEST_VERSION, MAGIC, ORIGINS, STACKS, labels, long_label, words};
use crate::analysis::Metric;
use crate::commands::gate::Snapshot;
use crate::commands::gate::options::is_usual;
use crate::commands::gate::snapshot::{Build, Record};
use crate::commands::gate::values::{Values, counts};
use crate::program::SizeRange;
use crate::support::phrase::unknown;
use crate::support::problem::{Problem, ProblemKind};
use crate::support::text::BYTE_ORDER_MARK;

/// Ten times the largest library met. `copies` and `all` could otherwise ask for any amount of memory.
const FREE_KERNELS: usize = 1_000_000;
/// Beyond those, a kernel for so many bytes of the file. A line of 80 bytes can then stand for 40 targets.
const BYTES_PER_KERNEL: usize = 2;
const CONFLICT_MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];

type Words<'a> = [Cow<'a, str>];

/// Whether a file that begins with `head` is meant as a baseline, however damaged.
pub fn resembles(head: &[u8]) -> bool {
    let head = String::from_utf8_lossy(head);
    first_line(&head).is_none_or(|line| {
        [MAGIC, "gated ", "target gfx", "kernel "].iter().any(|start| line.starts_with(start))
    })
}

/// Reads one baseline, or several joined end to end.
pub fn parse(bytes: &[u8]) -> Result<Snapshot, Problem> {
    let text = String::from_utf8_lossy(bytes);
    let mut whole = Snapshot::default();
    let mut open: Option<Section> = None;
    let most_kernels = FREE_KERNELS + bytes.len() / BYTES_PER_KERNEL;
    for (number, line) in lines(&text) {
        read_line(line, number, &mut open, &mut whole, most_kernels)
            .map_err(|cause| Problem::input(format!("line {number}: {cause}")))?;
    }
    if open.is_some() {
        return Err(Problem::input("the baseline is cut short: its last line should be `end`"));
    }
    if whole.is_empty() {
        return Err(Problem::input("the file is empty; record a baseline with `scratchlint baseline`"));
    }
    Ok(whole)
}

/// The metrics that a baseline gates beyond the usual ones. It may be damaged, as by a merge conflict: recording it
/// again is the cure for that.
pub fn gated_in(bytes: &[u8]) -> Result<BTreeSet<Metric>, Problem> {
    let text = String::from_utf8_lossy(bytes);
    if !text.trim().is_empty() && !first_line(&text).is_some_and(|line| line.starts_with(MAGIC)) {
        let cause = "this file is not a baseline, so it is not replaced; name another, or delete it first";
        return Err(Problem::new(ProblemKind::Output, cause));
    }
    let mut gated = BTreeSet::new();
    let mut holds_only_gated = false;
    for (_, line) in lines(&text) {
        let words = words::split(line).unwrap_or_default();
        let Some((keyword, rest)) = words.split_first() else { continue };
        let names = match &**keyword {
            MAGIC => {
                holds_only_gated = version(rest)? < 3;
                continue;
            }
            "gated" => Vec::from_iter(rest.iter().map(|word| &**word)),
            "kernel" if holds_only_gated => {
                rest.iter().skip(1).filter_map(|word| Some(word.split_once('=')?.0)).collect()
            }
            _ => continue,
        };
        gated.extend(counts().filter(|&metric| !is_usual(metric) && names.contains(&metric.name())));
    }
    Ok(gated)
}

/// The numbered lines that are neither blank nor comments.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let trimmed = lines.map(|line| line.trim_start_matches(BYTE_ORDER_MARK).trim_ascii());
    (1..).zip(trimmed).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

fn first_line(text: &str) -> Option<&str> {
    lines(text).map(|(_, line)| line).find(|line| !is_conflict_marker(line))
}

fn is_conflict_marker(line: &str) -> bool {
    CONFLICT_MARKERS.iter().any(|marker| line.starts_with(marker))
}

fn read_line(
    line: &str,
    number: usize,
    open: &mut Option<Section>,
    whole: &mut Snapshot,
    most_kernels: usize,
) -> Result<(), Problem> {
    if is_conflict_marker(line) {
        return Err(Problem::input(
            "a merge-conflict marker; resolve the conflict, or take either side and run `gate --update`",
        ));
    }
    let words = words::split(line)?;
    let Some((keyword, rest)) = words.split_first() else { return Ok(()) };
    match (&**keyword, open.as_mut()) {
        (MAGIC, None) => {
            let room = most_kernels - whole.len();
            *open = Some(Section { version: version(rest)?, room, ..Section::default() });
        }
        (_, None) => {
            return Err(Problem::input(format!(
                "expected `{MAGIC} {LATEST_VERSION}`, with which a baseline begins"
            )));
        }
        (MAGIC, Some(_)) => {
            return Err(Problem::input("a baseline begins here, but the one before it has no `end`"));
        }
        ("gated", Some(section)) => {
            for word in rest {
                section.snapshot.also.insert(word.parse()?);
            }
        }
        ("target", Some(section)) => section.read_target(rest)?,
        ("kernel", Some(section)) => section.read_kernel(rest, number)?,
        ("end", Some(section)) if section.snapshot.is_empty() => {
            return Err(Problem::input("the baseline lists no kernel"));
        }
        ("end", Some(section)) if rest.is_empty() => {
            // These versions held only what was gated.
            if section.version < 3 {
                section.snapshot.also =
                    section.snapshot.held().into_iter().filter(|&held| !is_usual(held)).collect();
            }
            whole.absorb(std::mem::take(&mut section.snapshot));
            *open = None;
        }
        _ => return Err(Problem::input("expected a `target` line, a `kernel` line or `end`")),
    }
    Ok(())
}

fn version(words: &Words<'_>) -> Result<u32, Problem> {
    match words.first().and_then(|word| word.parse::<u32>().ok()) {
        Some(version @ 1..=LATEST_VERSION) if words.len() == 1 => Ok(version),
        Some(newer) if newer > LATEST_VERSION => Err(Problem::input(format!(
            "the baseline has format version {newer}, and this scratchlint reads up to {LATEST_VERSION}; upgrade scratchlint"
        ))),
        _ => Err(Problem::input(format!("expected `{MAGIC} {LATEST_VERSION}`"))),
    }
}

/// A baseline whose `end` has not been reached.
#[derive(Default)]
struct Section {
    snapshot: Snapshot,
    /// What each label stands for; filled at the first `kernel` line.
    labelled: FxHashMap<String, Arc<Build>>,
    line_of_kernel: FxHashMap<Arc<str>, usize>,
    room: usize,
    version: u32,
}

impl Section {
    fn read_target(&mut self, words: &Words<'_>) -> Result<(), Problem> {
        if !self.labelled.is_empty() {
            return Err(Problem::input("`target` lines must come before the `kernel` lines"));
        }
        let [target, origin, cov, rest @ ..] = words else {
            return Err(Problem::input("expected `target GFX ORIGIN cov=N`"));
        };
        let llvm = rest.first().and_then(|word| word.strip_prefix("llvm="));
        let build = Build {
            target: target.parse()?,
            origin: one_of(&ORIGINS, origin)?,
            cov: number(
                cov.strip_prefix("cov=")
                    .ok_or_else(|| Problem::input(format!("expected `cov=N`, not `{cov}`")))?,
            )?,
            llvm: llvm.map(number).transpose()?,
        };
        let producers = rest.iter().skip(usize::from(llvm.is_some())).map(|word| word.to_string());
        self.snapshot.producers.entry(Arc::new(build)).or_default().extend(producers);
        Ok(())
    }

    fn read_kernel(&mut self, words: &Words<'_>, line: usize) -> Result<(), Problem> {
        if self.labelled.is_empty() {
            self.label_builds()?;
        }
        let (name, groups) = words.split_first().ok_or_else(|| Problem::input("expected a kernel's name"))?;
        let name: Arc<str> = name.as_ref().into();
        if let Entry::Occupied(first) = self.line_of_kernel.entry(name.clone()) {
            return Err(Problem::input(format!(
                "this kernel is already on line {}; keep one of the two",
                first.get()
            )));
        }
        self.line_of_kernel.insert(name.clone(), line);
        for group in groups.split(|word| word == ";") {
            let (targets, figures) =
                group.split_first().ok_or_else(|| Problem::input("expected targets and their figures"))?;
            let (values, copies) = read_figures(figures, self.version)?;
            for build in self.builds_named(targets)? {
                self.room = (self.room.checked_sub(copies)).ok_or_else(|| {
                    Problem::input(format!(
                        "a baseline of this size may hold at most about {FREE_KERNELS} kernels"
                    ))
                })?;
                let record = Record {
                    name: name.clone(),
                    build,
                    values,
                    code_bytes: None,
                    falls_short: false,
                    place: None,
                };
                self.snapshot.records.extend(std::iter::repeat_n(record, copies));
            }
        }
        Ok(())
    }

    fn label_builds(&mut self) -> Result<(), Problem> {
        let builds: Vec<&Build> = self.snapshot.producers.keys().map(|build| &**build).collect();
        if builds.is_empty() {
            return Err(Problem::input("no `target` line comes before the first kernel"));
        }
        for (label, build) in labels(&builds).into_iter().zip(self.snapshot.producers.keys()) {
            self.labelled.extend([(label, build.clone()), (long_label(build), build.clone())]);
        }
        Ok(())
    }

    fn builds_named(&self, labels: &str) -> Result<Vec<Arc<Build>>, Problem> {
        if labels == ALL {
            return Ok(self.snapshot.producers.keys().cloned().collect());
        }
        let build = |label: &str| {
            let found = self.labelled.get(label).cloned();
            found.ok_or_else(|| {
                Problem::input(format!("`{label}` does not name exactly one of the `target` lines"))
            })
        };
        labels.split(',').map(build).collect()
    }
}

/// The figures of a group, and how many copies of the kernel have them.
fn read_figures(words: &Words<'_>, file_version: u32) -> Result<(Values, usize), Problem> {
    let mut pairs = words.iter().map(|word| word.split_once('=').unwrap_or((word, "")));
    let (Some(("scratch", scratch)), Some(("dynamic-stack", stack))) = (pairs.next(), pairs.next()) else {
        return Err(Problem::input("expected `scratch=N dynamic-stack=…` after the targets"));
    };
    let estimate = scratch.strip_prefix(ABOUT);
    let bytes = number(estimate.unwrap_or(scratch))?;
    let mut values = Values::new(bytes, estimate.is_some(), one_of(&STACKS, stack)?, file_version);
    let mut copies = 1;
    let mut arch_vgprs = None;
    let mut seen = vec!["scratch", "dynamic-stack"];
    for (key, text) in pairs {
        if seen.contains(&key) {
            return Err(Problem::input(format!("`{key}` is given twice")));
        }
        seen.push(key);
        match key {
            "copies" => copies = number::<std::num::NonZeroUsize>(text)?.get(),
            "range" => values.stored.wide_range = Some(range(text)?),
            "arch-vgprs" => arch_vgprs = Some(number::<u32>(text)?),
            "callee-vgpr-spills" => values.callee_spills = number(text)?,
            "hidden-frames" => values.hidden_frames = Some(number(text)?),
            "fails" => values.failures = text.parse()?,
            "version" => values.version = number(text)?,
            "needed" => {
                let (sign, bound) =
                    BOUNDS.into_iter().find(|(sign, _)| text.starts_with(sign)).unwrap_or_default();
                values.needed_bound = bound;
                values.stored.set(Metric::Needed, Some(number(&text[sign.len()..])?));
            }
            _ => {
                let metric = counts().find(|metric| metric.name() == key).ok_or_else(|| {
                    Problem::input(unknown("metric", key, &Vec::from_iter(counts().map(Metric::name))))
                })?;
                values.stored.set(metric, Some(number(text)?));
            }
        }
    }
    if let Some((all, alone)) = values.stored.get(Metric::Vgprs).zip(arch_vgprs) {
        values.agpr_share = all.saturating_sub(alone);
    }
    Ok((values, copies))
}

fn range(text: &str) -> Result<SizeRange, Problem> {
    let (least, most) =
        text.split_once("..").ok_or_else(|| Problem::input("expected `range=LEAST..MOST`"))?;
    let most = if most.is_empty() { None } else { Some(number(most)?) };
    Ok(SizeRange { least: number(least)?, most })
}

fn number<T: FromStr>(text: &str) -> Result<T, Problem> {
    text.parse().map_err(|_| Problem::input(format!("`{text}` is not a whole number in range")))
}

fn one_of<T: Copy>(table: &[(&str, T)], word: &str) -> Result<T, Problem> {
    table.iter().find(|(known, _)| *known == word).map(|&(_, value)| value).ok_or_else(|| {
        let known: Vec<&str> = table.iter().map(|&(known, _)| known).collect();
        Problem::input(format!("`{word}` is not one of {}", known.join(", ")))
    })
}

//! Reads a baseline. Whatever could let a regression through is refused, with its line.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::str::FromStr;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{ABOUT, ALL, LATEST_VERSION, MAGIC, ORIGINS, STACKS, labels, long_label, words};
use crate::commands::gate::snapshot::{Build, Record, Values};
use crate::commands::gate::{Metric, Snapshot};
use crate::program::SizeRange;

/// Ten times the largest library met. `copies` and `all` could otherwise ask for any amount of memory.
const FREE_KERNELS: usize = 1_000_000;
/// Beyond those, a kernel for so many bytes of the file. A line of 80 bytes can then stand for 40 targets.
const BYTES_PER_KERNEL: usize = 2;
const CONFLICT_MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];

type Words<'a> = [Cow<'a, str>];

/// Whether a file that begins with `head` is meant as a baseline, however damaged.
pub fn resembles(head: &[u8]) -> bool {
    let head = String::from_utf8_lossy(head);
    let first = lines(&head).map(|(_, line)| line).find(|line| !is_conflict_marker(line));
    first.is_none_or(|line| [MAGIC, "target gfx", "kernel "].iter().any(|start| line.starts_with(start)))
}

/// Reads one baseline, or several joined end to end.
pub fn parse(bytes: &[u8]) -> Result<Snapshot, String> {
    let text = String::from_utf8_lossy(bytes);
    let mut whole = Snapshot::default();
    let mut open: Option<Section> = None;
    let most_kernels = FREE_KERNELS + bytes.len() / BYTES_PER_KERNEL;
    for (number, line) in lines(&text) {
        read_line(line, number, &mut open, &mut whole, most_kernels)
            .map_err(|cause| format!("line {number}: {cause}"))?;
    }
    if open.is_some() {
        return Err("the baseline is cut short: its last line should be `end`".into());
    }
    if whole.is_empty() {
        return Err("the file is empty; record a baseline with `scratchlint baseline`".into());
    }
    Ok(whole)
}

/// The numbered lines that are neither blank nor comments.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let trimmed = lines.map(|line| line.trim_start_matches('\u{feff}').trim_ascii());
    (1..).zip(trimmed).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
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
) -> Result<(), String> {
    if is_conflict_marker(line) {
        return Err(
            "a merge-conflict marker; resolve the conflict, or take either side and run `gate --update`"
                .into(),
        );
    }
    let words = words::split(line)?;
    let Some((keyword, rest)) = words.split_first() else { return Ok(()) };
    match (&**keyword, open.as_mut()) {
        (MAGIC, None) => {
            version(rest)?;
            *open = Some(Section { room: most_kernels - whole.len(), ..Section::default() });
        }
        (_, None) => return Err(format!("expected `{MAGIC} 1`, with which a baseline begins")),
        (MAGIC, Some(_)) => return Err("a baseline begins here, but the one before it has no `end`".into()),
        ("target", Some(section)) => section.read_target(rest)?,
        ("kernel", Some(section)) => section.read_kernel(rest, number)?,
        ("end", Some(section)) if section.snapshot.is_empty() => {
            return Err("the baseline lists no kernel".into());
        }
        ("end", Some(section)) if rest.is_empty() => {
            whole.absorb(std::mem::take(&mut section.snapshot));
            *open = None;
        }
        _ => return Err("expected a `target` line, a `kernel` line or `end`".into()),
    }
    Ok(())
}

fn version(words: &Words<'_>) -> Result<u32, String> {
    match words.first().and_then(|word| word.parse::<u32>().ok()) {
        Some(version @ 1..=LATEST_VERSION) if words.len() == 1 => Ok(version),
        Some(newer) if newer > LATEST_VERSION => Err(format!(
            "the baseline has format version {newer}, and this scratchlint reads up to {LATEST_VERSION}; upgrade scratchlint"
        )),
        _ => Err(format!("expected `{MAGIC} 1`")),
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
}

impl Section {
    fn read_target(&mut self, words: &Words<'_>) -> Result<(), String> {
        if !self.labelled.is_empty() {
            return Err("`target` lines must come before the `kernel` lines".into());
        }
        let [target, origin, cov, rest @ ..] = words else {
            return Err("expected `target GFX ORIGIN cov=N`".into());
        };
        let llvm = rest.first().and_then(|word| word.strip_prefix("llvm="));
        let build = Build {
            target: target.parse()?,
            origin: one_of(&ORIGINS, origin)?,
            cov: number(cov.strip_prefix("cov=").ok_or_else(|| format!("expected `cov=N`, not `{cov}`"))?)?,
            llvm: llvm.map(number).transpose()?,
        };
        let producers = rest.iter().skip(usize::from(llvm.is_some())).map(|word| word.to_string());
        self.snapshot.producers.entry(Arc::new(build)).or_default().extend(producers);
        Ok(())
    }

    fn read_kernel(&mut self, words: &Words<'_>, line: usize) -> Result<(), String> {
        if self.labelled.is_empty() {
            self.label_builds()?;
        }
        let (name, groups) = words.split_first().ok_or("expected a kernel's name")?;
        let name: Arc<str> = name.as_ref().into();
        if let Entry::Occupied(first) = self.line_of_kernel.entry(name.clone()) {
            return Err(format!("this kernel is already on line {}; keep one of the two", first.get()));
        }
        self.line_of_kernel.insert(name.clone(), line);
        for group in groups.split(|word| word == ";") {
            let (targets, figures) = group.split_first().ok_or("expected targets and their figures")?;
            let (values, copies) = read_figures(figures)?;
            for build in self.builds_named(targets)? {
                self.room = (self.room.checked_sub(copies)).ok_or_else(|| {
                    format!("a baseline of this size may hold at most about {FREE_KERNELS} kernels")
                })?;
                let record = Record { name: name.clone(), build, values, place: None };
                self.snapshot.records.extend(std::iter::repeat_n(record, copies));
            }
        }
        Ok(())
    }

    fn label_builds(&mut self) -> Result<(), String> {
        let builds: Vec<&Build> = self.snapshot.producers.keys().map(|build| &**build).collect();
        if builds.is_empty() {
            return Err("no `target` line comes before the first kernel".into());
        }
        for (label, build) in labels(&builds).into_iter().zip(self.snapshot.producers.keys()) {
            self.labelled.extend([(label, build.clone()), (long_label(build), build.clone())]);
        }
        Ok(())
    }

    fn builds_named(&self, labels: &str) -> Result<Vec<Arc<Build>>, String> {
        if labels == ALL {
            return Ok(self.snapshot.producers.keys().cloned().collect());
        }
        let build = |label: &str| {
            let found = self.labelled.get(label).cloned();
            found.ok_or_else(|| format!("`{label}` does not name exactly one of the `target` lines"))
        };
        labels.split(',').map(build).collect()
    }
}

/// The figures of a group, and how many copies of the kernel have them.
fn read_figures(words: &Words<'_>) -> Result<(Values, usize), String> {
    let mut pairs = words.iter().map(|word| word.split_once('=').unwrap_or((word, "")));
    let (Some(("scratch", scratch)), Some(("dynamic-stack", stack))) = (pairs.next(), pairs.next()) else {
        return Err("expected `scratch=N dynamic-stack=…` after the targets".into());
    };
    let estimate = scratch.strip_prefix(ABOUT);
    let mut values =
        Values::new(number(estimate.unwrap_or(scratch))?, estimate.is_some(), one_of(&STACKS, stack)?);
    let mut copies = None;
    for (key, amount) in pairs {
        if key == "copies" && copies.is_none() {
            copies = Some(number::<std::num::NonZeroUsize>(amount)?.get());
            continue;
        }
        if key == "range" && values.wide_range.is_none() {
            let (least, most) = amount.split_once("..").ok_or("expected `range=LEAST..MOST`")?;
            let most = Some(most).filter(|most| !most.is_empty()).map(number).transpose()?;
            values.wide_range = Some(SizeRange { least: number(least)?, most });
            continue;
        }
        match key.parse()? {
            Metric::Scratch | Metric::DynamicStack => return Err(format!("`{key}` is given twice")),
            metric if values.get(metric).is_some() => return Err(format!("`{key}` is given twice")),
            metric => values.set(metric, Some(number(amount)?)),
        }
    }
    Ok((values, copies.unwrap_or(1)))
}

fn number<T: FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("`{text}` is not a whole number in range"))
}

fn one_of<T: Copy>(table: &[(&str, T)], word: &str) -> Result<T, String> {
    table.iter().find(|(known, _)| *known == word).map(|&(_, value)| value).ok_or_else(|| {
        let known: Vec<&str> = table.iter().map(|&(known, _)| known).collect();
        format!("`{word}` is not one of {}", known.join(", "))
    })
}

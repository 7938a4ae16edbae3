//! Advice for Triton's kernels, whose variants only Triton can compile.
//!
//! Python calls this in rounds. Each answer ranks the variants so far and names those to compile next, until there are none.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Serialize, Serializer};

use super::rank::Rank;
use super::trial::{Trial, unbeaten};
use super::{Advice, AdviseOptions, KernelAdvice, choice, left_out, peak, rank, untried};
use crate::analysis::explain::edit::Edit;
use crate::analysis::{self, Detail, Inputs, Kernel, Options, Unit};
use crate::commands::{Outcome, Purpose, Setup};
use crate::containers::{Buffer, Configuration};
use crate::support::note::Note;
use crate::support::problem::Problem;
use crate::target::{Language, MAX_BLOCK_SIZE};

const MOST_COMPILES: usize = 12;

/// Triton's options by name, where they differ from the kernel's own.
type Changes = BTreeMap<String, u32>;

pub struct Tried<'a> {
    pub variants: Vec<Variant<'a>>,
    /// Since the first round.
    pub elapsed: Duration,
}

pub struct Variant<'a> {
    /// The position of its kernel among the inputs.
    pub kernel: usize,
    pub changes: Changes,
    /// The code object and its metadata, or else Triton's error.
    pub compiled: Result<(&'a [u8], &'a str), &'a str>,
}

/// The advice so far. Its JSON also has `next`.
pub struct Round {
    pub advice: Advice,
    /// What to compile, each with the position of its kernel.
    next: Vec<(usize, Changes)>,
}

pub fn run(
    setup: &Setup,
    kernels: &Inputs<'_>,
    tried: &Tried<'_>,
    asked: &AdviseOptions,
) -> Result<Round, Problem> {
    let options = Options { pressure: true, ..setup.options(kernels, Detail::Program)? };
    let report = setup.analyze(kernels, &options, Purpose::Advise);
    let has_time = tried.elapsed < asked.time_limit();
    let mut all_advice = Vec::new();
    let mut next = Vec::new();
    for unit in &report.units {
        let position =
            kernels.buffers.iter().position(|buffer| buffer.name == unit.source).unwrap_or_default();
        let Some(kernel) = unit.kernels.first() else {
            all_advice.push(Vec::new());
            continue;
        };
        let variants = Vec::from_iter(tried.variants.iter().filter(|variant| variant.kernel == position));
        let mut notes = Vec::new();
        let mut trials = Vec::new();
        for variant in &variants {
            let edits = edits(&variant.changes);
            match read(setup, variant, &edits, &options) {
                Ok(trial) => trials.push(trial),
                Err(problem) => notes.push(left_out(&edits, Language::Triton, &problem.message)),
            }
        }

        let mut wanted = worth_trying(unit, kernel, &trials);
        wanted.retain(|changes| variants.iter().all(|variant| variant.changes != *changes));
        let room = if has_time { MOST_COMPILES.saturating_sub(variants.len()) } else { 0 };
        if room == 0 && !wanted.is_empty() {
            notes.push(untried(wanted.len(), has_time));
        }
        next.extend(wanted.into_iter().take(room).map(|changes| (position, changes)));

        let before = Rank::of(unit, kernel);
        let best = unbeaten(trials, &before).into_iter();
        all_advice.push(vec![KernelAdvice {
            kernel: 0,
            language: Language::Triton,
            choices: best.map(|trial| choice(trial, unit, kernel, Language::Triton)).collect(),
            peak: peak(unit, kernel, &options),
            compiles: variants.len(),
            failure: None,
            notes,
        }]);
    }
    Ok(Round { advice: Advice { report, options, advice: all_advice }, next })
}

fn edits(changes: &Changes) -> Vec<Edit> {
    let edit = |(name, &value): (&String, &u32)| match name.as_str() {
        "num_warps" => Edit::NumWarps(value),
        "num_stages" => Edit::NumStages(value),
        _ => Edit::WavesPerEu { waves: value, block: 0 },
    };
    changes.iter().map(edit).collect()
}

fn read(setup: &Setup, variant: &Variant<'_>, edits: &[Edit], options: &Options) -> Result<Trial, Problem> {
    let (code, metadata) = variant.compiled.map_err(Problem::tool)?;
    let buffer = Buffer { triton_metadata: Some(metadata.into()), ..Buffer::new("variant", code) };
    let inputs = Inputs { buffers: vec![buffer], ..Inputs::default() };
    let options = Options { pressure: false, detail: Detail::Figures, ..options.clone() };
    let mut report = analysis::analyze(&inputs, &options, &setup.tools);
    match report.units.pop().filter(|unit| !unit.kernels.is_empty()) {
        Some(unit) => Ok(Trial::new(edits.to_vec(), unit, 0)),
        None => Err(report.problems.pop().unwrap_or_else(|| Problem::tool("it has no kernel"))),
    }
}

/// Builds on the variant that is nearest to launching without scratch, until one gets there.
fn worth_trying(unit: &Unit, kernel: &Kernel, trials: &[Trial]) -> Vec<Changes> {
    let distance =
        |(unit, kernel): &(&Unit, &Kernel)| (Rank::of(unit, kernel).troubles(), kernel.lds_bytes());
    if Rank::of(unit, kernel).is_clear() {
        let waves = rank::waves_within_reach(unit, kernel);
        return Vec::from_iter(waves.map(|waves| Changes::from([("waves_per_eu".into(), waves)])));
    }
    let (best_unit, best) = std::iter::once((unit, kernel))
        .chain(trials.iter().map(Trial::state))
        .min_by_key(distance)
        .unwrap_or((unit, kernel));
    let (Some(own), Some(now)) = (kernel.configuration, best.configuration) else { return Vec::new() };
    if Rank::of(best_unit, best).is_clear() {
        return Vec::new();
    }
    let mut others = neighbours(now, best.reported.wave_size);
    // Gluon's source states its layouts, and pipelines its own loops.
    if unit.triton.as_ref().is_some_and(|triton| triton.has_fixed_layouts) {
        others.retain(|other| other.waves_per_eu != now.waves_per_eu);
    }
    let mut wanted = Vec::from_iter(others.into_iter().map(|other| differences(own, other)));
    wanted.dedup();
    wanted.retain(|changes| !changes.is_empty());
    wanted
}

/// The configurations that differ in one option, and leave each lane more registers or the block more LDS.
fn neighbours(now: Configuration, wave_size: u32) -> Vec<Configuration> {
    let mut found = Vec::new();
    if let Some(waves @ 1..) = now.waves_per_eu {
        found.extend([0, waves - 1].map(|fewer| Configuration { waves_per_eu: Some(fewer), ..now }));
    }
    if let Some(stages @ 2..) = now.num_stages {
        found.extend([stages - 1, 1].map(|fewer| Configuration { num_stages: Some(fewer), ..now }));
    }
    // More warps share a tile among more lanes. Fewer give each lane more registers.
    let warps = now.num_warps.unwrap_or(0);
    for count in [warps.saturating_mul(2), warps / 2] {
        if (1..=MAX_BLOCK_SIZE).contains(&count.saturating_mul(wave_size)) {
            found.push(Configuration { num_warps: Some(count), ..now });
        }
    }
    found
}

fn differences(own: Configuration, other: Configuration) -> Changes {
    let options = [
        ("num_warps", own.num_warps, other.num_warps),
        ("num_stages", own.num_stages, other.num_stages),
        // Triton's 0 sets no limit, and is recorded as none.
        ("waves_per_eu", own.waves_per_eu.or(Some(0)), other.waves_per_eu.or(Some(0))),
    ];
    let changed = options.into_iter().filter(|(_, before, after)| before != after);
    changed.filter_map(|(name, _, after)| Some((name.to_owned(), after?))).collect()
}

impl Outcome for Round {
    fn problems(&self) -> &[Problem] {
        &self.advice.report.problems
    }

    fn notes(&self) -> Vec<Note> {
        self.advice.report.all_notes()
    }
}

impl Serialize for Round {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Document<'a> {
            #[serde(flatten)]
            advice: &'a Advice,
            next: &'a [(usize, Changes)],
        }
        Document { advice: &self.advice, next: &self.next }.serialize(output)
    }
}

//! The options of `lint`: which lints run, and at what level.

use std::collections::BTreeSet;

use merge::Merge;
use serde::Deserialize;

use super::levels::{GivenLevels, Levels, RuleName, Setting};
use super::{Level, RULES, Rule};
use crate::analysis::{Metric, Options, Report, idle};
use crate::names::NameGlob;
use crate::support::note::{Note, NoteKind};
use crate::support::problem::Problem;

/// The options of `lint`, and the `[lint]` section of the settings file, over which they win.
#[derive(Debug, Clone, Default, clap::Args, Deserialize, Merge)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[merge(strategy = merge::bool::overwrite_false)]
pub struct LintOptions {
    /// Exit with status 1 on a warning too
    #[arg(long)]
    pub deny_warnings: bool,
    #[command(flatten)]
    #[serde(skip)]
    #[merge(skip)]
    given: GivenLevels,
    /// Show notes in full, however many there are
    #[arg(long)]
    #[serde(skip)]
    pub notes: bool,
    /// Show every finding, with notes and without folding repeats
    #[arg(long)]
    #[serde(skip)]
    pub all: bool,
    #[arg(skip)]
    #[merge(strategy = Extend::extend)]
    levels: Levels,
    #[arg(skip)]
    #[serde(rename = "override")]
    #[merge(strategy = merge::vec::prepend)]
    overrides: Vec<Override>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Override {
    kernel: NameGlob,
    levels: Levels,
}

impl LintOptions {
    /// Whether a warning fails too.
    #[must_use]
    pub fn deny_warnings(self, deny_warnings: bool) -> Self {
        Self { deny_warnings, ..self }
    }

    /// Sets a lint's level for all kernels, or with `None` turns it off.
    pub fn level(mut self, lint: &str, level: Option<Level>) -> Result<Self, Problem> {
        self.given.0.insert(lint.parse()?, Setting(level));
        Ok(self)
    }

    /// Notes on the settings that can have no effect on `report`.
    pub(super) fn idle(&self, report: &Report, options: &Options) -> Vec<Note> {
        const NEEDS_DEVICE: RuleName = RuleName("scratch-reallocation");
        let globs = self.overrides.iter().map(|entry| &entry.kernel);
        let unmatched =
            globs.filter(|glob| options.filter.is_empty() && !idle::matches_a_kernel(glob, report));
        let mut notes = Vec::from_iter(
            unmatched.map(|glob| format!("`{}` in [[lint.override]] matches no kernel here", glob.as_str())),
        );
        if options.launch.device.is_none()
            && self
                .given
                .0
                .get(&NEEDS_DEVICE)
                .or(self.levels.get(&NEEDS_DEVICE))
                .is_some_and(|setting| setting.0.is_some())
        {
            notes.push(format!("{} is checked only with --device", NEEDS_DEVICE.0));
        }
        notes.into_iter().map(|text| NoteKind::IdleSetting.note(text)).collect()
    }

    /// The lowest level that fails.
    pub(super) fn failing_level(&self) -> Level {
        if self.deny_warnings { Level::Warning } else { Level::Error }
    }

    /// The figures of a real compiler that some lint can fail on.
    pub(super) fn deciding_metrics(&self, options: &Options) -> BTreeSet<Metric> {
        let deciding = RULES.iter().filter(|rule| self.can_fail(rule)).filter_map(|rule| match rule.name {
            "register-spill" | "spill-in-loop" | "likely-spill" => Some(Metric::VgprSpills),
            "low-occupancy" => Some(Metric::Occupancy),
            "scratch-reallocation" if options.launch.device.is_some() => Some(Metric::Scratch),
            _ => None,
        });
        deciding.collect()
    }

    pub(crate) fn kernel_globs(&self) -> impl Iterator<Item = &NameGlob> {
        self.overrides.iter().map(|entry| &entry.kernel)
    }

    fn can_fail(&self, rule: &Rule) -> bool {
        let fails = |setting: Setting| setting.0 >= Some(self.failing_level());
        let overridden = self.overrides.iter().filter_map(|entry| set_in(&entry.levels, rule));
        let general = set_in(&self.levels, rule).unwrap_or(Setting(Some(rule.level)));
        match set_in(&self.given.0, rule) {
            Some(given) => fails(given),
            None => overridden.chain([general]).any(fails),
        }
    }

    /// A level that the user chose holds even for a finding that is in doubt.
    pub(super) fn level_of(&self, rule: &Rule, kernel: &str, is_in_doubt: bool) -> Option<Level> {
        let overridden = || {
            let naming_it = self.overrides.iter().filter(|entry| set_in(&entry.levels, rule).is_some());
            set_in(&naming_it.rev().find(|entry| entry.kernel.matches(kernel))?.levels, rule)
        };
        match set_in(&self.given.0, rule).or_else(overridden).or(set_in(&self.levels, rule)) {
            Some(setting) => setting.0,
            None if is_in_doubt => Some(rule.level.min(Level::Warning)),
            None => Some(rule.level),
        }
    }

    pub(super) fn is_off_everywhere(&self, rule: &Rule) -> bool {
        let is_overridden = self.overrides.iter().any(|entry| set_in(&entry.levels, rule).is_some());
        let in_file = if is_overridden { None } else { set_in(&self.levels, rule) };
        let setting = set_in(&self.given.0, rule).or(in_file);
        setting.is_some_and(|setting| setting.0.is_none())
    }
}

/// A lint's own name wins over its group's.
fn set_in(levels: &Levels, rule: &Rule) -> Option<Setting> {
    levels.get(&RuleName(rule.name)).or_else(|| levels.get(&RuleName(rule.group()?))).copied()
}

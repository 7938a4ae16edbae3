//! The `[lint]` section of the configuration: which lints run, and at what level.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::Deserialize;

use super::rule::PERFORMANCE;
use super::{Level, RULES, Rule};
use crate::analysis::{Options, Report, idle};
use crate::names::NameGlob;
use crate::support::note::{Note, NoteKind};
use crate::support::phrase::did_you_mean;
use crate::support::phrase::unknown;
use crate::support::serde_from_str::read_as_typed;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    pub deny_warnings: bool,
    levels: Levels,
    #[serde(rename = "override")]
    overrides: Vec<Override>,
    /// From the command line.
    #[serde(skip)]
    forced: Levels,
}

type Levels = BTreeMap<RuleName, Setting>;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Override {
    kernel: NameGlob,
    levels: Levels,
}

/// A level, or `None` for off.
#[derive(Debug, Clone, Copy)]
pub struct Setting(pub Option<Level>);

/// The name of a lint that exists, or of a group.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RuleName(pub &'static str);

impl Settings {
    /// Sets a level for all kernels, over whatever the file says.
    pub fn force(&mut self, rule: RuleName, setting: Setting) {
        self.forced.insert(rule, setting);
    }

    /// Notes on the settings that can have no effect on `report`.
    pub fn idle(&self, report: &Report, options: &Options) -> Vec<Note> {
        const NEEDS_DEVICE: RuleName = RuleName("scratch-reallocation");
        let globs = self.overrides.iter().map(|entry| &entry.kernel);
        let unmatched =
            globs.filter(|glob| options.filter.is_empty() && !idle::matches_a_kernel(glob, report));
        let mut notes = Vec::from_iter(
            unmatched.map(|glob| format!("`{}` in [[lint.override]] matches no kernel here", glob.as_str())),
        );
        if options.launch.device.is_none()
            && self
                .forced
                .get(&NEEDS_DEVICE)
                .or(self.levels.get(&NEEDS_DEVICE))
                .is_some_and(|setting| setting.0.is_some())
        {
            notes.push(format!("{} is checked only with --device", NEEDS_DEVICE.0));
        }
        notes.into_iter().map(|text| NoteKind::IdleSetting.note(text)).collect()
    }

    /// A level that the user chose holds even for a finding that is in doubt.
    pub(super) fn level(&self, rule: &Rule, kernel: &str, is_in_doubt: bool) -> Option<Level> {
        let mut overrides = self.overrides.iter().rev();
        let own = || {
            overrides.find_map(|entry| set_in(&entry.levels, rule).filter(|_| entry.kernel.matches(kernel)))
        };
        match set_in(&self.forced, rule).or_else(own).or(set_in(&self.levels, rule)) {
            Some(setting) => setting.0,
            None if is_in_doubt => Some(rule.level.min(Level::Warning)),
            None => Some(rule.level),
        }
    }

    pub(super) fn is_off_everywhere(&self, rule: &Rule) -> bool {
        let is_overridden = self.overrides.iter().any(|entry| set_in(&entry.levels, rule).is_some());
        let setting = set_in(&self.forced, rule).or(set_in(&self.levels, rule).filter(|_| !is_overridden));
        setting.is_some_and(|setting| setting.0.is_none())
    }
}

/// A lint's own name wins over its group's.
fn set_in(levels: &Levels, rule: &Rule) -> Option<Setting> {
    levels.get(&RuleName(rule.name)).or_else(|| levels.get(&RuleName(rule.group()?))).copied()
}

impl FromStr for RuleName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_lowercase().replace('_', "-");
        let known = || RULES.iter().map(|rule| rule.name).chain([PERFORMANCE]);
        known().find(|known| *known == name).map(Self).ok_or_else(|| {
            match did_you_mean(&name, known()).as_str() {
                "" => format!("unknown lint `{text}`; `scratchlint rules` lists them"),
                hint => format!("unknown lint `{text}`{hint}"),
            }
        })
    }
}

impl FromStr for Setting {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        Ok(Self(match word.to_lowercase().as_str() {
            "error" | "deny" => Some(Level::Error),
            "warning" | "warn" => Some(Level::Warning),
            "note" => Some(Level::Note),
            "off" | "allow" => None,
            _ => return Err(unknown("level", word, &["error", "warning", "note", "off"])),
        }))
    }
}

read_as_typed!(RuleName, Setting);

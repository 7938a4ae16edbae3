//! The names of lints and of levels, as people type them.

use std::collections::BTreeMap;
use std::str::FromStr;

use clap::{Arg, ArgAction, ArgMatches, Command};

use super::rule::PERFORMANCE;
use super::{Level, RULES};
use crate::support::phrase::{did_you_mean, unknown};
use crate::support::problem::Problem;
use crate::support::serde_from_str::read_as_typed;

pub type Levels = BTreeMap<RuleName, Setting>;

/// A level, or `None` for off.
#[derive(Debug, Clone, Copy)]
pub struct Setting(pub Option<Level>);

/// The name of a lint that exists, or of a group.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RuleName(pub &'static str);

/// The levels that `--allow`, `--warn` and `--deny` give. Of two for one lint, the later wins.
#[derive(Debug, Clone, Default)]
pub struct GivenLevels(pub Levels);

const LEVEL_OPTIONS: [(&str, char, Option<Level>, &str); 3] = [
    ("allow", 'A', None, "Turn a lint off (repeatable); `scratchlint rules` lists them"),
    (
        "warn",
        'W',
        Some(Level::Warning),
        "Make a lint a warning (repeatable); `performance` names all that are about speed",
    ),
    ("deny", 'D', Some(Level::Error), "Make a lint an error (repeatable)"),
];

// By hand, since three derived lists would lose the order among them.
impl clap::Args for GivenLevels {
    fn augment_args(command: Command) -> Command {
        command.args(LEVEL_OPTIONS.map(|(name, letter, _, help)| {
            let option = Arg::new(name).long(name).short(letter).help(help).value_name("LINT");
            option.action(ArgAction::Append).value_delimiter(',').value_parser(RuleName::from_str)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for GivenLevels {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut by_position = BTreeMap::new();
        for (name, _, level, _) in LEVEL_OPTIONS {
            let positions = matches.indices_of(name).into_iter().flatten();
            let rules = matches.get_many::<RuleName>(name).into_iter().flatten();
            by_position.extend(positions.zip(rules.map(|&rule| (rule, Setting(level)))));
        }
        Ok(Self(by_position.into_values().collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.extend(Self::from_arg_matches(matches)?.0);
        Ok(())
    }
}

impl FromStr for RuleName {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let name = text.trim().to_lowercase().replace('_', "-");
        let known = || RULES.iter().map(|rule| rule.name).chain([PERFORMANCE]);
        known().find(|known| *known == name).map(Self).ok_or_else(|| {
            Problem::setting(match did_you_mean(&name, known()).as_str() {
                "" => format!("unknown lint `{text}`; `scratchlint rules` lists them"),
                hint => format!("unknown lint `{text}`{hint}"),
            })
        })
    }
}

impl FromStr for Setting {
    type Err = Problem;

    fn from_str(word: &str) -> Result<Self, Problem> {
        Ok(Self(match word.to_lowercase().as_str() {
            "error" | "deny" => Some(Level::Error),
            "warning" | "warn" => Some(Level::Warning),
            "note" => Some(Level::Note),
            "off" | "allow" => None,
            _ => return Err(Problem::setting(unknown("level", word, &["error", "warning", "note", "off"]))),
        }))
    }
}

read_as_typed!(RuleName, Setting);

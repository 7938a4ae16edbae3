//! `scratchlint.toml`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_aux::serde_introspection::serde_introspect;

use super::IrSettings;
use crate::analysis::Budget;
use crate::commands::gate;
use crate::commands::lint;
use crate::launch;
use crate::needed;
use crate::support::phrase::did_you_mean;
use crate::support::problem::{Problem, ProblemKind};

const FILE_NAME: &str = "scratchlint.toml";
const LARGEST_FILE: u64 = 16 << 20;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub ir: IrSettings,
    pub launch: launch::Settings,
    pub facts: needed::Facts,
    pub lint: lint::Settings,
    pub gate: gate::Settings,
    pub budget: Vec<Budget>,
}

impl Config {
    /// Reads `path`, or else the nearest `scratchlint.toml` in or above the current folder.
    pub fn load(path: Option<&Path>) -> Result<Self, Problem> {
        let Some(path) = path.map(Path::to_owned).or_else(nearest) else { return Ok(Self::default()) };
        let refuse = |cause: &str| ProblemKind::Setting.at(path.display(), cause);
        let mut bytes = Vec::new();
        let read = File::open(&path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
        if read.map_err(|error| refuse(&format!("cannot read it: {error}")))? as u64 > LARGEST_FILE {
            return Err(refuse("it is over 16 MiB, too large to be a settings file"));
        }
        let text = String::from_utf8(bytes).map_err(|_| refuse("it is not UTF-8 text; save it as UTF-8"))?;
        let config: Self = toml::from_str(&text).map_err(|error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            ProblemKind::Setting
                .at(format!("{}:{line}", path.display()), explain(error.message()) + &odd_space(&text, line))
        })?;
        Ok(config)
    }
}

fn nearest() -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let found = here.ancestors().map(|folder| folder.join(FILE_NAME)).find(|path| path.exists())?;
    Some(found.strip_prefix(&here).map_or_else(|_| found.clone(), Path::to_owned))
}

/// Adds a suggestion to serde's "unknown field `x`, expected one of `a`, `b`".
fn explain(message: &str) -> String {
    let names = quoted(message);
    let (true, Some((typed, known))) = (message.starts_with("unknown field"), names.split_first()) else {
        return message.to_owned();
    };
    let hint = match section_of(typed).filter(|section| known.contains(section)) {
        Some(section) => format!("; it belongs under [{section}]"),
        None if typed.parse::<lint::RuleName>().is_ok() => "; it belongs under [lint.levels]".into(),
        None => did_you_mean(typed, known.iter().copied()),
    };
    format!("unknown setting `{typed}`: expected one of {}{hint}", known.join(", "))
}

/// Text pasted from a web page can hold spaces that TOML does not take for spaces.
fn odd_space(text: &str, line: usize) -> String {
    let is_odd = |c: &char| (c.is_whitespace() && !c.is_ascii()) || *c == '\u{200b}';
    let found = text.lines().nth(line - 1).and_then(|line| line.chars().find(is_odd));
    let hint = |c| format!("; the line holds U+{:04X}, which is not a plain space", u32::from(c));
    found.map(hint).unwrap_or_default()
}

/// The section that has this setting, for one that was written above all sections.
fn section_of(setting: &str) -> Option<&'static str> {
    let sections = [
        ("ir", serde_introspect::<IrSettings>()),
        ("launch", serde_introspect::<launch::Settings>()),
        ("lint", serde_introspect::<lint::Settings>()),
        ("gate", serde_introspect::<gate::Settings>()),
        ("facts", serde_introspect::<needed::Facts>()),
    ];
    let name = setting.replace('_', "-");
    sections.into_iter().find(|(_, settings)| settings.contains(&name.as_str())).map(|(section, _)| section)
}

fn quoted(message: &str) -> Vec<&str> {
    message.split('`').skip(1).step_by(2).collect()
}

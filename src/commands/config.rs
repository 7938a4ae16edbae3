//! `scratchlint.toml`.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::IrSettings;
use super::gate::GateOptions;
use super::lint::LintOptions;
use crate::analysis::{Budget, Inputs};
use crate::compilers::sources;
use crate::launch;
use crate::needed::Facts;
use crate::support::problem::{Problem, ProblemKind};

const FILE_NAME: &str = "scratchlint.toml";
const LARGEST_FILE: u64 = 16 << 20;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub ir: IrSettings,
    pub launch: launch::Settings,
    pub facts: Facts,
    pub lint: LintOptions,
    pub gate: GateOptions,
    pub budget: Vec<Budget>,
    /// Where it was read from.
    #[serde(skip)]
    pub file: Option<PathBuf>,
}

impl Config {
    pub fn load(path: &Path) -> Result<Self, Problem> {
        tracing::info!("reading settings from {path:?}");
        let text = read_text(path).map_err(|problem| problem.at(path.display()))?;
        let config: Self = toml::from_str(&text).map_err(|error: toml::de::Error| {
            let (before, after) =
                error.span().and_then(|span| text.split_at_checked(span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            // Escaped, so that a pasted space which is not a plain one can be seen.
            let rest = String::from_iter(after.chars().take_while(|c| !"\r\n".contains(*c)).take(40));
            ProblemKind::Setting
                .at(format!("{}:{line}", path.display()), format!("{}, at {rest:?}", error.message()))
        })?;
        Ok(Self { file: Some(path.to_owned()), ..config })
    }

    /// The nearest file in or above the current folder, or else the one that the sources among `inputs` have.
    pub fn nearest(inputs: &Inputs<'_>) -> Result<Self, Problem> {
        let here = std::env::current_dir().unwrap_or_default();
        let file = match nearest_to(&here) {
            Some(file) => Some(file),
            None => beside_sources(inputs)?,
        };
        let Some(file) = file else {
            tracing::info!("no {FILE_NAME} was found");
            return Ok(Self::default());
        };
        Self::load(file.strip_prefix(&here).unwrap_or(&file))
    }
}

fn read_text(path: &Path) -> Result<String, Problem> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
        .map_err(|error| Problem::setting(format!("cannot read it: {error}")))?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(Problem::setting("it is over 16 MiB, too large to be a settings file"));
    }
    String::from_utf8(bytes).map_err(|_| Problem::setting("it is not UTF-8 text; save it as UTF-8"))
}

/// A file above the repository's root belongs to something else.
fn nearest_to(start: &Path) -> Option<PathBuf> {
    for folder in start.ancestors() {
        let file = folder.join(FILE_NAME);
        if file.exists() {
            return Some(file);
        }
        if folder.join(".git").exists() {
            break;
        }
    }
    None
}

/// Of several, the one whose folder holds the others: those belong to bundled projects.
fn beside_sources(inputs: &Inputs<'_>) -> Result<Option<PathBuf>, Problem> {
    let sources = match &inputs.build {
        Some(build) if inputs.paths.is_empty() => sources::files_of(build),
        Some(_) => inputs.paths.clone(),
        None => inputs.paths.iter().filter(|path| sources::is_source(path)).cloned().collect(),
    };
    let folders = sources.iter().filter_map(|source| Some(source.canonicalize().ok()?.parent()?.to_owned()));
    let files =
        BTreeSet::from_iter(BTreeSet::from_iter(folders).iter().filter_map(|folder| nearest_to(folder)));
    let Some(outermost) = files.iter().min_by_key(|file| file.components().count()) else { return Ok(None) };
    let project = outermost.parent().unwrap_or(outermost);
    match files.iter().find(|file| !file.starts_with(project)) {
        None => Ok(Some(outermost.clone())),
        Some(other) => Err(Problem::setting(format!(
            "the sources have two settings files, {} and {}; choose one with --config",
            outermost.display(),
            other.display()
        ))),
    }
}

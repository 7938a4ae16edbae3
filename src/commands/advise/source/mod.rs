//! Edits as the user would make them: a patch of their source, and arguments for their compiler.

mod file;
mod functions;
mod launches;
mod loops;
mod macros;
mod patch;
mod settings;
mod stages;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use file::SourceFile;
pub use functions::Definition;
pub use loops::Loop;
pub use macros::Macros;
pub use patch::Patch;
pub use stages::stage_ends;

use super::cache::Cache;
use crate::analysis::explain::edit::Edit;
use crate::analysis::{Kernel, Unit};
use crate::compilers::sources::Command;
use crate::compilers::toolchain::Tools;
use crate::names::{Framework, bare_name, without_suffix};
use crate::program::Location;
use crate::support::project;
use crate::target::{Language, MAX_BLOCK_SIZE};

/// How a build differs from the user's.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Variation {
    pub patch: Patch,
    pub arguments: Vec<String>,
}

/// One edit in the text.
#[derive(Default)]
struct Written {
    patch: Patch,
    remarks: Vec<String>,
}

/// The files that one module was compiled from.
pub struct Source<'a> {
    unit: &'a Unit,
    command: &'a Command,
    tools: &'a Tools,
    /// Only files within these or beside a compiled source are edited, and so shown.
    roots: Vec<PathBuf>,
    files: Cache<PathBuf, Option<Arc<SourceFile>>>,
    macros: OnceLock<Macros>,
}

impl<'a> Source<'a> {
    pub fn new(unit: &'a Unit, command: &'a Command, named: &[PathBuf], tools: &'a Tools) -> Self {
        let mut roots = Vec::from_iter(named.iter().filter_map(|root| root.canonicalize().ok()));
        roots.extend(project::root());
        roots.extend(command.sources());
        Self { unit, command, tools, roots, files: Cache::default(), macros: OnceLock::new() }
    }

    pub fn macros(&self) -> &Macros {
        self.macros.get_or_init(|| Macros::parse(&self.command.macros(self.tools).unwrap_or_default()))
    }

    /// `None` for a file that is not the user's.
    pub fn file(&self, place: &Location) -> Option<Arc<SourceFile>> {
        let path = Path::new(&*place.directory).join(&*place.file).canonicalize().ok()?;
        let read = || {
            let is_beside = |source: &PathBuf| source.parent() == path.parent() && project::is_source(&path);
            let is_users =
                project::may_show(&path, &self.roots) || self.command.sources().iter().any(is_beside);
            if !is_users || !path.is_file() {
                return None;
            }
            Some(Arc::new(SourceFile::new(path.clone(), &fs::read_to_string(&path).ok()?, place.clone())))
        };
        self.files.get_or_make(&path, read)
    }

    /// The largest block that the kernel's own file and the `sources` launch it with, if all are constants.
    pub fn launched_block(&self, kernel: &Kernel, sources: impl Iterator<Item = PathBuf>) -> Option<u32> {
        let place = place_of(self.unit, &kernel.name)?;
        let name = name_in_source(&kernel.name);
        let mut files = Vec::from_iter(self.file(place));
        for path in BTreeSet::from_iter(sources) {
            let text = String::from_utf8_lossy(&fs::read(&path).ok()?).into_owned();
            if text.contains(&*name) {
                files.push(SourceFile::new(path, &text, place.clone()).into());
            }
        }
        let sizes = files.iter().flat_map(|file| launches::block_sizes(file, &name, self.macros()));
        let largest = sizes.collect::<Option<Vec<u32>>>()?.into_iter().max()?;
        (1..=MAX_BLOCK_SIZE).contains(&largest).then_some(largest)
    }

    /// With what the user should know of it. `None` if an edit has no place in the text, as where a macro writes a kernel.
    pub fn variation(&self, kernel: &Kernel, edits: &[Edit]) -> Option<(Variation, Vec<String>)> {
        let mut variation = Variation::default();
        let mut remarks = Vec::new();
        for edit in edits {
            let arguments = edit.arguments();
            if arguments.is_empty() {
                let written = self.written(kernel, edit)?;
                let places = variation.patch.places() + written.patch.places();
                if !variation.patch.join(&written.patch) {
                    return None;
                }
                // Nested loops without braces end together, and would share one closing brace.
                if matches!(edit, Edit::Barrier { .. }) && variation.patch.places() < places {
                    return None;
                }
                remarks.extend(written.remarks);
            }
            variation.arguments.extend(arguments);
        }
        Some((variation, remarks))
    }

    fn written(&self, kernel: &Kernel, edit: &Edit) -> Option<Written> {
        let language = self.unit.language_of(kernel);
        if language == Language::Fortran {
            return None;
        }
        let macros = self.macros();
        let patch = match edit {
            Edit::Inline(symbols) => {
                let mut patch = Patch::default();
                for symbol in symbols {
                    let place = place_of(self.unit, symbol)?;
                    let file = self.file(place)?;
                    patch.join(
                        &Definition::named(&file, &name_in_source(symbol), place)?.force_inlining(macros),
                    );
                }
                patch
            }
            Edit::NoInline { name, place } => {
                Definition::named(&*self.file(place)?, name, place)?.forbid_inlining(macros)
            }
            Edit::Unroll { factor, place } => {
                let file = self.file(place)?;
                Loop::at(&file, file.token_at(place)?, macros)?.unrolled_by(*factor)
            }
            Edit::Barrier { place } => {
                let file = self.file(place)?;
                Loop::at(&file, file.token_at(place)?, macros)?.staged()
            }
            Edit::Fences(places) => {
                let mut patch = Patch::default();
                for place in places {
                    let file = self.file(place)?;
                    patch.join(&stages::fenced(&file, file.token_at(place)?)?);
                }
                patch
            }
            // The kernel is the framework's, and the user sets its bound in a policy.
            _ if Framework::of(&kernel.name).is_some() => return None,
            _ => {
                let place = place_of(self.unit, &kernel.name)?;
                let file = self.file(place)?;
                if language == Language::OpenMp {
                    return settings::in_directive(&file, place, edit);
                }
                let definition = Definition::named(&file, &name_in_source(&kernel.name), place)?;
                return settings::in_definition(&definition, edit, macros);
            }
        };
        Some(Written { patch, remarks: Vec::new() })
    }
}

pub fn place_of<'a>(unit: &'a Unit, symbol: &str) -> Option<&'a Location> {
    unit.as_written()?.functions.iter().find(|function| function.name == symbol)?.location.as_ref()
}

fn name_in_source(symbol: &str) -> String {
    bare_name(without_suffix(symbol))
}

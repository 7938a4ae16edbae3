//! What the library is given to read.

use std::path::{Path, PathBuf};

use crate::analysis::Inputs;
use crate::containers::Buffer;

/// Files, folders, bytes in memory, or the sources of a build.
///
/// ```
/// let object = [0_u8; 4];
/// let input = scratchlint::Input::paths(["build/kernels"]).and_bytes("jit", &object);
/// ```
#[derive(Debug, Clone, Default)]
pub struct Input<'a>(Inputs<'a>);

impl<'a> Input<'a> {
    /// All device code in these files and folders.
    pub fn paths(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let paths = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        Self(Inputs { paths, ..Inputs::default() })
    }

    /// What would be in one file, such as IR, a code object or a bundle. `name` stands for it in results.
    pub fn bytes(name: impl Into<String>, bytes: &'a [u8]) -> Self {
        Self::default().and_bytes(name, bytes)
    }

    /// Source files, compiled by their lines in the `compile_commands.json` of `build`. With none, all its device sources.
    ///
    /// This runs the compilers that the build names.
    pub fn sources(build: impl Into<PathBuf>, sources: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self(Inputs { build: Some(build.into()), ..Self::paths(sources).0 })
    }

    /// Adds what would be in one more file.
    #[must_use]
    pub fn and_bytes(mut self, name: impl Into<String>, bytes: &'a [u8]) -> Self {
        self.0.buffers.push(Buffer::new(name, bytes));
        self
    }

    /// Adds a stage of a Triton kernel, such as its `hsaco`. Its LDS and block size are in `metadata`, which is JSON.
    #[must_use]
    pub fn and_triton_kernel(
        mut self,
        name: impl Into<String>,
        stage: &'a [u8],
        metadata: impl Into<String>,
    ) -> Self {
        self.0.buffers.push(Buffer { triton_metadata: Some(metadata.into()), ..Buffer::new(name, stage) });
        self
    }

    pub(super) fn to_inputs(&self, shows_progress: bool) -> Inputs<'a> {
        Inputs { shows_progress, ..self.0.clone() }
    }
}

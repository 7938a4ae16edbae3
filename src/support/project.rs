//! Which files belong to the user's project. An input can name any path, and only these are ever shown.

use std::path::{Path, PathBuf};

/// In a hidden folder, such as `.venv`, only these are shown. The rest may be credentials, as `.git/config` and `.env` are.
const SOURCE_ENDINGS: [&str; 16] =
    ["c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hip", "cu", "cuh", "cl", "inc", "py", "rs", "jl", "f90"];

/// The repository, or else the current folder. It has no links in its path.
pub fn root() -> Option<PathBuf> {
    let here = Path::new(".").canonicalize().ok()?;
    let root = here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here);
    // Containers often start in `/`, which is nobody's project.
    root.parent().and(Some(root.to_owned()))
}

/// No path may have links in it.
pub fn may_show<'a>(path: &Path, roots: impl IntoIterator<Item = &'a PathBuf>) -> bool {
    let mut within = roots.into_iter().filter_map(|root| path.strip_prefix(root).ok());
    within.any(|rest| is_source(path) || !rest.iter().any(|part| part.as_encoded_bytes().starts_with(b".")))
}

pub fn is_source(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    SOURCE_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known))
}

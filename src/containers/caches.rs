//! Where Triton keeps compiled kernels, and where PyTorch's Inductor has it keep those of `torch.compile`.

use std::env;
use std::path::{Path, PathBuf};

use crate::support::note::{Note, NoteKind};

/// In the order in which Python's `getpass.getuser` tries them.
const USER_VARIABLES: [&str; 4] = ["LOGNAME", "USER", "LNAME", "USERNAME"];
/// In the order in which Python's `tempfile.gettempdir` tries them.
const TEMPORARY_VARIABLES: [&str; 3] = ["TMPDIR", "TEMP", "TMP"];

/// Those of Triton's cache and of Inductor's that exist.
pub fn triton_caches() -> Vec<PathBuf> {
    let inductors = inductors_cache();
    // Inductor sets TRITON_CACHE_DIR to a folder within its own as it compiles.
    let tritons = named("TRITON_CACHE_DIR").or_else(default_cache).filter(|own| !own.starts_with(&inductors));
    tritons.into_iter().chain([inductors]).filter(|folder| folder.is_dir()).collect()
}

/// For one who gives Triton's usual cache alone. With TRITON_CACHE_DIR, Inductor's kernels go to that folder too.
pub fn inductors_left_out(paths: &[PathBuf]) -> Option<Note> {
    let usual = default_cache()?.canonicalize().ok()?;
    let inductors = inductors_cache();
    inductors.read_dir().ok()?.next()?.ok()?;
    let real = inductors.canonicalize().ok()?;
    let given = Vec::from_iter(paths.iter().filter_map(|path| path.canonicalize().ok()));
    let is_read = |folder: &Path| given.iter().any(|path| folder.starts_with(path));
    if !is_read(&usual) || is_read(&real) {
        return None;
    }
    Some(NoteKind::PassedOver.note(format!(
        "the kernels of `torch.compile` are not in Triton's cache; to check them too, give {}",
        inductors.display()
    )))
}

fn default_cache() -> Option<PathBuf> {
    Some(named("TRITON_HOME").or_else(env::home_dir)?.join(".triton/cache"))
}

fn inductors_cache() -> PathBuf {
    let root = named("TORCHINDUCTOR_CACHE_DIR").unwrap_or_else(|| {
        let temporary = TEMPORARY_VARIABLES.into_iter().filter_map(named).find(|folder| folder.is_dir());
        let user = user().replace(['\\', '/', ':', '*', '?', '"', '<', '>', '|'], "_");
        temporary.unwrap_or_else(|| "/tmp".into()).join(format!("torchinductor_{user}"))
    });
    root.join("triton")
}

/// Containers often set none of the variables, and some run under a number that has no name.
fn user() -> String {
    let stated = USER_VARIABLES.iter().filter_map(|name| env::var(name).ok()).find(|user| !user.is_empty());
    let number = rustix::process::getuid().as_raw().to_string();
    stated.or_else(|| account_name(&number)).unwrap_or_else(|| format!("uid_{number}"))
}

fn account_name(number: &str) -> Option<String> {
    let accounts = std::fs::read_to_string("/etc/passwd").ok()?;
    let account = accounts.lines().find(|line| line.split(':').nth(2) == Some(number))?;
    account.split(':').next().map(str::to_owned)
}

/// An empty variable names nothing.
fn named(variable: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(variable)?).ok()
}

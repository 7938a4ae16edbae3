//! Finds device code in files, folders, host binaries, archives and bundles.
//!
//! [`identify`] tells what some bytes are. Each container's module lists the [`piece`]s that it holds, without
//! opening them, and [`walk`] opens them in parallel until it reaches code.

mod archive;
mod bundle;
mod caches;
mod compression;
mod embedded;
mod file;
mod folder;
mod form;
mod host;
mod host_bitcode;
mod identify;
mod kpack;
mod limits;
mod names;
mod offload;
mod passed;
mod piece;
mod progress;
mod scan;
mod signature;
mod sqlite;
mod stages;
mod text;
mod traces;
mod triton;
mod unpack;
mod verdict;
mod walk;

use std::path::PathBuf;

pub use caches::{inductors_left_out, triton_caches};
pub use file::{Contents, is_stream};
pub use passed::{PassedOver, Skip};
pub use progress::{Progress, with_progress};
pub use scan::{Buffer, Content, Item, Scan, settle_kpack_users};
pub use traces::TraceForm;
pub use triton::{Configuration, TritonLaunch};

use crate::support::problem::Problem;

/// Calls `visit`, on any thread, for each piece of device code under `paths`. `-` is standard input.
///
/// The outcome for each path is kept apart.
pub fn scan_each<T: Send>(
    paths: &[PathBuf],
    progress: &Progress,
    visit: impl Fn(&Item<'_>) -> Result<T, Problem> + Sync,
) -> Vec<Scan<T>> {
    walk::Walk { visit: &visit, progress }.paths(paths)
}

/// Calls `visit`, on any thread, for each piece of device code in `buffer`.
pub fn scan_buffer<T: Send>(
    buffer: &Buffer<'_>,
    visit: impl Fn(&Item<'_>) -> Result<T, Problem> + Sync,
) -> Scan<T> {
    walk::Walk { visit: &visit, progress: &Progress::HIDDEN }.in_memory(buffer)
}

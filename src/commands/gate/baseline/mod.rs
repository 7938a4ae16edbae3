//! The baseline file. `docs/contributing/baseline.md` defines its format, and every later release must read each version.
//!
//! ```text
//! scratchlint-baseline 3
//! gated lds
//! target gfx1100 compiled cov=6 llvm=22 "clang version 22.1.8"
//! target gfx90a compiled cov=6 llvm=22 "clang version 22.1.8"
//! kernel _Z4axpyPf all scratch=0 dynamic-stack=no vgpr-spills=0
//! kernel _Z4sortPi gfx1100 scratch=0 dynamic-stack=no ; gfx90a scratch=64 dynamic-stack=no copies=2
//! end
//! ```
//!
//! The last line shows that nothing was cut off. It holds no count or checksum, over which any two
//! branches that touch the file would conflict.

mod read;
mod words;
mod write;

pub use read::{gated_in, parse, resembles};
pub use write::to_text;

use super::snapshot::Build;
use super::values::Stack;
use crate::analysis::Origin;
use crate::needed::Bound;

const MAGIC: &str = "scratchlint-baseline";
/// Version 2 added SGPR spills and ranges. Version 3 holds every figure, and so names those that are gated.
pub(super) const LATEST_VERSION: u32 = 3;
/// Stands for every `target` line.
const ALL: &str = "all";
/// Marks a scratch size as an estimate.
const ABOUT: &str = "~";

/// What stands before a needed stack of each kind.
const BOUNDS: [(&str, Bound); 3] = [(ABOUT, Bound::Estimate), (">=", Bound::AtLeast), ("", Bound::Exact)];
const ORIGINS: [(&str, Origin); 3] =
    [("predicted", Origin::Predicted), ("measured", Origin::Measured), ("compiled", Origin::Compiled)];
const STACKS: [(&str, Stack); 4] =
    [("no", Stack::No), ("unrecorded", Stack::Unrecorded), ("implied", Stack::Implied), ("yes", Stack::Yes)];

fn word_for<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
    table.iter().find(|(_, known)| *known == value).map_or("", |(word, _)| word)
}

/// How `kernel` lines refer to a build whose target alone does not identify it.
fn long_label(build: &Build) -> String {
    let llvm = build.llvm.map(|release| format!("/llvm{release}")).unwrap_or_default();
    format!("{}/{}/cov{}{llvm}", build.target, word_for(&ORIGINS, build.origin), build.cov)
}

/// The label of each of `builds`, which are sorted.
fn labels(builds: &[&Build]) -> Vec<String> {
    let of_one_target = builds.chunk_by(|one, other| one.target == other.target);
    of_one_target
        .flat_map(|group| {
            group
                .iter()
                .map(|build| if group.len() == 1 { build.target.to_string() } else { long_label(build) })
        })
        .collect()
}

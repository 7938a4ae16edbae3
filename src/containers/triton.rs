//! The metadata that Triton writes beside each kernel in its cache. Its LDS is there, and not in the code.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::file::Contents;
use super::form::Form;
use super::limits::Allowance;
use super::unpack::Packed;
use super::{identify, names};
use crate::support::problem::Problem;
use crate::support::text::without_byte_order_mark;

/// The endings of the stages in a cache entry, latest first.
pub const STAGES: [&str; 3] = ["hsaco", "amdgcn", "llir"];

#[derive(Debug, Clone, Deserialize)]
pub struct TritonLaunch {
    /// The LDS that each launch asks for.
    pub shared: u64,
    #[serde(flatten)]
    pub configuration: Configuration,
}

/// The options that an autotuner varies. Field names are JSON keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Configuration {
    /// Waves per block.
    pub num_warps: Option<u32>,
    /// How deeply loops are pipelined.
    pub num_stages: Option<u32>,
    /// The waves per SIMD that the compiler was asked to leave room for.
    pub waves_per_eu: Option<u32>,
}

impl fmt::Display for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options = [
            ("num_warps", self.num_warps),
            ("num_stages", self.num_stages),
            ("waves_per_eu", self.waves_per_eu.filter(|&waves| waves > 0)),
        ];
        let words = options.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?)));
        f.write_str(&Vec::from_iter(words).join(" "))
    }
}

pub fn is_stage(name: &str) -> bool {
    stem(name).is_some()
}

fn stem(stage: &str) -> Option<&str> {
    let (stem, ending) = names::uncompressed(stage).rsplit_once('.')?;
    if STAGES.contains(&ending) { Some(stem) } else { None }
}

/// The names that the metadata can have for a file of this name. There are none unless that can be a stage.
pub fn metadata_names(stage: &str) -> Vec<String> {
    let Some(stem) = stem(stage) else { return Vec::new() };
    [""].iter().chain(&names::COMPRESSED).map(|ending| format!("{stem}.json{ending}")).collect()
}

/// The launch of the kernel in `stage`, if Triton's metadata lies beside that or beside what it links to.
pub fn beside(stage: &Path) -> Result<Option<TritonLaunch>, Problem> {
    let mut candidates = metadata_paths(stage);
    if stage.is_symlink()
        && let Ok(real) = stage.canonicalize()
    {
        candidates.extend(metadata_paths(&real));
    }
    let Some(path) = candidates.iter().find(|path| is_present(path)) else {
        return Ok(None);
    };
    parse(&path.to_string_lossy(), Contents::open(path).as_deref().map_err(Problem::clone))
}

pub fn has_metadata(stage: &Path) -> bool {
    metadata_paths(stage).iter().any(|path| is_present(path))
}

/// A link that leads nowhere counts, so that lost metadata is not taken for none.
fn is_present(path: &Path) -> bool {
    path.is_file() || (path.is_symlink() && !path.exists())
}

fn metadata_paths(stage: &Path) -> Vec<PathBuf> {
    let name = stage.file_name().unwrap_or_default().to_string_lossy();
    metadata_names(&name).into_iter().map(|name| stage.with_file_name(name)).collect()
}

/// `None` for JSON that is not Triton's. A file that cannot be read may be, and then hides the kernel's LDS.
pub fn parse(name: &str, bytes: Result<&[u8], Problem>) -> Result<Option<TritonLaunch>, Problem> {
    bytes.and_then(launch).map_err(|cause| {
        Problem::input(format!(
            "its launch is not known, since {name} is unreadable as Triton's metadata: {cause}"
        ))
    })
}

fn launch(bytes: &[u8]) -> Result<Option<TritonLaunch>, Problem> {
    let expanded;
    let mut text = bytes;
    if let Some(Form::Compressed(compressor)) = identify::by_magic(bytes) {
        expanded = Packed::File(compressor, bytes).expand("", &Allowance::for_file(bytes.len()))?;
        text = &expanded;
    }
    let tree: serde_json::Value =
        serde_json::from_slice(without_byte_order_mark(text)).map_err(Problem::input)?;
    if tree.get("shared").is_none() && tree.get("num_warps").is_none() {
        return Ok(None);
    }
    TritonLaunch::deserialize(tree).map(Some).map_err(Problem::input)
}

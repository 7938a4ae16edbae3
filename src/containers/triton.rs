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
use crate::target::{Compiler, Lineage, RecordedSettings};

/// The endings of the stages in a cache entry, latest first.
pub const STAGES: [&str; 3] = ["hsaco", "amdgcn", "llir"];

/// Each release of Triton, and the development build of LLVM in its wheel. From 3.9 on, the IR itself tells.
const LLVM_IN_RELEASE: [((u32, u32), u32); 6] =
    [((3, 3), 21), ((3, 4), 21), ((3, 5), 22), ((3, 6), 22), ((3, 7), 23), ((3, 8), 23)];
/// Before this release `waves_per_eu` is only a least number, and 1 by default.
const FIRST_WITH_MOST_WAVES: (u32, u32) = (3, 6);

#[derive(Debug, Clone, Deserialize)]
pub struct TritonLaunch {
    /// The LDS that each launch asks for.
    pub shared: u64,
    #[serde(flatten)]
    pub configuration: Configuration,
    /// It is written in Gluon, whose layouts fix the number of warps. Only the Python package can tell.
    #[serde(default)]
    pub has_fixed_layouts: bool,
    /// `waves_per_eu` is also the most waves that run.
    #[serde(skip)]
    pub has_most_waves: bool,
    #[serde(skip)]
    pub recorded: RecordedSettings,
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
    let mut launch = TritonLaunch::deserialize(&tree).map_err(Problem::input)?;
    let release = release(&tree);
    launch.recorded = recorded(&tree, release);
    launch.has_most_waves = release >= Some(FIRST_WITH_MOST_WAVES);
    if !launch.has_most_waves && launch.configuration.waves_per_eu == Some(1) {
        launch.configuration.waves_per_eu = Some(0);
    }
    Ok(Some(launch))
}

/// It is recorded from 3.3 on.
fn release(metadata: &serde_json::Value) -> Option<(u32, u32)> {
    let mut numbers = metadata["triton_version"].as_str()?.split('.').map(|number| number.parse().ok());
    numbers.next()?.zip(numbers.next()?)
}

fn recorded(metadata: &serde_json::Value, release: Option<(u32, u32)>) -> RecordedSettings {
    let field = |name: &str| metadata["target"].get(name).unwrap_or(&metadata[name]);
    let llvm = LLVM_IN_RELEASE.iter().find(|&&(known, _)| Some(known) == release);
    RecordedSettings {
        compiler: llvm.map(|&(_, llvm)| Compiler { llvm, lineage: Lineage::Development }),
        target: field("arch").as_str().and_then(|name| name.parse().ok()),
        wave_size: field("warp_size").as_u64().and_then(|lanes| lanes.try_into().ok()),
    }
}

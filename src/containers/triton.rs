//! The metadata that Triton writes beside each kernel in its cache. Its LDS is there, and not in the code.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::file::Contents;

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
    pub num_warps: Option<u32>,
    pub num_stages: Option<u32>,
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

/// The name of the metadata for a file of this name, if that can be a stage of a cache entry.
pub fn metadata_name(stage: &str) -> Option<String> {
    let (stem, ending) = stage.rsplit_once('.')?;
    STAGES.contains(&ending).then(|| format!("{stem}.json"))
}

/// The launch of the kernel in `stage`, if Triton's metadata lies beside that or beside what it links to.
pub fn beside(stage: &Path) -> Result<Option<TritonLaunch>, String> {
    let is_stage =
        |path: &Path| path.extension().is_some_and(|ending| STAGES.iter().any(|known| ending == *known));
    let places = [Some(stage.to_owned()), stage.is_symlink().then(|| stage.canonicalize().ok()).flatten()];
    let mut candidates =
        places.into_iter().flatten().filter(|path| is_stage(path)).map(|path| path.with_extension("json"));
    let Some(path) = candidates.find(|path| path.is_file()) else { return Ok(None) };
    parse(&path.display().to_string(), Contents::open(&path).as_deref().map_err(String::clone))
}

/// `None` for JSON that is not Triton's. A file that cannot be read may be, and then hides the kernel's LDS.
pub fn parse(name: &str, bytes: Result<&[u8], String>) -> Result<Option<TritonLaunch>, String> {
    let read = || {
        let text = crate::ir::text::without_mark(bytes?);
        let tree: serde_json::Value = serde_json::from_slice(text).map_err(|error| error.to_string())?;
        if tree.get("shared").is_none() && tree.get("num_warps").is_none() {
            return Ok(None);
        }
        TritonLaunch::deserialize(tree).map(Some).map_err(|error| error.to_string())
    };
    read().map_err(|cause: String| {
        format!("its launch is not known, since {name} is unreadable as Triton's metadata: {cause}")
    })
}

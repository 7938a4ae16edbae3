//! What a runtime gives a launch, from `rules/runtimes.toml`.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::program::Figures;
use crate::support::phrase::did_you_mean;
use crate::target::Hardware;

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/runtimes.toml")).expect("the embedded table is valid")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    runtime: Vec<Row>,
    rocm: Vec<Rocm>,
}

/// The table documents the fields.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    names: Vec<String>,
    title: String,
    grants: Grants,
    default_limit: Option<u64>,
    setting: Option<String>,
    #[serde(default)]
    rocm: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Grants {
    Larger,
    Limit,
    Fixed,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rocm {
    until: Option<(u32, u32)>,
    cap: Option<u64>,
    most: Vec<(u32, u64)>,
}

#[derive(Debug, Clone, Copy)]
pub struct Runtime {
    row: &'static Row,
    rocm_version: Option<(u32, u32)>,
}

/// The stack that a launch gets, per lane.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Grant {
    pub bytes: u64,
    pub decided_by: Decider,
    /// The user's limit is more than can be set, so the default holds.
    pub limit_is_refused: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decider {
    StaticStack,
    /// The stack is dynamic, but the launch passes the descriptor's size.
    Descriptor,
    DefaultLimit,
    StatedLimit,
    Cap,
}

impl Runtime {
    pub(super) fn grant(self, reported: &Figures, hardware: &Hardware, stated_limit: Option<u64>) -> Grant {
        let fixed = reported.scratch_bytes;
        if !reported.has_dynamic_stack() {
            return Grant { bytes: fixed, decided_by: Decider::StaticStack, limit_is_refused: false };
        }
        let settable = if self.row.grants == Grants::Fixed { None } else { self.largest_limit(hardware) };
        let accepted = stated_limit
            .filter(|&limit| self.row.grants != Grants::Fixed && settable.is_none_or(|most| limit <= most));
        let limit = (accepted.map(|limit| (limit, Decider::StatedLimit)))
            .or(self.row.default_limit.map(|limit| (limit, Decider::DefaultLimit)))
            .filter(|&(limit, _)| self.row.grants != Grants::Larger || limit >= fixed);
        let (bytes, decided_by) = limit.unwrap_or((fixed, Decider::Descriptor));
        let ceiling = self.largest_stack(hardware, reported.wave_size);
        Grant {
            bytes: bytes.min(ceiling),
            decided_by: if bytes > ceiling { Decider::Cap } else { decided_by },
            limit_is_refused: stated_limit != accepted,
        }
    }

    /// The most that a dynamic stack can get, whatever is set.
    pub fn largest_stack(self, hardware: &Hardware, wave_size: u32) -> u64 {
        let fixed = self.row.default_limit.filter(|_| self.row.grants == Grants::Fixed);
        let caps = [fixed, self.rocm().and_then(|rocm| rocm.cap), self.largest_limit(hardware)];
        caps.into_iter().flatten().fold(hardware.max_scratch_bytes(wave_size), u64::min)
    }

    /// An instruction that sets the stack limit to `bytes`, if this runtime has one.
    pub fn how_to_set(self, bytes: u64) -> Option<String> {
        self.row.setting.as_ref().map(|setting| setting.replace("{bytes}", &bytes.to_string()))
    }

    /// The cap of older ROCm releases, and the last of them, if the user has not said that theirs is newer.
    pub fn possible_cap(self) -> Option<(u64, (u32, u32))> {
        let older = TABLE.rocm.iter().filter(|_| self.row.rocm && self.rocm_version.is_none());
        older.rev().find_map(|rocm| rocm.cap.zip(rocm.until))
    }

    /// Whether its ROCr lets firmware reclaim scratch in the background. The releases with the cap do not.
    pub(super) fn reclaims_in_background(self) -> bool {
        self.rocm().is_none_or(|rocm| rocm.cap.is_none())
    }

    fn largest_limit(self, hardware: &Hardware) -> Option<u64> {
        let mut steps = self.rocm()?.most.iter();
        steps.rfind(|&&(generation, _)| generation <= hardware.generation).map(|&(_, bytes)| bytes)
    }

    fn rocm(self) -> Option<&'static Rocm> {
        let covers =
            |rocm: &&Rocm| rocm.until.is_none_or(|last| self.rocm_version.is_some_and(|own| own <= last));
        TABLE.rocm.iter().find(covers).filter(|_| self.row.rocm)
    }
}

impl Grant {
    /// Where the figure comes from, to follow it in a sentence.
    pub fn reason(self, runtime: Runtime) -> String {
        match self.decided_by {
            Decider::StaticStack => "the reported size, as the stack is not dynamic".into(),
            Decider::Descriptor => format!("the reported size, to which {runtime} adds nothing"),
            Decider::DefaultLimit => format!("the default stack limit of {runtime}"),
            Decider::StatedLimit => format!("your stack limit for {runtime}"),
            Decider::Cap => format!("the most that {runtime} gives a dynamic stack"),
        }
    }
}

impl Default for Runtime {
    fn default() -> Self {
        Self { row: &TABLE.runtime[0], rocm_version: None }
    }
}

impl FromStr for Runtime {
    type Err = String;

    /// A name, then perhaps a ROCm version: `hip`, `HIP 6.2`, `hip-6.2.1`, `opencl@5.7`.
    fn from_str(text: &str) -> Result<Self, String> {
        let lowercase = text.to_lowercase().replace('_', "-");
        let (name, version) = lowercase.split_at(lowercase.find(char::is_numeric).unwrap_or(lowercase.len()));
        let name = name.trim_matches(|c: char| !c.is_alphabetic());
        let Some(row) = TABLE.runtime.iter().find(|row| row.names.iter().any(|known| known == name)) else {
            let listed: Vec<&str> = TABLE.runtime.iter().map(|row| row.names[0].as_str()).collect();
            let hint =
                did_you_mean(name, TABLE.runtime.iter().flat_map(|row| &row.names).map(String::as_str));
            return Err(format!("unknown runtime `{text}`: expected one of {}{hint}", listed.join(", ")));
        };
        if version.is_empty() {
            return Ok(Self { row, rocm_version: None });
        }
        if !row.rocm {
            return Err(format!("the runtime `{name}` takes no version"));
        }
        let mut numbers = version.trim().split('.').map(|number| number.parse().ok());
        match numbers.next().flatten().zip(numbers.next().unwrap_or(Some(0))) {
            Some(version) => Ok(Self { row, rocm_version: Some(version) }),
            None => Err(format!("`{version}` is not a ROCm version; write it as in `{name}-6.2`")),
        }
    }
}

impl fmt::Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.row.title)?;
        self.rocm_version.map_or(Ok(()), |(major, minor)| write!(f, " on ROCm {major}.{minor}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::Target;

    #[test]
    fn each_runtime_combines_the_descriptor_and_the_limit_its_own_way() {
        let cases = [
            ("hip", 16, None, 1024),
            ("hip", 3000, None, 3000),
            ("hip", 3000, Some(20_000), 20_000),
            ("hip", 16, Some(131_005), 1024),
            ("HIP 6.2.2", 20_000, None, 16384),
            ("hip-6.2", 16, Some(20_000), 16384),
            ("hip-6.3.3", 16, Some(32768), 16384),
            ("hip-6.4", 16, Some(131_056), 131_056),
            ("hip-6.4", 16, Some(500_000), 1024),
            ("hip-6.10", 20_000, None, 20_000),
            ("opencl", 16, None, 16384),
            ("openmp", 20_000, None, 16384),
            ("openmp", 3000, Some(512), 512),
            ("openmp-amd", 3000, Some(512), 3000),
            ("libc", 20_000, Some(32768), 16384),
            ("hsa", 16, None, 16),
            ("hsa", 3000, Some(512), 512),
        ];
        let hardware = Target::new("gfx90a").hardware();
        for (name, scratch_bytes, limit, expected) in cases {
            let runtime: Runtime = name.parse().unwrap();
            let grant = |dynamic_stack| {
                let figures = Figures { scratch_bytes, dynamic_stack, wave_size: 64, ..Figures::default() };
                runtime.grant(&figures, hardware, limit).bytes
            };
            assert_eq!(grant(Some(true)), expected, "{name} {scratch_bytes} {limit:?}");
            assert_eq!((grant(Some(false)), grant(None)), (scratch_bytes, scratch_bytes));
        }
    }
}

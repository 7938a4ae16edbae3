//! What a runtime gives a launch, from `rules/runtimes.toml`.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::program::{Figures, SizeRange};
use crate::support::phrase::did_you_mean;
use crate::support::problem::Problem;
use crate::target::{Compiler, Hardware, Language, RocmVersion};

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
    #[serde(default)]
    languages: Vec<Language>,
    amd_fork: Option<bool>,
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
    until_llvm: Option<u32>,
    cap: Option<u64>,
    most: Vec<(u32, u64)>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Runtime {
    /// Its position in the table.
    index: usize,
    release: RocmRelease,
}

/// What is known of the ROCm that a runtime comes from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
enum RocmRelease {
    /// The latest is assumed.
    #[default]
    Unknown,
    Exactly(RocmVersion),
    AtMost(RocmVersion),
}

impl RocmRelease {
    fn of(compiler: Compiler) -> Self {
        if let Some(version) = compiler.rocm() {
            return Self::Exactly(version);
        }
        let has_this_llvm = |rocm: &&Rocm| rocm.until_llvm.is_some_and(|last| compiler.llvm <= last);
        match TABLE.rocm.iter().find(has_this_llvm).and_then(Rocm::last_version) {
            Some(version) if compiler.is_amd_fork() => Self::AtMost(version),
            _ => Self::Unknown,
        }
    }

    fn latest_possible(self) -> Option<RocmVersion> {
        match self {
            Self::Unknown => None,
            Self::Exactly(version) | Self::AtMost(version) => Some(version),
        }
    }
}

impl Rocm {
    fn last_version(&self) -> Option<RocmVersion> {
        self.until.map(|(major, minor)| RocmVersion { major, minor })
    }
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
    Trace,
}

impl Runtime {
    /// The one that launches a kernel of this language from this compiler: a program runs on the ROCm that built it.
    pub fn of_kernel(language: Language, compiler: Option<Compiler>) -> Self {
        let is_from_fork = compiler.is_some_and(Compiler::is_amd_fork);
        let launches_it = |row: &Row| {
            row.languages.contains(&language) && row.amd_fork.is_none_or(|fork| fork == is_from_fork)
        };
        let index = TABLE.runtime.iter().position(launches_it).unwrap_or(0);
        // These bring their own LLVM. A ROCm that their code names is only that of the device libraries.
        let has_own_compiler = matches!(language, Language::Triton | Language::Julia | Language::Rust);
        let release = match compiler {
            Some(compiler) if TABLE.runtime[index].rocm && !has_own_compiler => RocmRelease::of(compiler),
            _ => RocmRelease::Unknown,
        };
        Self { index, release }
    }

    /// The runtime that launches the same kernels if they come from the other line of compilers.
    pub fn counterpart(self) -> Option<Self> {
        let is_from_fork = self.row().amd_fork?;
        let mut rows = TABLE.runtime.iter();
        let index = rows
            .position(|row| row.languages == self.row().languages && row.amd_fork == Some(!is_from_fork))?;
        Some(Self { index, ..self })
    }

    /// What `--runtime` calls it, without a version.
    pub fn name(self) -> &'static str {
        &self.row().names[0]
    }

    pub fn grant(self, reported: &Figures, hardware: &Hardware, stated_limit: Option<u64>) -> Grant {
        let fixed = reported.scratch_bytes;
        if !reported.has_dynamic_stack() {
            return Grant { bytes: fixed, decided_by: Decider::StaticStack, limit_is_refused: false };
        }
        let accepted = stated_limit.filter(|&limit| self.accepts(limit, hardware));
        let (bytes, decided_by) = match accepted.or(self.row().default_limit) {
            None => (fixed, Decider::Descriptor),
            Some(limit) if self.row().grants == Grants::Larger && limit < fixed => {
                (fixed, Decider::Descriptor)
            }
            Some(limit) if accepted.is_some() => (limit, Decider::StatedLimit),
            Some(limit) => (limit, Decider::DefaultLimit),
        };
        let ceiling = self.largest_stack(hardware, reported.wave_size);
        Grant {
            bytes: bytes.min(ceiling),
            decided_by: if bytes > ceiling { Decider::Cap } else { decided_by },
            limit_is_refused: stated_limit != accepted,
        }
    }

    fn row(self) -> &'static Row {
        &TABLE.runtime[self.index]
    }

    fn accepts(self, limit: u64, hardware: &Hardware) -> bool {
        self.row().grants != Grants::Fixed && self.largest_limit(hardware).is_none_or(|most| limit <= most)
    }

    /// The most that a dynamic stack can get, whatever is set.
    pub fn largest_stack(self, hardware: &Hardware, wave_size: u32) -> u64 {
        let fixed = if self.row().grants == Grants::Fixed { self.row().default_limit } else { None };
        let caps = [fixed, self.rocm().and_then(|rocm| rocm.cap), self.largest_limit(hardware)];
        caps.into_iter().flatten().fold(hardware.max_scratch_bytes(wave_size), u64::min)
    }

    /// An instruction that sets the stack limit to `bytes`, if this runtime has one.
    pub fn how_to_set(self, bytes: u64) -> Option<String> {
        self.row().setting.as_ref().map(|setting| setting.replace("{bytes}", &bytes.to_string()))
    }

    /// The cap of older ROCm releases, and the last of them, if nothing says which release this is.
    pub fn possible_cap(self) -> Option<(u64, RocmVersion)> {
        if !self.row().rocm || self.release.latest_possible().is_some() {
            return None;
        }
        TABLE.rocm.iter().rev().find_map(|rocm| rocm.cap.zip(rocm.last_version()))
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
        if !self.row().rocm {
            return None;
        }
        let own = self.release.latest_possible();
        TABLE
            .rocm
            .iter()
            .find(|rocm| rocm.last_version().is_none_or(|last| own.is_some_and(|own| own <= last)))
    }
}

impl Grant {
    /// A packet that holds the kernel's own size confirms a prediction of that, rather than falls short of it.
    pub(super) fn traced(bytes: u64, reported: &Figures) -> Self {
        let is_own_size =
            reported.scratch_range.most.is_some() && reported.scratch_range.covers(SizeRange::exactly(bytes));
        let bytes = if is_own_size { bytes.max(reported.scratch_bytes) } else { bytes };
        Self { bytes, decided_by: Decider::Trace, limit_is_refused: false }
    }

    /// Where the figure comes from, to follow it in a sentence.
    pub fn reason(self, runtime: Runtime) -> String {
        match self.decided_by {
            Decider::StaticStack => "the reported size, as the stack is not dynamic".into(),
            Decider::Descriptor => format!("the reported size, to which {runtime} adds nothing"),
            Decider::DefaultLimit => format!("the default stack limit of {runtime}"),
            Decider::StatedLimit => format!("your stack limit for {runtime}"),
            Decider::Cap => format!("the most that {runtime} gives a dynamic stack"),
            Decider::Trace => "the least that a traced launch got".into(),
        }
    }
}

impl FromStr for Runtime {
    type Err = Problem;

    /// A name, then perhaps a ROCm version: `hip`, `HIP 6.2`, `hip-6.2.1`, `opencl@5.7`.
    fn from_str(text: &str) -> Result<Self, Problem> {
        let lowercase = text.to_lowercase().replace('_', "-");
        let (name, version) = lowercase.split_at(lowercase.find(char::is_numeric).unwrap_or(lowercase.len()));
        let name = name.trim_matches(|c: char| !c.is_alphabetic());
        let Some(index) = TABLE.runtime.iter().position(|row| row.names.iter().any(|known| known == name))
        else {
            let listed: Vec<&str> = TABLE.runtime.iter().map(|row| row.names[0].as_str()).collect();
            let hint =
                did_you_mean(name, TABLE.runtime.iter().flat_map(|row| &row.names).map(String::as_str));
            return Err(Problem::setting(format!(
                "unknown runtime `{text}`: expected one of {}{hint}",
                listed.join(", ")
            )));
        };
        if version.is_empty() {
            return Ok(Self { index, release: RocmRelease::Unknown });
        }
        if !TABLE.runtime[index].rocm {
            return Err(Problem::setting(format!("the runtime `{name}` takes no version")));
        }
        match version.parse() {
            Ok(version) => Ok(Self { index, release: RocmRelease::Exactly(version) }),
            Err(_) => Err(Problem::setting(format!(
                "`{version}` is not a ROCm version; write it as in `{name}-6.2`"
            ))),
        }
    }
}

impl fmt::Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.row().title)?;
        match self.release {
            RocmRelease::Unknown => Ok(()),
            RocmRelease::Exactly(version) => write!(f, " on ROCm {version}"),
            RocmRelease::AtMost(version) => write!(f, " on ROCm {version} or earlier"),
        }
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

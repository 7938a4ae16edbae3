//! Which compiler: a release of LLVM, or of AMD's fork of it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Release;
use crate::support::problem::Problem;
use crate::support::serde_from_str::read_as_typed;

/// A compiler's back end, as far as it is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compiler {
    /// The major version of LLVM that it reports.
    pub llvm: u32,
    pub lineage: Lineage,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lineage {
    /// A release of llvm.org.
    #[default]
    Upstream,
    /// A build from between two releases, such as `19.0.0git`. The fork's bitcode says no more than this.
    Development,
    /// AMD's fork, from an unknown release of ROCm.
    AmdFork,
    Rocm(RocmVersion),
}

/// The part of a ROCm version that decides the compiler. Patch releases only mend it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RocmVersion {
    pub major: u32,
    pub minor: u32,
}

impl Compiler {
    pub const fn upstream(llvm: u32) -> Self {
        Self { llvm, lineage: Lineage::Upstream }
    }

    /// `None` for a release before all that are listed.
    pub fn of_rocm(version: RocmVersion) -> Option<Self> {
        Some(Self { llvm: Release::llvm_in_rocm(version)?, lineage: Lineage::Rocm(version) })
    }

    /// The row that models it: its own, or the closest.
    pub fn release(self) -> &'static Release {
        Release::modelling(self)
    }

    /// Whether the model was checked against this very compiler.
    pub fn is_measured(self) -> bool {
        self.release().is_measured && self.release().compiler() == self
    }

    pub fn rocm(self) -> Option<RocmVersion> {
        match self.lineage {
            Lineage::Rocm(version) => Some(version),
            _ => None,
        }
    }

    pub fn is_amd_fork(self) -> bool {
        matches!(self.lineage, Lineage::AmdFork | Lineage::Rocm(_))
    }

    /// What is known of a compiler that both describe. `None` if they cannot be the same one.
    pub fn merged_with(self, other: Self) -> Option<Self> {
        use Lineage::{AmdFork, Development, Rocm};
        match (self.lineage, other.lineage) {
            _ if self.llvm != other.llvm => None,
            (one, another) if one == another => Some(self),
            (Rocm(_), AmdFork | Development) | (AmdFork, Development) => Some(self),
            (AmdFork | Development, Rocm(_)) | (Development, AmdFork) => Some(other),
            _ => None,
        }
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lineage {
            Lineage::Upstream => write!(f, "LLVM {}", self.llvm),
            Lineage::Development => write!(f, "a development build of LLVM {}", self.llvm),
            Lineage::AmdFork => write!(f, "AMD's fork of LLVM {}", self.llvm),
            Lineage::Rocm(version) => write!(f, "ROCm {version}"),
        }
    }
}

impl FromStr for Compiler {
    type Err = Problem;

    /// Takes `19`, `19.1.7`, `rocm-6.4` and `ROCm 6.4.1`.
    fn from_str(text: &str) -> Result<Self, Problem> {
        let refusal = || {
            Problem::setting(format!(
                "`{text}` is not an LLVM release; write its number, such as 19, or rocm-6.4"
            ))
        };
        let lowercase = text.trim().to_lowercase();
        let Some(rest) = lowercase.strip_prefix("rocm").or_else(|| lowercase.strip_prefix("roc")) else {
            let major = lowercase.split('.').next().and_then(|major| major.parse().ok());
            return major.map(Self::upstream).ok_or_else(refusal);
        };
        let version: RocmVersion = rest.trim_start_matches(['-', '_', ' ']).parse().map_err(|_| refusal())?;
        Self::of_rocm(version).ok_or_else(|| {
            Problem::setting(format!(
                "ROCm {version} is older than any that is modelled; give the number of its LLVM instead"
            ))
        })
    }
}

impl RocmVersion {
    /// The version after `marker`, as in `roc-6.4.4 25224` or `/opt/rocm-6.4.1/llvm`.
    pub fn after(marker: &str, text: &str) -> Option<Self> {
        text.rmatch_indices(marker).find_map(|(start, _)| {
            let rest = &text[start + marker.len()..];
            let digits = rest.split(|letter: char| !letter.is_ascii_digit() && letter != '.').next()?;
            if digits.contains('.') { digits.parse().ok() } else { None }
        })
    }
}

impl FromStr for RocmVersion {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let mut numbers = text.trim().split('.').map(str::parse);
        match (numbers.next(), numbers.next().unwrap_or(Ok(0))) {
            (Some(Ok(major)), Ok(minor)) => Ok(Self { major, minor }),
            _ => Err(Problem::setting(format!("`{text}` is not a ROCm version"))),
        }
    }
}

impl fmt::Display for RocmVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl Serialize for RocmVersion {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(&self.to_string())
    }
}

read_as_typed!(RocmVersion);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_read_as_typed() {
        for text in ["rocm-6.4", "ROCm 6.4", "rocm6.4.1", "roc-6.4.4", " rocm_6.4 "] {
            let compiler: Compiler = text.parse().unwrap();
            assert_eq!((compiler.llvm, compiler.to_string()), (19, "ROCm 6.4".into()), "{text}");
        }
        assert_eq!("rocm-10".parse::<Compiler>().unwrap().to_string(), "ROCm 10.0");
        assert_eq!("19.1.7".parse(), Ok(Compiler::upstream(19)));
        for text in ["rocm", "rocm-x", "rocm-4.0", "nineteen"] {
            assert!(text.parse::<Compiler>().is_err(), "{text}");
        }
    }
}

//! What a scan met and did not read.

use std::collections::BTreeMap;

/// Why something gave no result without being an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    Unrelated,
    Spirv,
    OtherTarget,
    Unopened,
    Embedded,
    EarlierStage,
    /// A library whose kpack archive is read in its own right.
    KpackUser,
}

/// How much was skipped, for each reason.
#[derive(Debug, Clone, Default)]
pub struct PassedOver(BTreeMap<Skip, usize>);

impl PassedOver {
    pub(super) fn one(reason: Skip) -> Self {
        Self(BTreeMap::from([(reason, 1)]))
    }

    pub fn merge(&mut self, other: &Self) {
        for (&reason, number) in &other.0 {
            *self.0.entry(reason).or_default() += number;
        }
    }

    /// A phrase for each reason, such as `passed over 3 unrelated files`.
    pub fn remarks(&self) -> Vec<String> {
        let remark = |(reason, &number): (&Skip, &usize)| {
            let s = if number == 1 { "" } else { "s" };
            let what = match reason {
                Skip::Unrelated => format!("unrelated file{s}"),
                Skip::Spirv => format!("SPIR-V module{s}: {SPIRV_HAS_NO_FIGURES}"),
                Skip::OtherTarget => format!("module{s} for a target other than AMDGPU with HSA"),
                Skip::Unopened => format!("tar or compressed file{s}, which must be unpacked to be read"),
                Skip::Embedded => {
                    format!("host bitcode file{s}, whose device code can be read after linking")
                }
                Skip::EarlierStage => {
                    format!("intermediate file{s} whose compiled form lies in the same folder")
                }
                Skip::KpackUser => format!("host file{s} whose kernels are listed under a kpack archive"),
            };
            format!("passed over {number} {what}")
        };
        self.0.iter().map(remark).collect()
    }
}

pub const SPIRV_HAS_NO_FIGURES: &str = "SPIR-V is compiled when it is loaded, so it has no figures yet";

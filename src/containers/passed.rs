//! What a scan met and did not read.

use std::collections::BTreeMap;

use crate::support::phrase::count;

/// Why something gave no result without being an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    Unrelated,
    Spirv,
    OtherTarget,
    HostBitcode,
    DeadLink,
    EarlierStage,
    /// A library whose kpack archive is read in its own right.
    KpackUser,
    /// A compile command that names no GPU, and whose compiler could not be asked what it does.
    UnaskedCommand,
}

/// How much was skipped, for each reason.
#[derive(Debug, Clone, Default)]
pub struct PassedOver(BTreeMap<Skip, usize>);

impl PassedOver {
    pub(super) fn one(reason: Skip) -> Self {
        Self(BTreeMap::from([(reason, 1)]))
    }

    pub fn add(&mut self, reason: Skip) {
        *self.0.entry(reason).or_default() += 1;
    }

    pub fn has(&self, reason: Skip) -> bool {
        self.0.contains_key(&reason)
    }

    pub fn merge(&mut self, other: &Self) {
        for (&reason, number) in &other.0 {
            *self.0.entry(reason).or_default() += number;
        }
    }

    /// A phrase for each reason, such as `passed over 3 unrelated files`.
    pub fn remarks(&self) -> Vec<String> {
        let remark = |(reason, &number): (&Skip, &usize)| {
            let (noun, rest) = match reason {
                Skip::Unrelated => ("unrelated file", String::new()),
                Skip::Spirv => ("SPIR-V module", format!(": {SPIRV_HAS_NO_FIGURES}")),
                Skip::OtherTarget => ("module", " for a target other than AMDGPU with HSA".into()),
                Skip::HostBitcode => {
                    ("host bitcode file", ", whose device code can be read after linking".into())
                }
                Skip::DeadLink => ("link", " with the name of compiled code, but leading to nothing".into()),
                Skip::EarlierStage => {
                    ("intermediate file", " whose compiled form lies in the same folder".into())
                }
                Skip::KpackUser => ("host file", " whose kernels are listed under a kpack archive".into()),
                Skip::UnaskedCommand => (
                    "compile command",
                    " with no sign of a GPU, for a compiler that does not answer -###".into(),
                ),
            };
            format!("passed over {}{rest}", count(number, noun))
        };
        self.0.iter().map(remark).collect()
    }
}

pub const SPIRV_HAS_NO_FIGURES: &str = "SPIR-V is compiled when it is loaded, so it has no figures yet";

//! A target ID, such as `gfx90a:sramecc+:xnack-`, in one spelling whatever the producer's.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use super::TRIPLE;
use super::processor::{self, Hardware};
use crate::support::phrase::did_you_mean;
use crate::support::problem::Problem;
use crate::support::serde_from_str::read_as_typed;

/// A processor and the features that its code depends on. `None` is "any" or "unsupported".
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Target {
    pub processor: String,
    pub sramecc: Option<bool>,
    pub xnack: Option<bool>,
}

impl Target {
    pub fn new(processor: impl Into<String>) -> Self {
        Self { processor: processor.into(), sramecc: None, xnack: None }
    }

    /// The processor with this `EF_AMDGPU_MACH` value.
    pub fn of_machine(machine: u8) -> Option<Self> {
        processor::name_of_machine(machine).map(Self::new)
    }

    /// What stands for a processor that the code gives only a number for.
    pub fn unnamed(machine: u8) -> Self {
        Self::new(processor::placeholder(machine))
    }

    /// The target named at the end of a triple or bundle ID, such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
    pub fn within(text: &str) -> Option<Self> {
        text.get(text.rfind("gfx")?..)?.parse().ok()
    }

    /// The target of an offload ID, in which the triple alone may name the processor.
    pub fn of_offload_id(id: &str) -> Option<Self> {
        Self::within(id).or_else(|| Self::of_triple(&id[id.find("amdgpu")?..]))
    }

    /// The processor named at the end of a triple or bundle ID, however its features are spelled.
    pub fn processor_within(text: &str) -> Option<Self> {
        Self::within(text.split([':', '+']).next()?)
    }

    /// The processor in a triple as LLVM spells them after 22: `amdgpu9.42-amd-amdhsa` is gfx942.
    pub fn of_triple(triple: &str) -> Option<Self> {
        let version = triple.split('-').next()?.strip_prefix("amdgpu")?;
        let name = match version.split_once('.') {
            Some((major, rest)) if rest.len() > 1 => match rest.split_at_checked(2)? {
                (digits, "") => format!("gfx{major}{digits}"),
                (digits, "s") => format!("gfx{major}{digits}-strict"),
                (digits, variant) => format!("gfx{major}{digits}-{variant}"),
            },
            Some((major, minor)) => format!("gfx{major}-{minor}-generic"),
            // The generations before the first generic processor stand for their first member.
            None => match version.parse() {
                Ok(generation @ ..=8) => processor::first_of(generation)?.to_owned(),
                _ => format!("gfx{version}-generic"),
            },
        };
        name.parse().ok()
    }

    pub fn is_known(&self) -> bool {
        processor::named(&self.processor).is_some()
    }

    /// The listed processor whose limits stand in for this one's: itself, if it is known.
    pub fn modelled_processor(&self) -> &str {
        if self.is_known() { &self.processor } else { processor::nearest(&self.processor).0 }
    }

    pub fn hardware(&self) -> &'static Hardware {
        processor::named(&self.processor).unwrap_or_else(|| processor::nearest(&self.processor).1)
    }

    /// The name under which a disassembler that lacks this processor still reads its code.
    pub fn encoded_as(&self) -> &str {
        self.hardware().encoded_as.get(&self.processor).unwrap_or(&self.processor)
    }

    /// The features that are spelled out, each with its `+` or `-`.
    pub fn features(&self) -> impl Iterator<Item = (&'static str, char)> {
        let settings = [("sramecc", self.sramecc), ("xnack", self.xnack)];
        settings.into_iter().filter_map(|(name, on)| Some((name, if on? { '+' } else { '-' })))
    }

    /// Whether `other` is this processor and has every feature setting that is spelled out here.
    pub fn selects(&self, other: &Self) -> bool {
        self.processor == other.processor
            && self.sramecc.is_none_or(|on| other.sramecc == Some(on))
            && self.xnack.is_none_or(|on| other.xnack == Some(on))
    }

    /// Whether a GPU of this target can run `code`: its own processor's or generic, with no feature set the other way.
    pub fn runs(&self, code: &Self) -> bool {
        let is_its_generic =
            processor::named(&self.processor).is_some_and(|hardware| hardware.generic == code.processor);
        (self.processor == code.processor || is_its_generic) && self.has_no_conflict_with(code)
    }

    /// Whether the two differ at most in features that one of them leaves open.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.processor == other.processor && self.has_no_conflict_with(other)
    }

    fn has_no_conflict_with(&self, other: &Self) -> bool {
        let settings = [self.xnack.zip(other.xnack), self.sramecc.zip(other.sramecc)];
        settings.into_iter().flatten().all(|(own, others)| own == others)
    }
}

impl FromStr for Target {
    type Err = Problem;

    /// Takes any name of a processor's shape, so that a GPU newer than the table is no error.
    fn from_str(text: &str) -> Result<Self, Problem> {
        let lowercase = text.trim().to_lowercase();
        // `rocminfo` names an ISA with its triple.
        let id = lowercase.strip_prefix(TRIPLE).map_or(&*lowercase, |rest| rest.trim_start_matches('-'));
        let mut parts = id.split(':');
        let name = parts.next().unwrap_or_default();
        if processor::version(name).is_none() {
            let hint = did_you_mean(name, processor::names());
            return Err(Problem::setting(format!(
                "unknown processor `{text}`: expected a name such as gfx90a{hint}"
            )));
        }
        let mut target = Self::new(name);
        for feature in parts {
            match feature {
                "sramecc+" | "sramecc-" => target.sramecc = Some(feature.ends_with('+')),
                "xnack+" | "xnack-" => target.xnack = Some(feature.ends_with('+')),
                _ => {
                    return Err(Problem::setting(format!(
                        "unknown feature `{feature}` in `{text}`: expected xnack or sramecc, then + or -"
                    )));
                }
            }
        }
        Ok(target)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.processor)?;
        self.features().try_for_each(|(name, sign)| write!(f, ":{name}{sign}"))
    }
}

impl Serialize for Target {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(&self.to_string())
    }
}

read_as_typed!(Target);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_spelling() {
        assert_eq!("GFX90A:xnack-:sramecc+".parse::<Target>().unwrap().to_string(), "gfx90a:sramecc+:xnack-");
        assert_eq!(Target::within("hip-amdgcn-amd-amdhsa-gfx1030"), Some(Target::new("gfx1030")));
        assert_eq!(Target::within("amdgcn-amd-amdhsa--gfx11-generic"), Some(Target::new("gfx11-generic")));
        assert!("sm_90".parse::<Target>().is_err());
        assert!("gfx90".parse::<Target>().is_err());
    }

    #[test]
    fn unlisted_processors_take_their_predecessor() {
        assert_eq!(Target::new("gfx1180").modelled_processor(), "gfx1172");
        assert_eq!(Target::new("gfx1250-lax").modelled_processor(), "gfx1250");
        assert_eq!(Target::new("gfx14-generic").modelled_processor(), "gfx1310");
        assert_eq!(
            Target::unnamed(0xfe).to_string().parse::<Target>().unwrap().modelled_processor(),
            "gfx1310"
        );
    }

    // The pairs are those of LLVM 23 and of Triton's LLVM 24.
    #[test]
    fn triples_name_processors() {
        for (version, name) in [
            ("9.0a", "gfx90a"),
            ("8", "gfx801"),
            ("9", "gfx9-generic"),
            ("11.7", "gfx11-7-generic"),
            ("12.50s", "gfx1250-strict"),
            ("13.10", "gfx1310"),
        ] {
            assert_eq!(Target::of_triple(&format!("amdgpu{version}-amd-amdhsa")), Some(Target::new(name)));
        }
    }
}

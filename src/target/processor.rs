//! The limits of each processor, from `rules/processors.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::rows;

/// How a processor that the code gives only a number for is named.
const UNNAMED: &str = "unknown-0x";

static FAMILIES: LazyLock<Vec<Hardware>> = LazyLock::new(|| {
    let mut file = rows::parse(include_str!("../../rules/processors.toml"));
    rows::inherited(rows::take(&mut file, "family")).into_iter().map(rows::typed).collect()
});

/// What a family of processors has in common. The table documents the fields.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hardware {
    members: BTreeMap<String, u8>,
    pub(super) encoded_as: BTreeMap<String, String>,
    pub generation: u32,
    pub(super) generic: String,
    pub default_wave_size: u32,
    scratch_bytes_per_wave: u64,
    pub architected_flat_scratch: bool,
    pub scratch_offset_bits: u32,
    pub global_offset_bits: u32,
    pub has_scalar_floats: bool,
    pub lds_bytes: u64,
    pub lds_pool_bytes: u64,
    pub lds_granule_bytes: u64,
    pub has_work_group_processors: bool,
    pub waves_per_simd: u32,
    vgprs_per_simd: u32,
    vgpr_granule: u32,
    pub addressable_vgprs: u32,
    pub agprs: Agprs,
}

/// How accumulation registers relate to the vector registers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Agprs {
    None,
    Separate,
    Unified,
}

impl Hardware {
    /// The most scratch per lane that the compiler accepts.
    pub fn max_scratch_bytes(&self, wave_size: u32) -> u64 {
        self.scratch_bytes_per_wave / u64::from(wave_size.max(1))
    }

    pub fn vgprs_per_simd(&self, wave_size: u32) -> u32 {
        self.vgprs_per_simd * self.register_scale(wave_size)
    }

    pub fn vgpr_granule(&self, wave_size: u32) -> u32 {
        self.vgpr_granule * self.register_scale(wave_size)
    }

    fn register_scale(&self, wave_size: u32) -> u32 {
        if wave_size == 32 && self.default_wave_size == 32 { 2 } else { 1 }
    }
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    FAMILIES.iter().flat_map(|family| family.members.keys().map(String::as_str))
}

pub(super) fn named(processor: &str) -> Option<&'static Hardware> {
    FAMILIES.iter().find(|family| family.members.contains_key(processor))
}

pub(super) fn name_of_machine(machine: u8) -> Option<&'static str> {
    let mut members = FAMILIES.iter().flat_map(|family| &family.members);
    members.find(|&(_, &number)| number == machine).map(|(name, _)| name.as_str())
}

/// What stands for a processor that is known only by its number.
pub(super) fn placeholder(machine: u8) -> String {
    format!("{UNNAMED}{machine:02x}")
}

/// The first processor of a generation.
pub(super) fn first_of(generation: u32) -> Option<&'static str> {
    let family = FAMILIES.iter().find(|family| family.generation == generation)?;
    family.members.keys().next().map(String::as_str)
}

/// The listed processor that an unlisted one is taken to resemble: the latest that precedes it.
pub(super) fn nearest(processor: &str) -> (&'static str, &'static Hardware) {
    let wanted = version(processor).unwrap_or(u32::MAX);
    let listed =
        FAMILIES.iter().flat_map(|family| family.members.keys().map(move |name| (name.as_str(), family)));
    listed
        .filter(|(name, _)| !name.contains('-'))
        .min_by_key(|(name, _)| version(name).map(|own| (own > wanted, own.abs_diff(wanted))))
        .expect("the table lists processors")
}

/// A number that orders processors: `gfx90a` is 0x90a, and `gfx12-5-generic` is 0x1250.
pub(super) fn version(processor: &str) -> Option<u32> {
    if let Some(machine) = processor.strip_prefix(UNNAMED) {
        return u8::from_str_radix(machine, 16).ok().map(|_| u32::MAX);
    }
    let digits = processor.strip_prefix("gfx")?;
    let digits = match digits.strip_suffix("-generic") {
        Some(family) => {
            let (major, minor) = family.split_once('-').unwrap_or((family, "0"));
            format!("{major}{minor}0")
        }
        // A variant, such as `gfx1250-strict`.
        None => match digits.split_once('-') {
            Some((base, variant)) if is_word(variant) => base.to_owned(),
            _ => digits.to_owned(),
        },
    };
    if !(3..=4).contains(&digits.len()) || !digits.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    u32::from_str_radix(&digits, 16).ok()
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|letter| letter.is_ascii_lowercase())
}

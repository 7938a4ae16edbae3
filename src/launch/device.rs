//! The scratch that a whole GPU sets aside for a queue, from `rules/devices.toml`.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::target::{Hardware, Target};
use crate::util::phrase::did_you_mean;

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/devices.toml")).expect("the embedded table is valid")
});

/// The table documents the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    wave_slots_per_cu: u64,
    retained_scratch_bytes: u64,
    retained_scratch_bytes_per_xcc: u64,
    generation: Vec<Generation>,
    device: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Generation {
    from: u32,
    scratch_granule_bytes: u64,
    pub waves_by_sgprs: Vec<(u32, u32)>,
}

impl Generation {
    pub fn of(hardware: &Hardware) -> &'static Self {
        TABLE.generation.iter().rfind(|row| row.from <= hardware.generation).unwrap_or(&TABLE.generation[0])
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    names: Vec<String>,
    processors: Vec<String>,
    cus: u64,
    async_xccs: Option<u64>,
}

#[derive(Debug, Clone, Copy)]
pub struct Device(&'static Row);

#[derive(Debug, Clone, Copy)]
pub struct DeviceScratch {
    pub device: Device,
    pub bytes: u64,
    /// Above this total, scratch is allocated anew for each launch.
    pub retained_bytes: u64,
    /// The most per lane that stays within it.
    pub retained_bytes_per_lane: u64,
    /// The environment variable that moves it.
    pub variable: &'static str,
}

impl Device {
    pub fn processor(self) -> &'static str {
        &self.0.processors[0]
    }

    pub fn runs(self, target: &Target) -> bool {
        self.0.processors.contains(&target.processor)
    }

    pub(super) fn scratch(self, bytes_per_lane: u64, wave_size: u32) -> DeviceScratch {
        let granule = Generation::of(Target::new(self.processor()).hardware()).scratch_granule_bytes;
        let (lanes, slots) = (u64::from(wave_size.max(1)), self.0.cus * TABLE.wave_slots_per_cu);
        let (retained_bytes, variable) = match self.0.async_xccs {
            Some(xccs) => (xccs * TABLE.retained_scratch_bytes_per_xcc, "HSA_SCRATCH_SINGLE_LIMIT_ASYNC"),
            None => (TABLE.retained_scratch_bytes, "HSA_SCRATCH_SINGLE_LIMIT"),
        };
        DeviceScratch {
            device: self,
            bytes: bytes_per_lane.saturating_mul(lanes).div_ceil(granule).saturating_mul(granule * slots),
            retained_bytes,
            retained_bytes_per_lane: retained_bytes / slots / granule * granule / lanes,
            variable,
        }
    }
}

impl FromStr for Device {
    type Err = String;

    /// Takes a name as it is sold: `AMD Instinct MI300X`, `mi300x`, `Radeon RX 7900 XTX`.
    fn from_str(text: &str) -> Result<Self, String> {
        let uppercase = text.to_uppercase();
        let words = uppercase.split(|c: char| !c.is_alphanumeric());
        let name: String = words.filter(|word| !["AMD", "INSTINCT", "RADEON"].contains(word)).collect();
        let named = |row: &&Row| row.names.iter().any(|known| known.eq_ignore_ascii_case(&name));
        TABLE.device.iter().find(named).map(Self).ok_or_else(|| {
            let listed: Vec<&str> = TABLE.device.iter().map(|row| row.names[0].as_str()).collect();
            let hint = did_you_mean(&name, listed.iter().copied());
            format!("unknown device `{text}`: expected one of {}{hint}", listed.join(", "))
        })
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.names[0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scratch(device: &str, bytes_per_lane: u64, wave_size: u32) -> DeviceScratch {
        device.parse::<Device>().unwrap().scratch(bytes_per_lane, wave_size)
    }

    // The request that an MI200 made in JuliaGPU/AMDGPU.jl issue 338.
    #[test]
    fn matches_a_request_seen_on_a_gpu() {
        assert_eq!(scratch("AMD Instinct MI210", 16480, 64).bytes, 16480 * 64 * 32 * 104);
    }

    #[test]
    fn the_largest_retained_size_is_the_last_that_fits() {
        for (device, wave_size, most) in [("mi100", 64, 592), ("MI250X", 64, 640), ("RX 7900 XTX", 32, 1488)]
        {
            let (within, beyond) = (scratch(device, most, wave_size), scratch(device, most + 1, wave_size));
            assert_eq!(within.retained_bytes_per_lane, most);
            assert!(within.bytes <= within.retained_bytes && beyond.bytes > within.retained_bytes);
        }
    }
}

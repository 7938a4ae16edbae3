//! The scratch that a whole GPU sets aside for a queue, from `rules/devices.toml`.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Runtime;
use crate::support::problem::Problem;
use crate::target::{Hardware, Target};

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
    pool_bytes_per_xcc: u64,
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

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    names: Vec<String>,
    processor: String,
    cus: u64,
    sramecc: Option<bool>,
    async_xccs: Option<u64>,
    /// Only a trace tells.
    #[serde(skip)]
    wave_slots_per_cu: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Device(&'static Row);

/// A GPU that need not be in the table.
pub(super) struct Description<'a> {
    pub target: &'a Target,
    /// Empty if it is not known.
    pub product: &'a str,
    pub cus: u64,
    pub xccs: Option<u64>,
    pub wave_slots_per_cu: Option<u64>,
}

/// No count of a GPU's parts comes near this.
const PLAUSIBLE_COUNTS: RangeInclusive<u64> = 1..=4096;

#[derive(Debug, Clone, Copy)]
pub struct DeviceScratch {
    pub device: Device,
    pub bytes: u64,
    /// Above this total, scratch is allocated anew for each launch.
    pub retained_bytes: u64,
    /// The most per lane that stays within it.
    pub retained_bytes_per_lane: u64,
    /// The environment variable that moves that total, if it can move it far enough.
    pub variable: Option<&'static str>,
    /// Whether the device has that much scratch to give at once.
    pub fits_pool: bool,
}

impl Device {
    /// `None` if its counts are implausible, or if that of its XCCs matters and is missing.
    pub(super) fn described(description: &Description<'_>) -> Option<Self> {
        let &Description { target, product, cus, xccs, wave_slots_per_cu } = description;
        let sibling = TABLE.device.iter().find(|row| row.processor == target.processor);
        let async_xccs = match sibling {
            Some(row) if row.async_xccs.is_some() => Some(xccs?),
            _ => xccs.filter(|&xccs| xccs > 1),
        };
        if ![Some(cus), async_xccs].iter().flatten().all(|count| PLAUSIBLE_COUNTS.contains(count)) {
            return None;
        }
        let name =
            if product.is_empty() { format!("{} with {cus} CUs", target.processor) } else { product.into() };
        let row = Row {
            names: vec![name],
            processor: target.processor.clone(),
            cus,
            sramecc: sibling.and_then(|row| row.sramecc),
            async_xccs,
            wave_slots_per_cu: wave_slots_per_cu.filter(|slots| PLAUSIBLE_COUNTS.contains(slots)),
        };
        // A program names few devices, so each can last as long as those of the table.
        Some(Self(Box::leak(Box::new(row))))
    }

    pub fn processor(self) -> &'static str {
        &self.0.processor
    }

    /// Its target ID as it is delivered. Its owner can change either feature.
    pub fn target(self) -> Target {
        Target { sramecc: self.0.sramecc, xnack: Some(false), ..Target::new(self.processor()) }
    }

    pub fn runs(self, target: &Target) -> bool {
        Target::new(self.processor()).runs(target)
    }

    pub(super) fn scratch(self, bytes_per_lane: u64, wave_size: u32, runtime: Runtime) -> DeviceScratch {
        let granule = Generation::of(Target::new(self.processor()).hardware()).scratch_granule_bytes;
        let lanes = u64::from(wave_size.max(1));
        let slots = self.0.cus * self.0.wave_slots_per_cu.unwrap_or(TABLE.wave_slots_per_cu);
        let pool_bytes = self.0.async_xccs.unwrap_or(1) * TABLE.pool_bytes_per_xcc;
        let (retained_bytes, variable, most) = match self.0.async_xccs {
            Some(xccs) if runtime.reclaims_in_background() => {
                (xccs * TABLE.retained_scratch_bytes_per_xcc, "HSA_SCRATCH_SINGLE_LIMIT_ASYNC", pool_bytes)
            }
            _ => (TABLE.retained_scratch_bytes, "HSA_SCRATCH_SINGLE_LIMIT", pool_bytes / 8),
        };
        let bytes = bytes_per_lane.saturating_mul(lanes).div_ceil(granule).saturating_mul(granule * slots);
        DeviceScratch {
            device: self,
            bytes,
            retained_bytes,
            retained_bytes_per_lane: retained_bytes / slots / granule * granule / lanes,
            variable: (bytes <= most).then_some(variable),
            fits_pool: bytes <= pool_bytes,
        }
    }
}

impl FromStr for Device {
    type Err = Problem;

    /// Takes a name as it is sold, such as `AMD Instinct MI300X` or `Radeon RX 7900 XTX`, or a description.
    fn from_str(text: &str) -> Result<Self, Problem> {
        if text.trim().to_lowercase().starts_with("gfx") {
            return by_its_parts(&text.trim().to_lowercase());
        }
        let name = model_name(text);
        let named = |row: &&Row| row.names.iter().any(|known| model_name(known) == name);
        // No name is suggested: one letter apart, two GPUs can have different processors.
        TABLE.device.iter().find(named).map(Self).ok_or_else(|| {
            let listed: Vec<&str> = TABLE.device.iter().map(|row| row.names[0].as_str()).collect();
            Problem::setting(format!(
                "unknown device `{text}`: {HOW_TO_DESCRIBE}, or name one of {}",
                listed.join(", ")
            ))
        })
    }
}

/// What tells one GPU from another: `MI300X` of `AMD Instinct MI300X VF`, `890M` of `Ryzen AI 9 w/ Radeon 890M`.
fn model_name(sold_as: &str) -> String {
    const BRANDING: [&str; 8] = ["AMD", "INSTINCT", "AI", "GRAPHICS", "VF", "OAM", "TM", "ACCELERATOR"];
    let uppercase = sold_as.to_uppercase().replace("RADEON", "");
    let gpu = uppercase.rsplit("W/").next().unwrap_or_default();
    gpu.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !BRANDING.contains(word)).collect()
}

const HOW_TO_DESCRIBE: &str = "give its processor and compute units as `rocminfo` prints them, such as `gfx1201:64`, \
    and for one with several XCCs their number too, as in `gfx942:80:4`";

/// `gfx1201:64`, or with XCCs `gfx942:80:4`.
fn by_its_parts(text: &str) -> Result<Device, Problem> {
    let count = |part: &str| {
        let count = part.trim().parse().ok().filter(|count| PLAUSIBLE_COUNTS.contains(count));
        count.ok_or_else(|| Problem::setting(format!("`{text}` is no device: {HOW_TO_DESCRIBE}")))
    };
    let mut parts = text.splitn(3, ':');
    let processor = parts.next().unwrap_or_default();
    let cus = count(parts.next().unwrap_or_default())?;
    let xccs = parts.next().map(count).transpose()?;
    let description =
        Description { target: &processor.parse()?, product: "", cus, xccs, wave_slots_per_cu: None };
    Device::described(&description).ok_or_else(|| {
        Problem::setting(format!("a GPU of {processor} has several XCCs; add their number, as in `{text}:8`"))
    })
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
        device.parse::<Device>().unwrap().scratch(bytes_per_lane, wave_size, Runtime::default())
    }

    // The request that an MI200 made in JuliaGPU/AMDGPU.jl issue 338.
    #[test]
    fn matches_a_request_seen_on_a_gpu() {
        assert_eq!(scratch("AMD Instinct MI210", 16480, 64).bytes, 16480 * 64 * 32 * 104);
    }

    #[test]
    fn names_are_read_as_drivers_print_them() {
        for (name, processor, cus) in [
            ("AMD Instinct MI300X VF", "gfx942", 304),
            ("AMD Radeon 8060S Graphics", "gfx1151", 40),
            ("AMD Radeon AI PRO R9700", "gfx1201", 64),
            ("AMD Radeon RX 9070", "gfx1201", 56),
            ("AMD Ryzen 7 7840U w/ Radeon 780M Graphics", "gfx1103", 12),
        ] {
            let device: Device = name.parse().unwrap();
            assert_eq!((device.processor(), device.0.cus), (processor, cus), "{name}");
        }
    }

    #[test]
    fn the_largest_retained_size_is_the_last_that_fits() {
        for (device, wave_size, most) in [("mi100", 64, 592), ("MI250X", 64, 640), ("RX 7900 XTX", 32, 1488)]
        {
            let within = scratch(device, most, wave_size);
            let beyond = scratch(device, most + 1, wave_size);
            assert_eq!(within.retained_bytes_per_lane, most);
            assert!(within.bytes <= within.retained_bytes && beyond.bytes > within.retained_bytes);
        }
    }
}

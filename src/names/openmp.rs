//! The symbols of OpenMP's target regions.

/// Whether this is the symbol or the type of something that OpenMP's runtime keeps in LDS.
pub fn is_openmp_state(name: &str) -> bool {
    ["N4ompx5state", "ompx::state::", "SharedMemorySmartStack", "SharedMemVariableSharingSpace", "IsSPMDMode"]
        .iter()
        .any(|part| name.contains(part))
}

/// How the symbol of a target region begins.
pub const OPENMP_PREFIX: &str = "__omp_offloading_";

/// An OpenMP target region: `__omp_offloading_<device>_<file>_<function>_l<line>[_<count>]`.
pub struct Region<'a> {
    /// The source file's device and inode, or a hash of its path.
    pub file: (&'a str, &'a str),
    pub function: &'a str,
    /// The line, and which of that line's regions it is.
    pub position: (u32, u32),
}

impl<'a> Region<'a> {
    pub fn of(symbol: &'a str) -> Option<Self> {
        let (device, rest) = symbol.strip_prefix(OPENMP_PREFIX)?.split_once('_')?;
        let (file, rest) = rest.split_once('_')?;
        let (function, position) = rest.rsplit_once("_l")?;
        if function.starts_with(OPENMP_PREFIX) {
            return None;
        }
        let (line, count) = position.split_once('_').unwrap_or((position, "0"));
        Some(Self { file: (device, file), function, position: (line.parse().ok()?, count.parse().ok()?) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regions() {
        let region = Region::of("__omp_offloading_801_2c0f1__Z6do_l1lPf_l12_2").unwrap();
        assert_eq!(
            (region.file, region.function, region.position),
            (("801", "2c0f1"), "_Z6do_l1lPf", (12, 2))
        );
    }
}

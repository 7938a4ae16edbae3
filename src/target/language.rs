//! The language that a kernel was written in.

use serde::{Deserialize, Serialize};

use super::Producer;
use crate::names::{OPENMP_PREFIX, julia};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Hip,
    OpenCl,
    OpenMp,
    /// With OpenMP's directives.
    Fortran,
    Triton,
    Julia,
    Rust,
    /// Nothing tells, so advice is given as IR.
    Unknown,
}

impl Language {
    /// `front_end` is what the module or the metadata shows.
    pub fn of(kernel: &str, producer: Option<&Producer>, front_end: Option<Self>) -> Self {
        let is_made_by = |name: &str| producer.is_some_and(|producer| producer.text.contains(name));
        match front_end {
            // Flang's names for procedures begin like this.
            _ if kernel.starts_with(OPENMP_PREFIX) && (is_made_by("flang") || kernel.contains("__Q")) => {
                Self::Fortran
            }
            _ if kernel.starts_with(OPENMP_PREFIX) => Self::OpenMp,
            _ if producer.is_some_and(Producer::is_julia) => Self::Julia,
            None if julia::numbered(kernel).is_some() => Self::Julia,
            _ if is_made_by("rustc") || is_made_by("-rust-") => Self::Rust,
            // OpenCL mangles no kernel's name. SYCL, which runs on HIP, describes its arguments as OpenCL does.
            Some(Self::OpenCl) if kernel.starts_with("_Z") => Self::Hip,
            Some(language) => language,
            None if kernel.starts_with("_Z") || is_made_by("clang") => Self::Hip,
            None => Self::Unknown,
        }
    }
}

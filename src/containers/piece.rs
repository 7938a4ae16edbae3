//! One thing that a container holds, not yet opened.

use std::fmt;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::compression::Compressed;
use super::passed::Skip;
use super::unpack::Packed;
use crate::support::problem::Problem;
use crate::target::Target;

/// Every source within a piece repeats its label. No file system has longer paths.
const LONGEST_LABEL: usize = 4096;

pub struct Piece<'a> {
    /// Its step in a source. Empty if the container's own name says enough.
    pub label: String,
    pub data: Data<'a>,
    pub role: Role,
    pub target: Option<Target>,
    /// For a stage of a Triton kernel, the position of its metadata among the container's pieces.
    pub metadata: Option<usize>,
}

/// The pieces of one bundle or offload binary, and its length.
pub type Wrapper<'a> = (Vec<Piece<'a>>, u64);

#[derive(Clone)]
pub enum Data<'a> {
    Stored(&'a [u8]),
    Compressed(Compressed<'a>),
    Packed(Packed<'a>),
    /// A member of a thin archive.
    File(PathBuf),
    /// The part of a kpack archive that belongs to one library.
    InKpack {
        archive: PathBuf,
        library: String,
    },
    /// A kpack archive has code for the library of this name.
    KpackServes(String),
    /// A library whose code some kpack archive must have, and what to say if none does.
    Awaited {
        library: String,
        cause: Problem,
    },
    DeadLink,
    Skipped(Skip),
    Broken(Problem),
}

/// What is expected of some bytes, which decides whether it is an error that they hold no device code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The user named the file.
    Named,
    /// One of many in a folder or archive, so it may be unrelated.
    Member,
    /// Its wrapper says that it is device code.
    Device,
}

impl<'a> Piece<'a> {
    pub fn new(label: impl AsRef<str>, data: Data<'a>, role: Role) -> Self {
        Self {
            label: label.as_ref().chars().take(LONGEST_LABEL).collect(),
            data,
            role,
            target: None,
            metadata: None,
        }
    }

    /// The rest of a container, after the last piece that could be listed.
    pub fn broken(cause: Problem) -> Self {
        Self::new("", Data::Broken(cause), Role::Device)
    }

    /// The code for an offload ID such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`. `None` for the host's.
    pub fn offloaded(id: &str, data: Data<'a>) -> Option<Self> {
        if id.starts_with("host-") {
            return None;
        }
        let (data, target) = if id.contains("spirv") {
            (Data::Skipped(Skip::Spirv), None)
        } else if id.contains("amdgcn") || id.contains("amdgpu") || id.contains("gfx") {
            (data, Target::of_offload_id(id))
        } else {
            // The content decides, so that a damaged ID does not hide a code object.
            return Some(Self::new(id, data, Role::Member));
        };
        let label = target.as_ref().map_or_else(|| id.to_owned(), Target::to_string);
        Some(Self { target, ..Self::new(label, data, Role::Device) })
    }

    /// Roughly how much work it is.
    pub fn size(&self) -> u64 {
        match &self.data {
            Data::Stored(bytes) => bytes.len() as u64,
            Data::Compressed(compressed) => compressed.stream.len() as u64,
            Data::Packed(packed) => packed.size(),
            _ => 0,
        }
    }
}

/// Numbers repeated labels, as of two archive members with one name, so that no two pieces share a source.
pub fn tell_apart(pieces: &mut [Piece<'_>]) {
    let mut seen: FxHashMap<String, usize> = FxHashMap::default();
    for piece in pieces.iter_mut().filter(|piece| !piece.label.is_empty()) {
        let number = *seen.entry(piece.label.clone()).and_modify(|number| *number += 1).or_insert(1);
        if number > 1 {
            piece.label = format!("{} #{number}", piece.label);
        }
    }
}

/// A file, and the steps into it.
#[derive(Debug, Clone)]
pub struct Place<'a> {
    pub file: &'a str,
    pub steps: String,
}

impl Place<'_> {
    pub fn then(&self, step: &str) -> Self {
        Self { file: self.file, steps: joined(&self.steps, step) }
    }
}

pub fn joined(steps: &str, step: &str) -> String {
    let comma = if steps.is_empty() || step.is_empty() { "" } else { ", " };
    format!("{steps}{comma}{step}")
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.steps.is_empty() {
            f.write_str(self.file)
        } else {
            write!(f, "{}({})", self.file, self.steps)
        }
    }
}

//! ROCm's kpack archives, and the libraries whose device code was moved into them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::compression::{self, Compressed, Method};
use super::form::KPACK_MAGIC;
use super::passed::Skip;
use super::piece::{Data, Piece, Role, joined};
use crate::support::le_reader::{LeReader, damaged};
use crate::support::message_pack;
use crate::support::problem::Problem;
use crate::target::Target;

const ANY_PROCESSOR: &str = "@GFXARCH@";
/// What stands in a processor's place for code that is compiled when it is loaded.
const SPIRV: &str = "amdgcnspirv";
/// A library lists one for each family of processors.
const MOST_SEARCH_PATHS: usize = 256;

#[derive(Deserialize)]
struct Index {
    /// By library, or `library#n` for its nth bundle, and then by processor.
    toc: BTreeMap<String, BTreeMap<String, Entry>>,
    compression_scheme: Option<String>,
    #[serde(default)]
    blobs: Vec<Blob>,
    zstd_offset: Option<u64>,
}

#[derive(Deserialize)]
struct Entry {
    ordinal: usize,
}

#[derive(Deserialize)]
struct Blob {
    offset: u64,
    size: u64,
}

/// The code objects in an archive: all of them, or those of one library.
pub fn members<'a>(bytes: &'a [u8], library: Option<&str>) -> Result<Vec<Piece<'a>>, Problem> {
    let damaged = |cause: &str| damaged("kpack archive", cause);
    let mut header = LeReader::at(bytes, KPACK_MAGIC.len() as u64);
    let (version, index_at) =
        header.u32().zip(header.u64()).ok_or_else(|| damaged("its header is incomplete"))?;
    if version != 1 {
        return Err(Problem::input(format!(
            "the kpack archive has version {version}; version 1 is supported"
        )));
    }
    let index: Index = message_pack::decode(LeReader::at(bytes, index_at).rest())
        .map_err(|cause| damaged(&format!("its index is unreadable ({cause})")))?;
    let (blobs, is_compressed) = match index.compression_scheme.as_deref().unwrap_or("none") {
        "none" => (
            index.blobs.iter().map(|blob| LeReader::at(bytes, blob.offset).bytes(blob.size)).collect(),
            false,
        ),
        "zstd-per-kernel" => (index.zstd_offset.and_then(|offset| frames(bytes, offset)), true),
        other => {
            return Err(Problem::input(format!(
                "the kpack archive is compressed with `{other}`, which is not supported"
            )));
        }
    };
    let blobs: Vec<&[u8]> = blobs.ok_or_else(|| damaged("a code object lies outside it"))?;
    let data = |entry: &Entry| {
        let stream =
            *blobs.get(entry.ordinal).ok_or_else(|| damaged("its index lists a missing code object"))?;
        if !is_compressed {
            return Ok(Data::Stored(stream));
        }
        let size = compression::frame_size(stream)?;
        Ok(Data::Compressed(Compressed { method: Method::Zstd, stream, size }))
    };
    let belongs = |key: &str| {
        library.is_none_or(|name| {
            key.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('#'))
        })
    };
    let mut pieces = Vec::new();
    let mut used = FxHashSet::default();
    for (key, entries) in index.toc.iter().filter(|(key, _)| belongs(key)) {
        let name = key.rsplit_once('#').map_or(key.as_str(), |(name, _)| name);
        pieces.push(Piece::new("", Data::KpackServes(name.to_owned()), Role::Member));
        for (processor, entry) in entries {
            // Entries that share a code object would let a small file cause any amount of work.
            let data =
                if used.insert(entry.ordinal) { data(entry) } else { Err(damaged("its entries overlap")) };
            let data = if processor.contains(SPIRV) { Ok(Data::Skipped(Skip::Spirv)) } else { data };
            let piece = Piece::new(joined(key, processor), data.unwrap_or_else(Data::Broken), Role::Device);
            pieces.push(Piece { target: Target::within(processor), ..piece });
        }
    }
    Ok(pieces)
}

fn frames(bytes: &[u8], offset: u64) -> Option<Vec<&[u8]>> {
    let mut fields = LeReader::at(bytes, offset);
    (0..fields.u32()?).map(|_| fields.u32().and_then(|length| fields.bytes(length.into()))).collect()
}

/// Where a library's archives may be.
#[derive(Clone, Copy, Default)]
pub struct Surroundings<'a> {
    /// The library, if it is a file of its own.
    pub path: Option<&'a Path>,
    /// The archives that the same folder holds, which are read anyway.
    pub archives: &'a [PathBuf],
}

#[derive(Deserialize)]
struct Reference {
    kernel_name: String,
    kpack_search_paths: Vec<String>,
}

/// The archives that a library's `.rocm_kpack_ref` section points to.
pub fn referenced(section: &[u8], around: &Surroundings<'_>) -> Result<Vec<Piece<'static>>, Problem> {
    let Reference { kernel_name, kpack_search_paths: patterns } =
        message_pack::decode(section).map_err(|cause| damaged("reference to kpack archives", cause))?;
    if patterns.len() > MOST_SEARCH_PATHS {
        return Err(Problem::input(format!(
            "it lists more kpack archives than the limit of {MOST_SEARCH_PATHS}"
        )));
    }
    let mut pieces = Vec::new();
    // The runtime starts from where the library really is, not from a link to it.
    if let Some(library) = around.path.and_then(|path| path.canonicalize().ok()) {
        let folder = library.parent().unwrap_or(&library);
        let mut seen = FxHashSet::default();
        for (label, archive) in patterns.iter().flat_map(|pattern| existing(folder, pattern)) {
            if seen.insert(archive.clone()) && !around.archives.contains(&archive) {
                let data = Data::InKpack { archive, library: kernel_name.clone() };
                pieces.push(Piece::new(label, data, Role::Device));
            }
        }
    }
    let cause = Problem::input(format!(
        "its device code is in kpack archives that are not here or do not list it ({}); install them, or give them too",
        patterns.join(", ")
    ));
    pieces.push(Piece::new("", Data::Awaited { library: kernel_name, cause }, Role::Member));
    Ok(pieces)
}

/// The files that a search path stands for: as it spells them, and where they really are.
fn existing(folder: &Path, pattern: &str) -> Vec<(String, PathBuf)> {
    let spellings = match pattern.find(ANY_PROCESSOR) {
        None => vec![pattern.to_owned()],
        Some(at) => {
            let start = pattern[..at].rfind('/').map_or(0, |slash| slash + 1);
            let end = pattern[at..].find('/').map_or(pattern.len(), |slash| at + slash);
            let listed = std::fs::read_dir(folder.join(&pattern[..start])).into_iter().flatten().flatten();
            let names = listed.filter_map(|entry| entry.file_name().into_string().ok());
            let mut names: Vec<String> = names.filter(|name| fits(&pattern[start..end], name)).collect();
            names.sort();
            names.iter().map(|name| [&pattern[..start], name, &pattern[end..]].concat()).collect()
        }
    };
    let real = |spelling: &str| folder.join(spelling).canonicalize().ok().filter(|path| path.is_file());
    spellings.into_iter().filter_map(|spelling| real(&spelling).map(|path| (spelling, path))).collect()
}

fn fits(pattern: &str, name: &str) -> bool {
    let Some((before, after)) = pattern.split_once(ANY_PROCESSOR) else { return pattern == name };
    let processor = name.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
    processor.is_some_and(|processor| processor.starts_with("gfx") || processor == SPIRV)
}

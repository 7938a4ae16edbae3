//! Static archives, tar files, and zip files such as Python wheels.

use std::io::{Cursor, Read};
use std::path::Path;

use object::read::archive::{ArchiveFile, ArchiveMember};
use zip::ZipArchive;

use super::limits::{self, Allowance};
use super::passed::Skip;
use super::piece::{Data, Piece, Role};
use super::{form, stages, triton};
use crate::support::le_reader::{LeReader, damaged};

const TAR_BLOCK_BYTES: usize = 512;

/// `path` is where the archive lies, if it is a file of its own: a thin one only names its members.
pub fn static_members<'a>(bytes: &'a [u8], path: Option<&Path>) -> Result<Vec<Piece<'a>>, String> {
    let damaged = |cause: object::Error| damaged("static archive", cause);
    let archive = ArchiveFile::parse(bytes).map_err(damaged)?;
    let folder = match (archive.is_thin(), path.and_then(Path::parent)) {
        (true, None) => {
            return Err("a thin archive only names its members, so it is read only as a file".into());
        }
        (thin, folder) => folder.filter(|_| thin),
    };
    let piece = |member: ArchiveMember<'a>| {
        let name = String::from_utf8_lossy(member.name());
        let data = match folder {
            Some(folder) => Data::File(folder.join(&*name)),
            None => Data::Stored(member.data(bytes)?),
        };
        Ok(Piece::new(name, data, Role::Member))
    };
    let mut pieces = Vec::new();
    for member in archive.members().take(limits::MEMBERS as usize + 1) {
        match member.and_then(piece) {
            Ok(piece) => pieces.push(piece),
            Err(cause) => {
                pieces.push(Piece::broken(damaged(cause)));
                return Ok(pieces);
            }
        }
    }
    // Only the index shows a cut that falls between two members.
    let indexed = archive.symbols().ok().flatten().into_iter().flatten().map_while(Result::ok);
    if let Some(last) = indexed.map(|symbol| symbol.offset().0).max().filter(|&at| at >= bytes.len() as u64) {
        let cause = format!("it has {} bytes, but its index lists a member at offset {last}", bytes.len());
        pieces.push(Piece::broken(crate::support::le_reader::damaged("static archive", cause)));
    }
    Ok(pieces)
}

pub struct ZipMember<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    index: usize,
    pub size: u64,
}

pub fn zip_members(bytes: &[u8]) -> Result<Vec<Piece<'_>>, String> {
    let damaged = |cause| damaged("zip file", cause);
    let archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    if archive.offset() != 0 {
        // What was found is then the directory of a zip file stored within this one.
        return Err(crate::support::le_reader::damaged("zip file", "its directory is missing"));
    }
    if archive.len() as u64 > limits::MEMBERS {
        return Err(limits::too_many_members());
    }
    let mut pieces = Vec::new();
    for (index, name) in archive.file_names().enumerate() {
        let (name, entry) = (name.map_err(damaged)?, archive.by_index_data(index).map_err(damaged)?);
        if !name.ends_with('/') {
            let member = ZipMember { archive: archive.clone(), index, size: entry.size() };
            pieces.push(Piece::new(name, Data::Zipped(member), Role::Member));
        }
    }
    arrange_as_folder(&mut pieces);
    if archive.has_duplicate_names() {
        pieces.push(Piece::broken(
            "the zip file repeats a member's name, and only one such member is read".into(),
        ));
    }
    Ok(pieces)
}

pub fn tar_members(bytes: &[u8]) -> Result<Vec<Piece<'_>>, String> {
    let mut archive = tar::Archive::new(Cursor::new(bytes));
    let (mut pieces, mut damage) = (Vec::new(), None);
    let entries = archive.entries_with_seek().map_err(|cause| damaged("tar file", cause))?;
    for entry in entries.take(limits::MEMBERS as usize + 1) {
        let entry = match entry {
            Ok(entry) => entry,
            Err(cause) => {
                damage = Some(damaged("tar file", cause));
                break;
            }
        };
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let data = match entry.header().entry_type() {
            tar::EntryType::Regular | tar::EntryType::Continuous => {
                LeReader::at(bytes, entry.raw_file_position()).bytes(entry.size()).map_or_else(
                    || Data::Broken(damaged("tar file", "it ends within this member")),
                    Data::Stored,
                )
            }
            tar::EntryType::GNUSparse => {
                Data::Broken("it is a sparse member of a tar file; unpack that first".into())
            }
            _ => continue,
        };
        pieces.push(Piece::new(name, data, Role::Member));
    }
    // Only the blank block at its end shows that no member was cut off.
    let is_whole =
        bytes.last_chunk::<TAR_BLOCK_BYTES>().is_some_and(|block| block.iter().all(|&byte| byte == 0));
    let is_told = pieces.last().is_some_and(|piece| matches!(piece.data, Data::Broken(_)));
    if !is_whole && !is_told {
        damage.get_or_insert_with(|| damaged("tar file", "its end is missing"));
    }
    arrange_as_folder(&mut pieces);
    pieces.extend(damage.map(Piece::broken));
    Ok(pieces)
}

/// Sorts the members of an archive, leaves out earlier stages, and points Triton's kernels to their metadata.
fn arrange_as_folder(pieces: &mut [Piece<'_>]) {
    pieces.sort_by(|a, b| a.label.cmp(&b.label));
    let superseded = stages::superseded(&Vec::from_iter(pieces.iter().map(|piece| piece.label.as_str())));
    for (position, is_superseded) in superseded.into_iter().enumerate() {
        if is_superseded {
            pieces[position].data = Data::Skipped(Skip::EarlierStage);
        } else if let Some(name) = triton::metadata_name(&pieces[position].label) {
            pieces[position].metadata = pieces.binary_search_by(|piece| piece.label.cmp(&name)).ok();
        }
    }
}

impl ZipMember<'_> {
    /// The member's bytes; only the first of them, if those show that it is of no interest.
    pub fn expand(&self, allowance: &Allowance) -> Result<Vec<u8>, String> {
        let damaged = |cause| damaged("zip member", cause);
        let mut archive = self.archive.clone();
        let member = archive.by_index(self.index).map_err(|cause| format!("cannot unzip it: {cause}"))?;
        let mut member = member.take(self.size.saturating_add(1));
        let head = form::read_head(&mut member).map_err(damaged)?;
        if !form::is_worth_reading(&head) {
            return Ok(head);
        }
        let mut bytes = allowance.buffer(self.size)?;
        match head.as_slice().chain(member).read_to_end(&mut bytes).map_err(damaged)? as u64 {
            size if size == self.size => Ok(bytes),
            _ => Err(crate::support::le_reader::damaged("zip member", "its size is not the one declared")),
        }
    }
}

//! Static archives, tar files, and zip files such as Python wheels.

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::time::Duration;

use object::read::archive::{ArchiveFile, ArchiveMember};
use rustc_hash::FxHashMap;
use zip::ZipArchive;

use super::form::TAR_BLOCK_BYTES;
use super::passed::Skip;
use super::piece::{Data, Piece, Role};
use super::stages::{self, Standing};
use super::unpack::Packed;
use super::{limits, names, triton};
use crate::support::le_reader::{self, LeReader, damaged};
use crate::support::problem::Problem;

/// As many links in a row as Linux follows.
const MOST_LINKS: usize = 40;

/// A file in an archive of a folder, and when it was last changed.
type Member<'a> = (Piece<'a>, Option<Duration>);

/// `path` is where the archive lies, if it is a file of its own: a thin one only names its members.
pub fn static_members<'a>(bytes: &'a [u8], path: Option<&Path>) -> Result<Vec<Piece<'a>>, Problem> {
    let damaged = |cause: object::Error| damaged("static archive", cause);
    let archive = ArchiveFile::parse(bytes).map_err(damaged)?;
    let folder = path.and_then(Path::parent);
    if archive.is_thin() && folder.is_none() {
        return Err(Problem::input("a thin archive only names its members, so it is read only as a file"));
    }
    let piece = |member: ArchiveMember<'a>| {
        let name = String::from_utf8_lossy(member.name());
        let data = match folder {
            Some(folder) if archive.is_thin() => Data::File(folder.join(&*name)),
            _ => Data::Stored(member.data(bytes)?),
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
        pieces.push(Piece::broken(le_reader::damaged("static archive", cause)));
    }
    Ok(pieces)
}

pub fn zip_members(bytes: &[u8]) -> Result<Vec<Piece<'_>>, Problem> {
    let damaged = |cause| damaged("zip file", cause);
    let archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    if archive.offset() != 0 && !bytes.starts_with(b"#!") {
        // What was found is then the directory of a zip file stored within this one.
        return Err(le_reader::damaged("zip file", "its directory is missing"));
    }
    if archive.len() as u64 > limits::MEMBERS {
        return Err(limits::too_many_members());
    }
    let mut members = Vec::new();
    let mut links = Vec::new();
    for (index, name) in archive.file_names().enumerate() {
        let name = name.map_err(damaged)?;
        let entry = archive.by_index_data(index).map_err(damaged)?;
        let packed = Packed::ZipMember { archive: archive.clone(), index, size: entry.size() };
        if entry.is_symlink() {
            let target = packed.read_link()?;
            links.push(Link::symbolic(name.into_owned(), &target));
        } else if !name.ends_with('/') {
            members.push((
                Piece::new(name, Data::Packed(packed), Role::Member),
                entry.last_modified().map(zip_time),
            ));
        }
    }
    let mut pieces = arrange_as_folder(members, &links);
    if archive.has_duplicate_names() {
        let cause = "the zip file repeats a member's name, and only one such member is read";
        pieces.push(Piece::broken(Problem::input(cause)));
    }
    Ok(pieces)
}

/// It keeps the order of times, and their distance within a day. Zip counts in twos of seconds, taken here for ones.
fn zip_time(time: zip::DateTime) -> Duration {
    let minutes = (u64::from(time.datepart()) * 24 + u64::from(time.hour())) * 60 + u64::from(time.minute());
    Duration::from_secs(minutes * 30 + u64::from(time.second() / 2))
}

pub fn tar_members(bytes: &[u8]) -> Result<Vec<Piece<'_>>, Problem> {
    let mut archive = tar::Archive::new(Cursor::new(bytes));
    // Another tar file may follow the blank blocks that end this one.
    archive.set_ignore_zeros(true);
    let mut members: Vec<Member<'_>> = Vec::new();
    let mut links = Vec::new();
    let mut damage = None;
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
        let target = String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
        let data = match entry.header().entry_type() {
            // The oldest format marks a folder only by its name.
            _ if name.ends_with('/') => continue,
            tar::EntryType::Regular | tar::EntryType::Continuous => {
                match LeReader::at(bytes, entry.raw_file_position()).bytes(entry.size()) {
                    Some(stored) => Data::Stored(stored),
                    None => Data::Broken(damaged("tar file", "it ends within this member")),
                }
            }
            tar::EntryType::GNUSparse => {
                Data::Broken(Problem::input("it is a sparse member of a tar file; unpack that first"))
            }
            tar::EntryType::Symlink => {
                links.push(Link::symbolic(name, &target));
                continue;
            }
            tar::EntryType::Link => {
                links.push(Link { name, target: path_clean::clean(target) });
                continue;
            }
            _ => continue,
        };
        let changed = entry.header().mtime().ok().map(Duration::from_secs);
        members.push((Piece::new(name, data, Role::Member), changed));
    }
    // Only the blank block at its end shows that no member was cut off.
    let is_whole =
        bytes.last_chunk::<TAR_BLOCK_BYTES>().is_some_and(|block| block.iter().all(|&byte| byte == 0));
    let is_told = members.last().is_some_and(|(piece, _)| matches!(piece.data, Data::Broken(_)));
    if !is_whole && !is_told {
        damage.get_or_insert_with(|| damaged("tar file", "its end is missing"));
    }
    let mut pieces = arrange_as_folder(members, &links);
    pieces.extend(damage.map(Piece::broken));
    Ok(pieces)
}

struct Link {
    name: String,
    /// From the archive's root.
    target: PathBuf,
}

impl Link {
    fn symbolic(name: String, target: &str) -> Self {
        Self { target: path_clean::clean(Path::new(&name).with_file_name(target)), name }
    }
}

/// Sorts the members of an archive, leaves out earlier stages, and points Triton's kernels to their metadata.
fn arrange_as_folder<'a>(mut members: Vec<Member<'a>>, links: &[Link]) -> Vec<Piece<'a>> {
    follow_links(&mut members, links);
    members.sort_by(|(one, _), (other, _)| one.label.cmp(&other.label));
    let files = Vec::from_iter(members.iter().map(|(piece, changed)| (piece.label.as_str(), *changed)));
    let standings = stages::standings(&files);
    let mut pieces = Vec::from_iter(members.into_iter().map(|(piece, _)| piece));
    for (position, standing) in standings.into_iter().enumerate() {
        match standing {
            Standing::Superseded => pieces[position].data = Data::Skipped(Skip::EarlierStage),
            Standing::Newer(problem) => pieces[position].data = Data::Broken(problem),
            Standing::Last => {
                pieces[position].metadata = triton::metadata_names(&pieces[position].label)
                    .iter()
                    .find_map(|name| pieces.binary_search_by(|piece| piece.label.cmp(name)).ok());
            }
        }
    }
    pieces
}

/// Makes members of the links whose names matter, which are Triton's. Any other link only repeats a member.
fn follow_links(members: &mut Vec<Member<'_>>, links: &[Link]) {
    let targets: FxHashMap<PathBuf, &PathBuf> =
        links.iter().map(|link| (path_clean::clean(&link.name), &link.target)).collect();
    let positions: FxHashMap<PathBuf, usize> =
        members.iter().map(|(piece, _)| path_clean::clean(&piece.label)).zip(0..).collect();
    let mut is_renamed = vec![false; members.len()];
    for link in links {
        let is_stage = triton::is_stage(&link.name);
        if !is_stage && !names::is_json(names::uncompressed(&link.name)) {
            continue;
        }
        let chain = std::iter::successors(Some(&link.target), |target| targets.get(*target).copied());
        let (data, changed) = match chain.take(MOST_LINKS).find_map(|target| positions.get(target)) {
            Some(&position) => {
                let (piece, changed) = &members[position];
                is_renamed[position] |= is_stage && !triton::is_stage(&piece.label);
                (piece.data.clone(), *changed)
            }
            None => (Data::DeadLink, None),
        };
        members.push((Piece::new(&link.name, data, Role::Member), changed));
    }
    let mut is_renamed = is_renamed.into_iter();
    members.retain(|_| is_renamed.next() != Some(true));
}

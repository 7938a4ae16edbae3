//! Opens files and containers, in parallel, until it reaches device code.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::file::{Contents, is_stream};
use super::form::Form;
use super::kpack::{self, Surroundings};
use super::limits::Allowance;
use super::passed::{PassedOver, Skip};
use super::piece::{self, Data, Piece, Place, Role};
use super::progress::Progress;
use super::scan::{Buffer, Content, Item, Scan};
use super::stages::{self, Standing};
use super::triton::{self, TritonLaunch};
use super::unpack::Packed;
use super::verdict::{self, Verdict};
use super::{archive, bundle, embedded, folder, host, host_bitcode, identify, names, signature, sqlite};
use crate::support::problem::{Problem, ProblemKind};
use crate::target::Target;

pub struct Walk<'a, T> {
    pub visit: &'a (dyn Fn(&Item<'_>) -> Result<T, Problem> + Sync),
    pub progress: &'a Progress,
}

/// Where some bytes were found.
#[derive(Clone)]
struct Site<'a> {
    place: Place<'a>,
    role: Role,
    target: Option<Target>,
    depth: u32,
    file_bytes: usize,
    /// Its part of the progress bar.
    share: u64,
    surroundings: Surroundings<'a>,
    triton: Option<&'a TritonLaunch>,
}

impl Site<'_> {
    /// The name of what lies here, once it is decompressed.
    fn name(&self) -> &str {
        names::uncompressed(if self.place.steps.is_empty() { self.place.file } else { &self.place.steps })
    }
}

/// The file on disk that some bytes come from.
struct Origin {
    contents: Contents,
    allowance: Allowance,
}

impl Origin {
    fn unless_refused<T>(&self, scan: Scan<T>, site: &Site<'_>) -> Scan<T> {
        self.allowance.refusal().map_or(scan, |cause| failure(&site.place, cause.clone()))
    }
}

impl<T: Send> Walk<'_, T> {
    pub fn paths(&self, paths: &[PathBuf]) -> Vec<Scan<T>> {
        let size = |path: &PathBuf| path.metadata().map_or(0, |metadata| metadata.len());
        in_parallel(paths, Progress::WHOLE, size, |path, share| {
            let is_folder = !is_stream(path) && path.is_dir();
            let scan =
                if is_folder { self.folder(path, share) } else { self.file(path, Role::Named, &[], share) };
            or_no_code(scan, path.display())
        })
    }

    pub fn in_memory(&self, Buffer { name, bytes, triton_metadata }: &Buffer<'_>) -> Scan<T> {
        let place = Place { file: name, steps: String::new() };
        let launch = triton_metadata.as_ref().map(|json| triton::parse("its JSON", Ok(json.as_bytes())));
        let triton = match launch {
            Some(Ok(None)) => {
                return failure(&place, Problem::input("its metadata is not Triton's: it lacks `shared`"));
            }
            Some(Err(cause)) => return failure(&place, cause),
            Some(Ok(launch)) => launch,
            None => None,
        };
        let site = Site {
            place,
            role: Role::Named,
            target: None,
            depth: 0,
            file_bytes: bytes.len(),
            share: 0,
            surroundings: Surroundings::default(),
            triton: triton.as_ref(),
        };
        let origin =
            Origin { contents: Contents::Read(Vec::new()), allowance: Allowance::for_file(bytes.len()) };
        or_no_code(origin.unless_refused(self.bytes(bytes, &site, &origin), &site), name)
    }

    fn folder(&self, root: &Path, share: u64) -> Scan<T> {
        let folder::Listing { files, dead_links, problems } = folder::list(root);
        let names = Vec::from_iter(files.iter().map(|file| file.path.to_string_lossy()));
        let archives = files.iter().zip(&names).filter(|(_, name)| name.ends_with(names::KPACK));
        let archives = Vec::from_iter(archives.filter_map(|(file, _)| file.path.canonicalize().ok()));
        let dated =
            Vec::from_iter(names.iter().zip(&files).map(|(name, file)| (name.as_ref(), file.changed)));
        let files = Vec::from_iter(files.iter().zip(stages::standings(&dated)));
        let scans = in_parallel(
            &files,
            share,
            |(file, _)| file.size,
            |(file, standing), share| match standing {
                Standing::Last => self.file(&file.path, Role::Member, &archives, share),
                Standing::Superseded => self.skipped(Skip::EarlierStage, share),
                Standing::Newer(problem) => Scan::failed(problem.clone().at(file.path.display())),
            },
        );
        let dead = dead_links.iter().map(|link| dead_link(&link.to_string_lossy(), link.display()));
        scans.into_iter().chain(dead).chain([Scan { problems, ..Scan::default() }]).collect()
    }

    fn file(&self, path: &Path, role: Role, archives: &[PathBuf], share: u64) -> Scan<T> {
        let place = Place { file: &path.to_string_lossy(), steps: String::new() };
        let surroundings = Surroundings { path: if is_stream(path) { None } else { Some(path) }, archives };
        let site =
            Site { place, role, target: None, depth: 0, file_bytes: 0, share, surroundings, triton: None };
        let triton = match triton::beside(path) {
            Ok(triton) => triton,
            Err(cause) => return self.failed(&site, cause),
        };
        let site = Site { triton: triton.as_ref(), ..site };
        let mut scan = self.open(path, &site, |origin| {
            let site = Site { file_bytes: origin.contents.len(), ..site.clone() };
            self.bytes(&origin.contents, &site, origin)
        });
        // A library whose archives were just read through it has nothing left to wait for.
        scan.awaited.retain(|(library, _)| !scan.packed.contains(library));
        scan
    }

    fn open(&self, path: &Path, site: &Site<'_>, read: impl FnOnce(&Origin) -> Scan<T>) -> Scan<T> {
        let origin = match Contents::open(path) {
            Ok(contents) => Origin { allowance: Allowance::for_file(contents.len()), contents },
            Err(cause) => return self.failed(site, cause),
        };
        origin.unless_refused(read(&origin), site)
    }

    fn bytes(&self, bytes: &[u8], site: &Site<'_>, origin: &Origin) -> Scan<T> {
        let name = site.name();
        let mut may_be_unrelated = site.role == Role::Member && !names::is_device_code(name);
        let form = identify::form_of(bytes, may_be_unrelated && !names::is_code_as_text(name));
        if matches!(form, Form::Empty | Form::Unknown | Form::Utf16) && names::is_damaged_code(name, bytes) {
            may_be_unrelated = false;
        }
        let scan = match form {
            Form::CodeObject if !embedded::follows_code_object(bytes) => {
                self.code(Content::CodeObject, bytes, site)
            }
            Form::Assembly => self.code(Content::Assembly, bytes, site),
            Form::Ir => self.code(Content::Ir, bytes, site),
            Form::Compressed(compressor) => {
                let piece = Piece::new("", Data::Packed(Packed::File(compressor, bytes)), site.role);
                self.container(Ok(vec![piece]), site, origin)
            }
            Form::Bundles => self.container(Ok(bundle::run(bytes)), site, origin),
            Form::TextBundle => self.container(Ok(bundle::of_text(bytes)), site, origin),
            Form::Kpack => self.container(kpack::members(bytes, None), site, origin),
            Form::StaticArchive => {
                self.container(archive::static_members(bytes, site.surroundings.path), site, origin)
            }
            Form::Zip => self.container(archive::zip_members(bytes), site, origin),
            Form::Tar => self.container(archive::tar_members(bytes), site, origin),
            _ => self.search(bytes, form, may_be_unrelated, site, origin),
        };
        origin.contents.release(bytes);
        scan
    }

    /// Looks for device code in a form that usually holds something else.
    fn search(
        &self,
        bytes: &[u8],
        form: Form,
        may_be_unrelated: bool,
        site: &Site<'_>,
        origin: &Origin,
    ) -> Scan<T> {
        let copies;
        let pieces = match form {
            Form::Host if site.role == Role::Device => {
                Err(Problem::input("it should be device code, but is a host file"))
            }
            Form::Host => host::pieces(bytes, &site.surroundings, &origin.contents),
            Form::HostBitcode => {
                copies = host_bitcode::constants(bytes);
                Ok(copies
                    .iter()
                    .flat_map(|constant| host_bitcode::pieces(constant, &origin.contents))
                    .collect())
            }
            Form::Sqlite => match sqlite::rows_with_code(bytes) {
                Ok(rows) => {
                    copies = rows;
                    let pieces = copies.iter().flat_map(|row| embedded::pieces(row, &origin.contents));
                    Ok(pieces.chain(log_of_database(site)).collect())
                }
                Err(problem) => Err(problem),
            },
            Form::SqliteLog if signature::find(bytes).is_some() => Err(Problem::input(
                "it holds device code that SQLite has not yet moved into the database; end the program that writes it, \
                 or run `PRAGMA wal_checkpoint(TRUNCATE)`",
            )),
            Form::Unknown
                if identify::is_all_text(bytes) || (may_be_unrelated && names::is_data(site.name())) =>
            {
                Ok(Vec::new())
            }
            // What a wrapper calls device code must be just that.
            Form::Unknown if site.role == Role::Device => Ok(Vec::new()),
            Form::Unknown | Form::Utf16 | Form::CodeObject => Ok(embedded::pieces(bytes, &origin.contents)),
            _ => Ok(Vec::new()),
        };
        match pieces {
            Ok(pieces) if pieces.is_empty() => {
                match verdict::without_code(form, site.name(), site.role, may_be_unrelated, bytes) {
                    Ok(Verdict::PassOver(reason)) => self.skipped(reason, site.share),
                    Ok(Verdict::Read(content)) => self.code(content, bytes, site),
                    Err(cause) => self.failed(site, cause),
                }
            }
            pieces => self.container(pieces, site, origin),
        }
    }

    fn container(
        &self,
        pieces: Result<Vec<Piece<'_>>, Problem>,
        site: &Site<'_>,
        origin: &Origin,
    ) -> Scan<T> {
        let depth = site.depth + 1;
        let mut pieces =
            match pieces.and_then(|pieces| origin.allowance.admit(pieces.len(), depth).map(|()| pieces)) {
                Ok(pieces) => pieces,
                Err(cause) => return self.failed(site, cause),
            };
        piece::tell_apart(&mut pieces);
        let scans = in_parallel(&pieces, site.share, Piece::size, |piece, share| {
            let place = site.place.then(&piece.label);
            let target = piece.target.clone().or_else(|| site.target.clone());
            let surroundings = Surroundings::default();
            let site = Site { place, role: piece.role, target, depth, share, surroundings, ..*site };
            match piece.metadata.map_or(Ok(None), |position| triton_launch(&pieces[position], origin)) {
                Ok(own) => self.piece(piece, &Site { triton: own.as_ref().or(site.triton), ..site }, origin),
                Err(cause) => self.failed(&site, cause),
            }
        });
        scans.into_iter().collect()
    }

    fn piece(&self, piece: &Piece<'_>, site: &Site<'_>, origin: &Origin) -> Scan<T> {
        let expanded = |bytes: Result<Vec<u8>, Problem>| match bytes {
            Ok(bytes) => self.bytes(&bytes, site, origin),
            Err(cause) => self.failed(site, cause),
        };
        match &piece.data {
            _ if origin.allowance.refusal().is_some() => Scan::default(),
            Data::Stored(bytes) => self.bytes(bytes, site, origin),
            Data::Compressed(compressed) => {
                let bytes = compressed.expand(&origin.allowance);
                origin.contents.release(compressed.stream);
                expanded(bytes)
            }
            Data::Packed(packed) => expanded(packed.expand(site.name(), &origin.allowance)),
            Data::File(path) if !path.is_file() => {
                self.failed(site, Problem::input("this member of a thin archive is missing"))
            }
            Data::File(path) => self.open(path, site, |origin| self.bytes(&origin.contents, site, origin)),
            Data::InKpack { archive, library } => self.open(archive, site, |origin| {
                self.container(kpack::members(&origin.contents, Some(library)), site, origin)
            }),
            Data::KpackServes(library) => Scan { packed: [library.clone()].into(), ..Scan::default() },
            Data::Awaited { library, cause } => {
                let problem = cause.clone().at(&site.place);
                Scan { awaited: vec![(library.clone(), problem)], ..Scan::default() }
            }
            Data::DeadLink => dead_link(site.name(), &site.place),
            Data::Skipped(reason) => self.skipped(*reason, site.share),
            Data::Broken(cause) => self.failed(site, cause.clone()),
        }
    }

    fn code(&self, content: Content, bytes: &[u8], site: &Site<'_>) -> Scan<T> {
        match (self.visit)(&Item {
            source: site.place.to_string(),
            content,
            bytes,
            file_bytes: site.file_bytes,
            target: site.target.clone(),
            triton: site.triton.cloned(),
        }) {
            Ok(result) => {
                self.progress.advance(site.share);
                Scan { results: vec![result], ..Scan::default() }
            }
            Err(cause) => self.failed(site, cause),
        }
    }

    fn skipped(&self, reason: Skip, share: u64) -> Scan<T> {
        self.progress.advance(share);
        Scan { passed_over: PassedOver::one(reason), ..Scan::default() }
    }

    fn failed(&self, site: &Site<'_>, cause: Problem) -> Scan<T> {
        self.progress.advance(site.share);
        failure(&site.place, cause)
    }
}

fn triton_launch(metadata: &Piece<'_>, origin: &Origin) -> Result<Option<TritonLaunch>, Problem> {
    match &metadata.data {
        Data::Stored(bytes) => triton::parse(&metadata.label, Ok(bytes)),
        Data::Packed(packed) => triton::parse(
            &metadata.label,
            packed.expand("", &origin.allowance).as_deref().map_err(Problem::clone),
        ),
        _ => triton::parse(&metadata.label, Err(Problem::input("the archive does not hold its contents"))),
    }
}

/// The write-ahead log beside a database that the user named. In a folder, it is met anyway.
fn log_of_database(site: &Site<'_>) -> Option<Piece<'static>> {
    let mut log = site.surroundings.path?.as_os_str().to_owned();
    log.push("-wal");
    let log = PathBuf::from(log);
    if site.role == Role::Named && log.is_file() {
        Some(Piece::new("write-ahead log", Data::File(log), Role::Member))
    } else {
        None
    }
}

fn dead_link<T>(name: &str, place: impl ToString) -> Scan<T> {
    if names::is_device_code(name) {
        Scan::failed(Problem::input("it is a link that leads to nothing").at(place))
    } else if names::is_compiled_code(name) {
        Scan { passed_over: PassedOver::one(Skip::DeadLink), ..Scan::default() }
    } else {
        Scan::default()
    }
}

fn or_no_code<T>(mut scan: Scan<T>, name: impl ToString) -> Scan<T> {
    if scan.results.is_empty() && scan.problems.is_empty() && scan.awaited.is_empty() {
        let remarks = std::mem::take(&mut scan.passed_over).remarks();
        let causes = ["no AMDGPU device code found in it".to_owned()].into_iter().chain(remarks);
        scan.problems.push(ProblemKind::NoKernel.at(name, causes.collect::<Vec<_>>().join("; ")));
    }
    scan
}

fn failure<T>(place: &Place<'_>, cause: Problem) -> Scan<T> {
    Scan::failed(cause.at(place))
}

/// The outcomes in the order of `items`. Each item gets a part of `share`, by its size.
fn in_parallel<I: Sync, O: Send>(
    items: &[I],
    share: u64,
    size: impl Fn(&I) -> u64 + Sync,
    work: impl Fn(&I, u64) -> O + Sync,
) -> Vec<O> {
    // Starting the threads would take longer than reading one small file.
    if let [only] = items {
        return vec![work(only, share)];
    }
    let weight = |item| u128::from(size(item)) + 1;
    let total: u128 = items.iter().map(weight).sum();
    let part = |item| (u128::from(share) * weight(item) / total.max(1)) as u64;
    // Items differ in size by a factor of thousands, so none may wait behind another.
    items.par_iter().with_max_len(1).map(|item| work(item, part(item))).collect()
}

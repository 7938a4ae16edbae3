//! Opens files and containers, in parallel, until it reaches device code.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::file::{Contents, is_stream};
use super::form::Form;
use super::kpack::{self, Surroundings};
use super::limits::Allowance;
use super::passed::{PassedOver, SPIRV_HAS_NO_FIGURES, Skip};
use super::piece::{self, Data, Piece, Place, Role};
use super::progress::Progress;
use super::scan::{Buffer, Content, Item, Scan};
use super::triton::{self, TritonLaunch};
use super::{archive, bundle, embedded, folder, host, names, stages, text, unpack};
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
    /// Its part of the progress bar.
    share: u64,
    surroundings: Surroundings<'a>,
    triton: Option<&'a TritonLaunch>,
}

/// The file on disk that some bytes come from.
struct Origin {
    contents: Contents,
    allowance: Allowance,
}

impl Origin {
    fn unless_refused<T>(&self, scan: Scan<T>, site: &Site<'_>) -> Scan<T> {
        self.allowance.refusal().map_or(scan, |cause| failure(&site.place, cause))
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
            Some(Ok(None)) => return failure(&place, "its metadata is not Triton's: it lacks `shared`"),
            Some(Err(cause)) => return failure(&place, cause),
            Some(Ok(launch)) => launch,
            None => None,
        };
        let site = Site {
            place,
            role: Role::Named,
            target: None,
            depth: 0,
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
        let names: Vec<_> = files.iter().map(|(path, _)| path.to_string_lossy()).collect();
        let archives = files.iter().zip(&names).filter(|(_, name)| name.ends_with(kpack::EXTENSION));
        let archives: Vec<_> = archives.filter_map(|((path, _), _)| path.canonicalize().ok()).collect();
        let superseded = stages::superseded(&Vec::from_iter(names.iter().map(AsRef::as_ref)));
        let files: Vec<_> = files.iter().zip(superseded).collect();
        let scans = in_parallel(
            &files,
            share,
            |(file, _)| file.1,
            |((path, _), is_superseded), share| {
                if *is_superseded {
                    return self.skipped(Skip::EarlierStage, share);
                }
                self.file(path, Role::Member, &archives, share)
            },
        );
        let dead = dead_links.iter().filter(|link| names::is_compiled_code(&link.to_string_lossy()));
        let dead = dead.map(|_| self.skipped(Skip::DeadLink, 0));
        scans.into_iter().chain(dead).chain([Scan { problems, ..Scan::default() }]).collect()
    }

    fn file(&self, path: &Path, role: Role, archives: &[PathBuf], share: u64) -> Scan<T> {
        let place = Place { file: &path.to_string_lossy(), steps: String::new() };
        let surroundings = Surroundings { path: Some(path).filter(|&path| !is_stream(path)), archives };
        let site = Site { place, role, target: None, depth: 0, share, surroundings, triton: None };
        let triton = match triton::beside(path) {
            Ok(triton) => triton,
            Err(cause) => return self.failed(&site, cause),
        };
        let site = Site { triton: triton.as_ref(), ..site };
        let mut scan = self.open(path, &site, |origin| self.bytes(&origin.contents, &site, origin));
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
        let name = if site.place.steps.is_empty() { site.place.file } else { &site.place.steps };
        let name = unpack::inner_name(name);
        let mut may_be_unrelated = site.role == Role::Member && !names::is_device_code(name);
        let form = Form::of(bytes, may_be_unrelated && !names::is_code_as_text(name));
        if matches!(form, Form::Empty | Form::Unknown | Form::Utf16) && names::is_damaged_code(name, bytes) {
            may_be_unrelated = false;
        }
        let code = |content| self.code(content, bytes, site);
        let skip = |reason| self.skipped(reason, site.share);
        let fail = |cause: &str| self.failed(site, cause);
        let container = |pieces| self.container(pieces, site, origin);
        let scan = match form {
            Form::Bundles => container(Ok(bundle::run(bytes))),
            Form::TextBundle => container(Ok(text::bundled(bytes))),
            Form::Kpack => container(kpack::members(bytes, None)),
            Form::StaticArchive => container(archive::static_members(bytes, site.surroundings.path)),
            Form::Zip => container(archive::zip_members(bytes)),
            Form::Tar => container(archive::tar_members(bytes)),
            Form::Squeezed => container(Ok(vec![Piece::new("", Data::Squeezed(bytes), site.role)])),
            Form::Host if site.role == Role::Device => fail("it should be device code, but is a host file"),
            Form::Host => match host::pieces(bytes, &site.surroundings) {
                Ok(pieces) if pieces.is_empty() && may_be_unrelated => skip(Skip::Unrelated),
                Ok(pieces) if pieces.is_empty() => fail("it is a host file with no device code for AMD GPUs"),
                pieces => container(pieces),
            },
            Form::EmbeddingIr => match &embedded::wrappers(bytes)[..] {
                [] if may_be_unrelated => skip(Skip::Embedded),
                [] => fail("it is the host's bitcode, whose device code can be read once it is linked"),
                wrappers => container(Ok(wrappers.iter().flat_map(|wrapper| bundle::run(wrapper)).collect())),
            },
            Form::CodeObject => code(Content::CodeObject),
            Form::Assembly => code(Content::Assembly),
            Form::Ir => code(Content::Ir),
            Form::Stub => fail(&format!("the file is cut short or damaged: it has {} bytes", bytes.len())),
            Form::Spirv if site.role == Role::Named => fail(SPIRV_HAS_NO_FIGURES),
            Form::Spirv => skip(Skip::Spirv),
            Form::OtherCodeObject if may_be_unrelated => skip(Skip::OtherTarget),
            Form::OtherCompressed if may_be_unrelated => skip(Skip::Unopened),
            _ if may_be_unrelated => skip(Skip::Unrelated),
            // Their readers say what is wrong with these.
            Form::OtherCodeObject => code(Content::CodeObject),
            Form::OtherIr => code(Content::Ir),
            Form::Unknown if name.ends_with(".ll") => code(Content::Ir),

            Form::Empty => fail("the file is empty"),
            Form::OtherCompressed => fail("it is compressed with xz, bzip2 or 7-Zip; unpack it first"),
            Form::Utf16 => fail("it is UTF-16 text; save it as UTF-8"),
            Form::Unknown if site.role == Role::Named => fail(
                "it is not LLVM IR, AMDGPU assembly or a code object, nor a bundle, host binary or archive of them",
            ),
            Form::Unknown => fail("it should be device code, but is damaged or in an unknown form"),
        };
        origin.contents.release(bytes);
        scan
    }

    fn container(&self, pieces: Result<Vec<Piece<'_>>, String>, site: &Site<'_>, origin: &Origin) -> Scan<T> {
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
            let site = Site { place, role: piece.role, target, depth, share, surroundings, triton: None };
            match piece.metadata.map_or(Ok(None), |position| triton_launch(&pieces[position], origin)) {
                Ok(triton) => self.piece(piece, &Site { triton: triton.as_ref(), ..site }, origin),
                Err(cause) => self.failed(&site, cause),
            }
        });
        scans.into_iter().collect()
    }

    fn piece(&self, piece: &Piece<'_>, site: &Site<'_>, origin: &Origin) -> Scan<T> {
        let expanded = |bytes: Result<Vec<u8>, String>| match bytes {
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
            Data::Zipped(member) => expanded(member.expand(&origin.allowance)),
            Data::File(path) if !path.is_file() => {
                self.failed(site, "this member of a thin archive is missing")
            }
            Data::File(path) => self.open(path, site, |origin| self.bytes(&origin.contents, site, origin)),
            Data::Packed { archive, library } => self.open(archive, site, |origin| {
                self.container(kpack::members(&origin.contents, Some(library)), site, origin)
            }),
            Data::Squeezed(stream) => expanded(unpack::expand(stream, &origin.allowance)),
            Data::PackedFor(library) => Scan { packed: [library.clone()].into(), ..Scan::default() },
            Data::Awaited { library, cause } => {
                let problem = ProblemKind::Input.at(&site.place, cause);
                Scan { awaited: vec![(library.clone(), problem)], ..Scan::default() }
            }
            Data::Skipped(reason) => self.skipped(*reason, site.share),
            Data::Broken(cause) => self.failed(site, cause.as_str()),
        }
    }

    fn code(&self, content: Content, bytes: &[u8], site: &Site<'_>) -> Scan<T> {
        match (self.visit)(&Item {
            source: site.place.to_string(),
            content,
            bytes,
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

    fn failed(&self, site: &Site<'_>, cause: impl Into<Problem>) -> Scan<T> {
        self.progress.advance(site.share);
        failure(&site.place, cause)
    }
}

fn triton_launch(metadata: &Piece<'_>, origin: &Origin) -> Result<Option<TritonLaunch>, String> {
    match &metadata.data {
        Data::Stored(bytes) => triton::parse(&metadata.label, Ok(bytes)),
        Data::Zipped(member) => {
            triton::parse(&metadata.label, member.expand(&origin.allowance).as_deref().map_err(String::clone))
        }
        _ => Ok(None),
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

fn failure<T>(place: &Place<'_>, cause: impl Into<Problem>) -> Scan<T> {
    Scan::failed(cause.into().at(place))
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

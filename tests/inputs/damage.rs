//! Cut and corrupted copies of every binary form. One run reads many copies.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::fixtures::*;
use crate::support::{Folder, Outcome, SCRATCHLINT};

static SAMPLES: LazyLock<Vec<(&str, Vec<u8>)>> = LazyLock::new(|| {
    let folder = project();
    hip(&folder, "-c -o host.o");
    hip(&folder, "-c --offload-device-only -o bundle");
    hip(&folder, "-S --offload-device-only -o text");
    folder.run(&format!(
        "{} --offload-arch=gfx90a -c -o coff",
        HIP.replace("-fPIC", "--target=x86_64-pc-windows-msvc")
    ));
    folder.run("lld-link-22 /dll /noentry /force:unresolved coff /out:pe.dll");
    folder.run("llvm-strip-22 --strip-sections k.co -o segments");
    folder.run("llvm-offload-binary-22 --image=file=k.co,triple=amdgcn-amd-amdhsa,arch=gfx90a,kind=openmp -o offload");
    folder.run("llvm-ar-22 rc lib.a host.o k.co");
    folder.run("zip -q all.zip lib.a");
    folder.write("zlib", compressed(1, ZLIB, &folder.read("bundle")));
    folder.write("zstd", compressed(3, ZSTD, &folder.read("bundle")));
    folder.write("kpack", kpack(&["a"], true));
    folder.copy("corpus/probes/typed/recursion_self.ll");
    folder.run("llc-15 -mcpu=gfx900 --amdhsa-code-object-version=2 -filetype=obj recursion_self.ll -o v2");
    folder.run("llc-22 -mcpu=gfx900 -O0 recursion_self.ll -o calls");
    let names = "k.co segments v2 bundle zlib zstd offload kpack host.o coff pe.dll lib.a all.zip text calls";
    names.split(' ').map(|name| (name, folder.read(name))).collect()
});

/// The files that got an error. The worker is left out: only the readers are on trial.
fn refused(folder: &Folder, files: &[String]) -> BTreeSet<String> {
    let mut command = folder.command(SCRATCHLINT);
    command.args(["report", "--format=json"]).args(files).env("SCRATCHLINT_WORKER", folder.path("absent"));
    let document = Outcome::of(&mut command).exits(2).json();
    let file =
        |error: &serde_json::Value| error["source"].as_str().unwrap().split('(').next().unwrap().to_owned();
    document["errors"].as_array().unwrap().iter().map(file).collect()
}

#[test]
fn no_cut_binary_file_passes() {
    let folder = Folder::new();
    let mut random = fastrand::Rng::with_seed(2);
    let mut files = Vec::new();
    for (name, bytes) in SAMPLES.iter().filter(|(name, _)| !["text", "calls"].contains(name)) {
        let inner = (0..40).map(|_| random.usize(..bytes.len()));
        let starts = memchr::memmem::find_iter(bytes, b"k.co/");
        for length in (0..40).chain(inner).chain(starts).chain(bytes.len() - 8..bytes.len()) {
            files.push(format!("{name}.{length}"));
            folder.write(files.last().unwrap(), &bytes[..length]);
        }
    }
    let refused = refused(&folder, &files);
    files.retain(|file| !refused.contains(file));
    assert_eq!(files, [""; 0]);
}

#[test]
fn no_corruption_causes_a_panic() {
    let folder = Folder::new();
    let mut random = fastrand::Rng::with_seed(3);
    let mut files = Vec::new();
    for ((name, bytes), number) in
        SAMPLES.iter().flat_map(|sample| (0..100).map(move |number| (sample, number)))
    {
        let mut bytes = bytes.clone();
        for _ in 0..random.usize(1..8) {
            // Headers and tables lie at the two ends.
            let (near, length) = (random.usize(..bytes.len().min(600)), bytes.len());
            let at = random.choice([near, length - 1 - near, random.clone().usize(..length)]).unwrap();
            let byte = random.choice([0, 0xff, 0x7f, b'"', b'(', random.clone().u8(..)]).unwrap();
            bytes[at..(at + random.choice([1, 1, 4, 8]).unwrap()).min(length)].fill(byte);
        }
        files.push(format!("{name}.{number}"));
        folder.write(files.last().unwrap(), bytes);
    }
    // A panic would exit with another status, and leave no document.
    assert!(refused(&folder, &files).len() > files.len() / 4);
}

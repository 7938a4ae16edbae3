use std::process::Stdio;

use crate::fixtures::*;
use crate::support::{Outcome, SCRATCHLINT};

#[test]
fn clangs_bundles_plain_and_compressed() {
    let folder = project();
    hip(&folder, "-c --offload-device-only -o plain");
    hip(&folder, "-c --offload-device-only --offload-compress -o v3");
    folder.run(&format!(
        "env COMPRESSED_BUNDLE_FORMAT_VERSION=2 {HIP} --offload-arch=gfx90a -c --offload-device-only --offload-compress -o v2"
    ));
    assert!(folder.read("v2").starts_with(b"CCOB\x02") && folder.read("v3").starts_with(b"CCOB\x03"));
    holds(&folder, "plain v2 v3", &["plain(gfx90a)", "v2(gfx90a)", "v3(gfx90a)"]);
}

#[test]
fn the_bundler_does_not_align_its_entries() {
    let folder = project();
    folder.run(&format!("clang-offload-bundler-22 -type=bc -targets={GFX90A} -input=k.co -output=k.hipfb"));
    assert_ne!(position(&folder.read("k.hipfb"), b"\x7fELF") % 8, 0);
    holds(&folder, "k.hipfb", &["k.hipfb(gfx90a)"]);
}

#[test]
fn every_version_and_method_in_one_run() {
    let folder = project();
    let raw = bundle(&[("host-x86_64-unknown-linux", b""), (GFX90A, object())]);
    let mut run = Vec::new();
    for (version, method) in [1, 2, 3].into_iter().flat_map(|version| [(version, ZLIB), (version, ZSTD)]) {
        // The real bundler vouches for these hand-made files.
        folder.write("one", compressed(version, method, &raw));
        folder.run(&format!(
            "clang-offload-bundler-22 -unbundle -type=o -targets={GFX90A} -input=one -output=out"
        ));
        assert_eq!(folder.read("out"), object());
        run.extend(folder.read("one"));
        run.extend(vec![0; method.into()]);
    }
    folder.write("run", [run, raw].concat());
    let sources: Vec<_> = (1..=7).map(|number| format!("run(bundle {number}, gfx90a)")).collect();
    holds(&folder, "run", &sources.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn a_magic_within_compressed_data_starts_no_bundle() {
    let folder = project();
    let mut random = fastrand::Rng::with_seed(1);
    let mut noise: Vec<u8> = (0..400_000).map(|_| random.u8(..)).collect();
    noise.splice(200_000..200_000, *b"CCOB\x01\0\x01\0");
    let one = compressed(1, ZSTD, &bundle(&[(GFX90A, object()), ("host-x86_64-unknown-linux", &noise)]));
    position(&one[4..], b"CCOB");
    folder.write("two", one.repeat(2));
    holds(&folder, "two", &["two(bundle 1, gfx90a)", "two(bundle 2, gfx90a)"]);
}

#[test]
fn offload_binaries_of_both_versions() {
    let folder = project();
    folder.run(
        "llvm-offload-binary-22 --image=file=k.co,triple=amdgcn-amd-amdhsa,arch=gfx90a,kind=openmp -o v1",
    );
    let strings = b"triple\0amdgpu9.0a-amd-amdhsa\0arch\0gfx90a\0";
    let (table, text) = (32 + 2 * 40, 32 + 2 * 40 + 48);
    let (image, size) = (text + strings.len(), object().len());
    let entry = |image| [1, table, 2, image, size];
    let header = [image + 2 * size, 32, 2];
    let pairs = [text, text + 7, 21, text + 29, text + 34, 6];
    let fields = [&header[..], &entry(image), &entry(image + size), &pairs].concat();
    let fields: Vec<u8> = fields.iter().flat_map(|&field| (field as u64).to_le_bytes()).collect();
    folder.write("v2", [&b"\x10\xff\x10\xad\x02\0\0\0"[..], &fields, strings, object(), object()].concat());
    holds(&folder, "v1 v2", &["v1(gfx90a)", "v2(gfx90a)", "v2(gfx90a #2)"]);
}

#[test]
fn spirv_is_named_as_having_no_figures() {
    let folder = project();
    hip(&folder, "-c --offload-arch=amdgcnspirv -use-spirv-backend -o both.o");
    holds(&folder, "both.o", &["both.o(gfx90a)"]);
    assert!(said(&folder, "both.o").contains("1 SPIR-V module"));
    let alone = format!("{HIP} -c --offload-arch=amdgcnspirv -use-spirv-backend");
    folder.run(&format!("{alone} -o only.o"));
    refuses(&folder, "only.o", "only.o", "SPIR-V is compiled when it is loaded");
    folder.run(&format!("{alone} --offload-device-only --no-gpu-bundle-output -o k.spv"));
    refuses(&folder, "k.spv", "k.spv", "SPIR-V is compiled when it is loaded");
}

#[test]
fn a_damaged_entry_does_not_hide_the_others() {
    let folder = project();
    folder.write("k.hipfb", bundle(&[("hipv4-amdgcn-amd-amdhsa--gfx906", b"\0\0\0\0"), (GFX90A, object())]));
    let document = refuses(&folder, "k.hipfb", "k.hipfb(gfx906)", "should be device code");
    assert_eq!(figures(document["kernels"].as_array().unwrap()), readelf(&folder, "k.co"));
}

#[test]
fn standard_input() {
    let folder = project();
    let file = std::fs::File::open(folder.write("in", bundle(&[(GFX90A, object())]))).unwrap();
    let outcome = Outcome::of(
        folder.command(SCRATCHLINT).args(["report", "--format=json", "-"]).stdin(Stdio::from(file)),
    );
    assert_eq!(figures(outcome.exits(0).json()["kernels"].as_array().unwrap()), readelf(&folder, "k.co"));
}

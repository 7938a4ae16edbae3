//! Programs to compile, the figures that LLVM's own tools read from them, and wrappers that no tool writes.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::Folder;

pub const PROGRAM: &str = r#"
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, __SIZE_TYPE__, void *);

template <int N> __attribute__((global)) void roomy(int *out, int i) {
  volatile int table[N];
  table[i] = i;
  *out = table[*out];
}
template __attribute__((global)) void roomy<300>(int *, int);

template <int N> __attribute__((global)) void tiled(int *out, int i) {
  __attribute__((shared)) volatile int tile[N];
  tile[i] = i;
  *out = tile[*out];
}
template __attribute__((global)) void tiled<64>(int *, int);
"#;

pub const ROOMY: &str = "_Z5roomyILi300EEvPii";
pub const HIP: &str = "clang-22 -x hip -nogpuinc -nogpulib -O2 -fPIC k.hip";
pub const GFX90A: &str = "hipv4-amdgcn-amd-amdhsa--gfx90a";

/// A folder that holds `PROGRAM` as `k.hip`, and its code object for gfx90a as `k.co`.
pub fn project() -> Folder {
    let folder = Folder::new();
    folder.write("k.hip", PROGRAM);
    folder.write("k.co", &OBJECT.0);
    folder
}

static OBJECT: LazyLock<(Vec<u8>, Vec<Value>)> = LazyLock::new(|| {
    let folder = Folder::new();
    folder.write("k.hip", PROGRAM);
    folder
        .run(&format!("{HIP} --offload-arch=gfx90a -c --offload-device-only --no-gpu-bundle-output -o k.co"));
    (folder.read("k.co"), readelf(&folder, "k.co"))
});

pub fn object() -> &'static [u8] {
    &OBJECT.0
}

/// Compiles `k.hip` for gfx90a.
pub fn hip(folder: &Folder, arguments: &str) {
    folder.run(&format!("{HIP} --offload-arch=gfx90a {arguments}"));
}

/// Our keys, and the note's.
const KEYS: [(&str, &str); 11] = [
    ("name", ".name"),
    ("scratch_bytes", ".private_segment_fixed_size"),
    ("dynamic_stack", ".uses_dynamic_stack"),
    ("lds_bytes", ".group_segment_fixed_size"),
    ("vgprs", ".vgpr_count"),
    ("agprs", ".agpr_count"),
    ("sgprs", ".sgpr_count"),
    ("vgpr_spills", ".vgpr_spill_count"),
    ("sgpr_spills", ".sgpr_spill_count"),
    ("wave_size", ".wavefront_size"),
    ("max_block_size", ".max_flat_workgroup_size"),
];

/// Each kernel's figures as `llvm-readelf` prints them, under our keys.
pub fn readelf(folder: &Folder, file: &str) -> Vec<Value> {
    let text = folder.run(&format!("llvm-readelf-22 --notes {file}"));
    let kernel = |entry: &str| {
        let own = entry.lines().filter(|line| !line.starts_with("     "));
        let fields: BTreeMap<_, _> = own.filter_map(|line| line.trim().split_once(':')).collect();
        let value = |text: &&str| serde_json::from_str(text).unwrap_or_else(|_| json!(text.trim()));
        KEYS.iter().map(|(ours, theirs)| (*ours, fields.get(theirs).map_or(Value::Null, value))).collect()
    };
    let kernels: Vec<Value> =
        text.split("\n  - ").filter(|entry| entry.starts_with('.')).map(kernel).collect();
    assert!(!kernels.is_empty(), "{text}");
    kernels
}

/// The kernels of a report that must succeed.
#[track_caller]
pub fn kernels(folder: &Folder, arguments: &str) -> Vec<Value> {
    let outcome = folder.scratchlint(&format!("report --format json {arguments}")).exits(0);
    outcome.json()["kernels"].as_array().unwrap().clone()
}

/// The keys that `readelf` gives too.
pub fn figures(kernels: &[Value]) -> Vec<Value> {
    kernels.iter().map(|kernel| KEYS.iter().map(|(key, _)| (*key, kernel[key].clone())).collect()).collect()
}

/// One key of each kernel, without immediate repeats.
pub fn distinct<'a>(kernels: &'a [Value], key: &str) -> Vec<&'a str> {
    let mut values: Vec<_> = kernels.iter().map(|kernel| kernel[key].as_str().unwrap()).collect();
    values.dedup();
    values
}

/// Checks that the inputs hold `k.co`'s kernels once at each of these sources, and no others.
#[track_caller]
pub fn holds(folder: &Folder, arguments: &str, sources: &[&str]) {
    let found = kernels(folder, arguments);
    assert_eq!(distinct(&found, "source"), sources);
    assert_eq!(figures(&found), vec![OBJECT.1.clone(); sources.len()].concat());
}

/// Checks that a report exits 2 with exactly one error, which holds `cause`. Gives the document.
#[track_caller]
pub fn refuses(folder: &Folder, arguments: &str, source: &str, cause: &str) -> Value {
    let outcome = folder.scratchlint(&format!("report --format json {arguments}")).exits(2);
    let document = outcome.json();
    let [error] = &document["errors"].as_array().unwrap()[..] else { panic!("{outcome:#?}") };
    assert_eq!(error["source"], source, "{error}");
    assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
    assert!(outcome.stderr.contains(cause), "{outcome:#?}");
    document
}

/// All that a successful report says, on either stream.
pub fn said(folder: &Folder, arguments: &str) -> String {
    let outcome = folder.scratchlint(&format!("report {arguments}")).exits(0);
    (outcome.stdout + &outcome.stderr).split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn position(bytes: &[u8], wanted: &[u8]) -> usize {
    memchr::memmem::find(bytes, wanted).unwrap()
}

pub fn bundle(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &(entries.len() as u64).to_le_bytes()].concat();
    let mut offset = bytes.len() + entries.iter().map(|(id, _)| 24 + id.len()).sum::<usize>();
    for (id, payload) in entries {
        bytes.extend([offset, payload.len(), id.len()].map(|field| (field as u64).to_le_bytes()).concat());
        bytes.extend(id.as_bytes());
        offset += payload.len();
    }
    entries.iter().for_each(|(_, payload)| bytes.extend(*payload));
    bytes
}

pub const ZLIB: u16 = 0;
pub const ZSTD: u16 = 1;

pub fn compressed(version: u16, method: u16, raw: &[u8]) -> Vec<u8> {
    let stream = if method == ZLIB {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(raw).unwrap();
        encoder.finish().unwrap()
    } else {
        zstd::encode_all(raw, 1).unwrap()
    };
    let sizes = match version {
        1 => (raw.len() as u32).to_le_bytes().to_vec(),
        2 => [24 + stream.len(), raw.len()].map(|size| (size as u32).to_le_bytes()).concat(),
        _ => [32 + stream.len(), raw.len()].map(|size| (size as u64).to_le_bytes()).concat(),
    };
    [&b"CCOB"[..], &version.to_le_bytes(), &method.to_le_bytes(), &sizes, &[0; 8], &stream].concat()
}

/// A kpack archive with `k.co` under each key, for gfx90a.
pub fn kpack(keys: &[&str], is_compressed: bool) -> Vec<u8> {
    let entry = |(ordinal, key): (usize, &&str)| {
        (key.to_string(), json!({"gfx90a": {"type": "hsaco", "ordinal": ordinal}}))
    };
    let mut index = json!({"format_version": 1, "toc": Value::from_iter(keys.iter().enumerate().map(entry))});
    let blobs = if is_compressed {
        (index["compression_scheme"], index["zstd_offset"]) = (json!("zstd-per-kernel"), json!(64));
        let frame = zstd::encode_all(object(), 1).unwrap();
        let framed = [&(frame.len() as u32).to_le_bytes()[..], &frame].concat();
        [(keys.len() as u32).to_le_bytes().to_vec(), framed.repeat(keys.len())].concat()
    } else {
        let blob = |ordinal| json!({"offset": 64 + ordinal * object().len(), "size": object().len()});
        (index["compression_scheme"], index["blobs"]) = (json!("none"), (0..keys.len()).map(blob).collect());
        object().repeat(keys.len())
    };
    let index_at = (64 + blobs.len() as u64).to_le_bytes();
    [&b"KPAK\x01\0\0\0"[..], &index_at, &[0; 48], &blobs, &rmp_serde::to_vec(&index).unwrap()].concat()
}

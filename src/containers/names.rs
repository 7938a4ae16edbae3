//! What a file's name says of it. That matters where its content is nothing known: is it damaged, or unrelated?

use memchr::memmem;

use super::identify;

pub const KPACK: &str = ".kpack";
pub const COMPRESSED: [&str; 4] = [".gz", ".zst", ".xz", ".bz2"];
/// Endings of weights, data sets, media and documents. They can be huge, and are not searched for code.
const DATA: [&str; 34] = [
    ".safetensors",
    ".gguf",
    ".npy",
    ".npz",
    ".ckpt",
    ".onnx",
    ".h5",
    ".hdf5",
    ".nc",
    ".parquet",
    ".arrow",
    ".csv",
    ".tsv",
    ".json",
    ".jsonl",
    ".xml",
    ".log",
    ".txt",
    ".md",
    ".html",
    ".pdf",
    ".png",
    ".jpg",
    ".jpeg",
    ".gif",
    ".webp",
    ".svg",
    ".mp3",
    ".mp4",
    ".mkv",
    ".wav",
    ".flac",
    ".pack",
    ".rmeta",
];
/// Endings that only device code has.
const DEVICE: [&str; 5] = [".hsaco", ".hipfb", ".amdgcn", ".llir", KPACK];
/// Endings that the host's code has too.
const COMPILED: [&str; 6] = [".o", ".obj", ".co", ".bc", ".a", ".so"];
const TEXT: [&str; 2] = [".ll", ".s"];

fn ends_in(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| name.ends_with(ending))
}

pub fn is_device_code(name: &str) -> bool {
    ends_in(name, &DEVICE)
}

pub fn is_data(name: &str) -> bool {
    ends_in(name, &DATA)
}

pub fn is_json(name: &str) -> bool {
    name.ends_with(".json")
}

/// The name of what a file of this name holds, if it is named as a compressed one.
pub fn uncompressed(name: &str) -> &str {
    COMPRESSED.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

pub fn is_compiled_code(name: &str) -> bool {
    ends_in(name, &COMPILED) || is_device_code(name)
}

/// Whether it is named as IR or assembly, so that a stray line at its top does not make it a document that quotes some.
pub fn is_code_as_text(name: &str) -> bool {
    ends_in(name, &TEXT)
}

/// Whether a file that could not be told by its content is what is left of code: emptied, garbled or in UTF-16.
pub fn is_damaged_code(name: &str, bytes: &[u8]) -> bool {
    if bytes.iter().all(|&byte| byte == 0) {
        return is_compiled_code(name) || name.ends_with(".ll");
    }
    let names_target =
        |bytes: &[u8]| ["amdgcn", "amdgpu"].iter().any(|word| memmem::find(bytes, word.as_bytes()).is_some());
    if !is_code_as_text(name) {
        false
    } else if identify::is_text(bytes) {
        name.ends_with(".ll") && names_target(bytes)
    } else {
        name.ends_with(".ll")
            || names_target(&Vec::from_iter(bytes.iter().copied().filter(|&byte| byte != 0)))
    }
}

//! What a file's name says of it. That matters where its content is nothing known: is it damaged, or unrelated?

use memchr::memmem;

use super::{form, kpack};

/// Endings that only device code has.
const DEVICE: [&str; 5] = [".hsaco", ".hipfb", ".amdgcn", ".llir", kpack::EXTENSION];
/// Endings that the host's code has too.
const COMPILED: [&str; 6] = [".o", ".obj", ".co", ".bc", ".a", ".so"];
const TEXT: [&str; 2] = [".ll", ".s"];

fn ends_in(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| name.ends_with(ending))
}

pub fn is_device_code(name: &str) -> bool {
    ends_in(name, &DEVICE)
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
    } else if form::is_text(bytes) {
        name.ends_with(".ll") && names_target(bytes)
    } else {
        name.ends_with(".ll")
            || names_target(&Vec::from_iter(bytes.iter().copied().filter(|&byte| byte != 0)))
    }
}

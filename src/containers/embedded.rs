//! Device code amid other data: in a program's constants for `hipModuleLoadData`, or behind a framework's own header.

use super::file::Contents;
use super::piece::{Data, Piece, Role, joined};
use super::{bundle, form, limits, signature};
use crate::codeobject;

const LABEL: &str = "embedded";
/// A mapped file is given back in parts of this size as it is searched.
const WINDOW_BYTES: usize = 16 << 20;

/// The code objects and compressed bundles in `bytes`, which may be part of `file`.
pub fn pieces<'a>(mut bytes: &'a [u8], file: &Contents) -> Vec<Piece<'a>> {
    let mut pieces = Vec::new();
    while !bytes.is_empty() && pieces.len() as u64 <= limits::MEMBERS {
        let window = &bytes[..bytes.len().min(WINDOW_BYTES + signature::LENGTH)];
        let Some(start) = signature::find(window) else {
            let searched = &bytes[..bytes.len().min(WINDOW_BYTES)];
            if searched.len() == WINDOW_BYTES {
                file.release(searched);
            }
            bytes = &bytes[searched.len()..];
            continue;
        };
        bytes = &bytes[start..];
        if form::starts_bundle(bytes) {
            let (entries, rest) = bundle::leading_run(bytes);
            pieces.extend(
                entries.into_iter().map(|entry| Piece { label: joined(LABEL, &entry.label), ..entry }),
            );
            bytes = rest;
        } else {
            // One that is damaged takes all the rest, and its reader says what is wrong.
            let (object, rest) = bytes.split_at(codeobject::length(bytes).unwrap_or(bytes.len()));
            pieces.push(Piece::new(LABEL, Data::Stored(object), Role::Device));
            bytes = rest;
        }
    }
    pieces
}

/// Whether more device code follows the code object that `bytes` start with, as after `cat a.co b.co`.
pub fn follows_code_object(bytes: &[u8]) -> bool {
    codeobject::length(bytes).is_some_and(|length| signature::find(&bytes[length..]).is_some())
}

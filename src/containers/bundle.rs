//! Clang's offload bundles, plain, compressed and as text, and runs of them such as a `.hip_fatbin` section.

use memchr::memmem;

use super::compression::{self, Compressed, Method};
use super::form::{BUNDLE_MAGIC, COMPRESSED_BUNDLE_MAGIC, TEXT_BUNDLE_START, starts_bundle};
use super::piece::{Data, Piece, Role, Wrapper, joined};
use super::text::line;
use super::{limits, offload};
use crate::support::le_reader::{LeReader, damaged};
use crate::support::problem::Problem;

const TEXT_BUNDLE_END: &[u8] = b" __CLANG_OFFLOAD_BUNDLE____END__ ";

/// The entries of wrappers that follow one another with zeros between, one for each translation unit.
pub fn run(bytes: &[u8]) -> Vec<Piece<'_>> {
    let (mut pieces, rest) = leading_run(bytes);
    if !rest.is_empty() {
        let cause = format!("what lies at offset {} is no bundle", bytes.len() - rest.len());
        pieces.push(Piece::broken(damaged("device code", cause)));
    }
    pieces
}

/// The entries of the wrappers that `bytes` start with, and the other data that follows those.
pub fn leading_run(mut bytes: &[u8]) -> (Vec<Piece<'_>>, &[u8]) {
    let mut wrappers = Vec::new();
    loop {
        bytes = &bytes[bytes.iter().position(|&byte| byte != 0).unwrap_or(bytes.len())..];
        let wrapper = match bytes {
            _ if !starts_bundle(bytes) => break,
            _ if wrappers.len() as u64 == limits::MEMBERS => Err(limits::too_many_members()),
            _ if bytes.starts_with(BUNDLE_MAGIC) => plain(bytes),
            _ if bytes.starts_with(COMPRESSED_BUNDLE_MAGIC) => compressed(bytes),
            _ => offload::binary(bytes),
        };
        let (pieces, length) = wrapper.unwrap_or_else(|cause| (vec![Piece::broken(cause)], u64::MAX));
        wrappers.push(pieces);
        bytes = LeReader::at(bytes, length).rest();
    }
    if wrappers.len() > 1 {
        for (number, pieces) in (1..).zip(&mut wrappers) {
            pieces
                .iter_mut()
                .for_each(|piece| piece.label = joined(&format!("bundle {number}"), &piece.label));
        }
    }
    (wrappers.into_iter().flatten().collect(), bytes)
}

fn plain(bytes: &[u8]) -> Result<Wrapper<'_>, Problem> {
    let incomplete = || damaged("offload bundle", "its list of entries is incomplete");
    let mut header = LeReader::at(bytes, BUNDLE_MAGIC.len() as u64);
    let count = header.u64().ok_or_else(incomplete)?;
    if count > limits::MEMBERS {
        return Err(damaged("offload bundle", limits::too_many_members()));
    }
    let mut pieces = Vec::new();
    let mut end = 0;
    let mut stored = 0;
    for _ in 0..count {
        let mut entry = || Some((header.u64()?, header.u64()?, header.u64().and_then(|n| header.bytes(n))?));
        let (offset, size, id) = entry().ok_or_else(incomplete)?;
        let id = String::from_utf8_lossy(id);
        if size == 0 {
            continue;
        }
        end = offset.saturating_add(size).max(end);
        match LeReader::at(bytes, offset).bytes(size) {
            Some(payload) => {
                stored += size;
                pieces.extend(Piece::offloaded(&id, Data::Stored(payload)));
            }
            // One message covers the entries after it, which a cut has taken too.
            None if pieces.last().is_some_and(|piece| matches!(piece.data, Data::Broken(_))) => {}
            None => {
                let cause = format!("`{id}` has {size} bytes at offset {offset}, of {} in all", bytes.len());
                pieces.push(Piece::broken(damaged("offload bundle", cause)));
            }
        }
    }
    if stored > end {
        return Err(damaged("offload bundle", "its entries overlap"));
    }
    Ok((pieces, end.max((bytes.len() - header.rest().len()) as u64)))
}

fn compressed(bytes: &[u8]) -> Result<Wrapper<'_>, Problem> {
    let incomplete = || damaged("compressed bundle", "its header is incomplete");
    let mut header = LeReader::at(bytes, COMPRESSED_BUNDLE_MAGIC.len() as u64);
    let (version, method) = header.u16().zip(header.u16()).ok_or_else(incomplete)?;
    let sizes = match version {
        1 => header.u32().map(|size| (None, size.into())),
        2 => header.u32().zip(header.u32()).map(|(total, size)| (Some(total.into()), size.into())),
        3 => header.u64().zip(header.u64()).map(|(total, size)| (Some(total), size)),
        _ => {
            return Err(Problem::input(format!(
                "the compressed bundle has version {version}; versions 1 to 3 are supported"
            )));
        }
    };
    let ((total, size), _hash) = sizes.zip(header.u64()).ok_or_else(incomplete)?;
    let method = match method {
        0 => Method::Zlib,
        1 => Method::Zstd,
        _ => {
            return Err(Problem::input(format!(
                "the bundle is compressed with method {method}; zlib and zstd are supported"
            )));
        }
    };
    let header_length = (bytes.len() - header.rest().len()) as u64;
    // The next bundle is never searched for: its magic can occur in compressed data.
    let total = match total {
        Some(total) => total,
        None => header_length + compression::stream_length(method, header.rest(), size)?,
    };
    let stream =
        total.checked_sub(header_length).and_then(|length| header.bytes(length)).ok_or_else(|| {
            damaged("compressed bundle", format!("it declares {total} bytes, and {} are there", bytes.len()))
        })?;
    Ok((vec![Piece::new("", Data::Compressed(Compressed { method, stream, size }), Role::Device)], total))
}

/// The modules of a text bundle, each between two comment lines.
pub fn of_text(mut text: &[u8]) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some(start) = memmem::find(text, TEXT_BUNDLE_START) {
        text = &text[start + TEXT_BUNDLE_START.len()..];
        let (id, rest) = text.split_at(line(text).len());
        let id = String::from_utf8_lossy(id.trim_ascii());
        let Some(end) = memmem::find(rest, TEXT_BUNDLE_END) else {
            pieces.push(Piece::broken(damaged("text bundle", format!("`{id}` has no end"))));
            break;
        };
        // Line numbers then count from the module's own first line.
        let module = rest.get(1..end.saturating_sub(1)).unwrap_or_default();
        // Dependency files are bundled this way too.
        let piece =
            Piece::offloaded(&id, Data::Stored(module)).map(|piece| Piece { role: Role::Member, ..piece });
        pieces.extend(piece);
        text = &rest[end..];
    }
    pieces
}

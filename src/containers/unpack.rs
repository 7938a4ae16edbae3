//! Whole files that went through gzip or zstd.

use std::io::{self, Read};

use flate2::bufread::MultiGzDecoder;

use super::form;
use super::limits::Allowance;
use crate::support::le_reader::damaged;

pub const GZIP_MAGIC: &[u8] = b"\x1f\x8b\x08";
pub const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
/// The largest window that `zstd --long` can use.
const MOST_WINDOW_BITS: u32 = 31;
/// Nothing tells the size beforehand, so it is held to the limits a step at a time.
const STEP_BYTES: u64 = 16 << 20;

/// What the file holds; only the first bytes, if those show that it is of no interest.
pub fn expand(stream: &[u8], allowance: &Allowance) -> Result<Vec<u8>, String> {
    let damaged = |cause| damaged("compressed file", cause);
    let mut decoder = decoder(stream).map_err(damaged)?;
    let mut bytes = form::read_head(&mut decoder).map_err(damaged)?;
    if !form::is_worth_reading(&bytes) {
        return Ok(bytes);
    }
    loop {
        match (&mut decoder).take(STEP_BYTES).read_to_end(&mut bytes).map_err(damaged)? {
            0 => return Ok(bytes),
            more => allowance.count(more as u64, bytes.len() as u64)?,
        }
    }
}

fn decoder(stream: &[u8]) -> io::Result<Box<dyn Read + '_>> {
    if stream.starts_with(GZIP_MAGIC) {
        return Ok(Box::new(MultiGzDecoder::new(stream)));
    }
    let mut decoder = zstd::Decoder::with_buffer(stream)?;
    decoder.window_log_max(MOST_WINDOW_BITS)?;
    Ok(Box::new(decoder))
}

/// The name of what a file of this name holds, if it is named as a compressed one.
pub fn inner_name(name: &str) -> &str {
    [".gz", ".zst"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

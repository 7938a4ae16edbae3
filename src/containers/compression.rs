//! The zlib and zstd streams within bundles and kpack archives.

use std::io::{self, Read};

use flate2::bufread::ZlibDecoder;

use super::limits::{Allowance, PIECE_BYTES};
use crate::support::problem::Problem;

#[derive(Clone, Copy)]
pub enum Method {
    Zlib,
    Zstd,
}

#[derive(Clone)]
pub struct Compressed<'a> {
    pub method: Method,
    pub stream: &'a [u8],
    /// What its container says it expands to.
    pub size: u64,
}

impl Compressed<'_> {
    pub fn expand(&self, allowance: &Allowance) -> Result<Vec<u8>, Problem> {
        let mut bytes = allowance.buffer(self.size)?;
        let expanded = match self.method {
            Method::Zlib => ZlibDecoder::new(self.stream).take(self.size + 1).read_to_end(&mut bytes),
            Method::Zstd => zstd::bulk::Decompressor::new()
                .and_then(|mut decoder| decoder.decompress_to_buffer(self.stream, &mut bytes)),
        };
        match expanded {
            Ok(size) if size as u64 == self.size => Ok(bytes),
            Ok(_) => Err(damaged(format!("it does not decompress to the {} bytes declared", self.size))),
            Err(error) => Err(damaged(error)),
        }
    }
}

/// The length of the stream at the start of `bytes`, for a container that does not record it.
pub fn stream_length(method: Method, bytes: &[u8], size: u64) -> Result<u64, Problem> {
    match method {
        Method::Zlib => {
            let mut decoder = ZlibDecoder::new(bytes).take(size.saturating_add(1));
            io::copy(&mut decoder, &mut io::sink()).map_err(damaged)?;
            Ok(decoder.get_ref().total_in())
        }
        Method::Zstd => zstd::zstd_safe::find_frame_compressed_size(bytes)
            .map(|length| length as u64)
            .map_err(|code| damaged(zstd::zstd_safe::get_error_name(code))),
    }
}

/// What a zstd frame expands to, for a container that does not record it.
pub fn frame_size(frame: &[u8]) -> Result<u64, Problem> {
    if let Ok(Some(size)) = zstd::zstd_safe::get_frame_content_size(frame) {
        return Ok(size);
    }
    let decoder = zstd::Decoder::with_buffer(frame).map_err(damaged)?;
    io::copy(&mut decoder.take(PIECE_BYTES + 1), &mut io::sink()).map_err(damaged)
}

fn damaged(cause: impl std::fmt::Display) -> Problem {
    crate::support::le_reader::damaged("compressed data", cause)
}

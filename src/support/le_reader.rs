//! Little-endian fields, read without trusting any offset or size.

use super::problem::Problem;

/// The bytes not read yet.
pub struct LeReader<'a>(&'a [u8]);

impl<'a> LeReader<'a> {
    pub fn at(bytes: &'a [u8], offset: u64) -> Self {
        Self(usize::try_from(offset).ok().and_then(|offset| bytes.get(offset..)).unwrap_or_default())
    }

    pub fn rest(&self) -> &'a [u8] {
        self.0
    }

    pub fn bytes(&mut self, length: u64) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(length).ok()?)
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.bytes(2)?.try_into().ok().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.bytes(4)?.try_into().ok().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.bytes(8)?.try_into().ok().map(u64::from_le_bytes)
    }
}

/// The error for a container whose fields do not add up.
pub fn damaged(container: &str, cause: impl std::fmt::Display) -> Problem {
    Problem::input(format!("the {container} is cut short or damaged: {cause}"))
}

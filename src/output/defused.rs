//! GitHub Actions runs a line that begins with `::`, and `##[` anywhere in a line. A name from an input can hold either.

use std::io::{self, Write};

/// Passes text on by lines, with a backslash before any `::` that begins one, and within any `##[`.
pub struct Defused<W: Write> {
    inner: WithoutCommands<W>,
    line: Vec<u8>,
}

impl<W: Write> Defused<W> {
    pub fn new(inner: W) -> Self {
        Self { inner: WithoutCommands::in_text(inner), line: Vec::new() }
    }

    fn pass_on(&mut self) -> io::Result<()> {
        if let Some(at) = memchr::memchr(b':', &self.line)
            && self.line[at..].starts_with(b"::")
            && is_blank(&self.line[..at])
        {
            self.line.insert(at, b'\\');
        }
        let written = self.inner.write_all(&self.line);
        self.line.clear();
        written
    }
}

fn is_blank(text: &[u8]) -> bool {
    anstream::adapter::strip_str(&String::from_utf8_lossy(text)).all(|text| text.trim().is_empty())
}

impl<W: Write> Write for Defused<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend_from_slice(part);
            if part.ends_with(b"\n") {
                self.pass_on()?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.pass_on()?;
        self.inner.flush()
    }
}

/// Passes a document on with the bracket of each `##[` escaped.
pub struct WithoutCommands<W: Write> {
    inner: W,
    bracket: &'static [u8],
    /// The last two bytes, since a write can end within a command.
    last: [u8; 2],
}

impl<W: Write> WithoutCommands<W> {
    pub fn in_text(inner: W) -> Self {
        Self { inner, bracket: br"\[", last: [0; 2] }
    }

    /// In JSON it can only be part of a string, which then reads back unchanged.
    pub fn in_json(inner: W) -> Self {
        Self { bracket: br"\u005b", ..Self::in_text(inner) }
    }

    fn pass_on(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.last = match *bytes {
            [] => self.last,
            [only] => [self.last[1], only],
            [.., one, other] => [one, other],
        };
        self.inner.write_all(bytes)
    }
}

impl<W: Write> Write for WithoutCommands<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut start = 0;
        for at in memchr::memchr_iter(b'[', bytes).filter(|&at| at == 0 || bytes[at - 1] == b'#') {
            self.pass_on(&bytes[start..at])?;
            self.pass_on(if self.last == *b"##" { self.bracket } else { b"[" })?;
            start = at + 1;
        }
        self.pass_on(&bytes[start..])?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_escaped_however_the_writes_fall() {
        for size in 1..12 {
            let mut out = WithoutCommands::in_text(Vec::new());
            b"[a#[b##[c###[[".chunks(size).for_each(|part| out.write_all(part).unwrap());
            assert_eq!(out.inner, br"[a#[b##\[c###\[[");
        }
    }
}

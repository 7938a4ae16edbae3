//! A line that begins with `::` is a command to GitHub Actions, and a name from an input can begin so.

use std::io::{self, Write};

/// Passes text on by lines, with a backslash before any `::` that begins one.
pub struct Defused<W: Write> {
    inner: W,
    line: Vec<u8>,
}

impl<W: Write> Defused<W> {
    pub fn new(inner: W) -> Self {
        Self { inner, line: Vec::new() }
    }

    fn pass_on(&mut self) -> io::Result<()> {
        let line = std::mem::take(&mut self.line);
        let first_colon = memchr::memchr(b':', &line).filter(|&at| line[at..].starts_with(b"::"));
        let is_blank = |start: &[u8]| {
            anstream::adapter::strip_str(&String::from_utf8_lossy(start)).all(|text| text.trim().is_empty())
        };
        match first_colon.filter(|&at| is_blank(&line[..at])) {
            Some(at) => self.inner.write_all(&[&line[..at], b"\\", &line[at..]].concat()),
            None => self.inner.write_all(&line),
        }
    }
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

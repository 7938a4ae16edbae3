//! Where results and errors go.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anstream::{AutoStream, ColorChoice};

use crate::output::Format;
use crate::output::context::{first_notes, write_note};
use crate::output::defused::{Defused, WithoutCommands};
use crate::output::terminal::{BAD, escape_controls, paint};
use crate::support::problem::Problem;

/// What stops a command altogether.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Problem(#[from] Problem),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

/// Buffered standard output, which drops colours where they are not wanted.
pub struct Stdout(BufWriter<Box<dyn Write>>);

impl Stdout {
    pub fn new() -> Self {
        let stream: Box<dyn Write> = Box::new(AutoStream::auto(io::stdout().lock()));
        Self::through(Box::new(Defused::new(BufWriter::new(stream))))
    }

    /// Only tables have colours; searching a large document for them would be wasted time.
    pub fn select(&mut self, format: Format) {
        let plain = AutoStream::new(io::stdout().lock(), ColorChoice::AlwaysAnsi);
        match format {
            Format::Table => {}
            Format::Json | Format::Sarif | Format::Gitlab | Format::Html => {
                *self = Self::through(Box::new(WithoutCommands::in_json(plain)));
            }
            _ => *self = Self::through(Box::new(WithoutCommands::in_text(plain))),
        }
    }

    fn through(stream: Box<dyn Write>) -> Self {
        Self(BufWriter::with_capacity(1 << 16, stream))
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub fn stderr() -> impl Write {
    Defused::new(anstream::stderr())
}

pub fn print_problem(problem: &Problem) {
    print_error(&escape_controls(&problem.to_string()));
}

pub fn print_notes(notes: Vec<impl ToString>) {
    let _ = first_notes(notes).iter().try_for_each(|note| write_note(note, &mut stderr()));
}

pub fn print_error(message: &dyn Display) {
    let lines: Vec<String> =
        message.to_string().lines().map(|line| escape_controls(line).into_owned()).collect();
    // With standard error closed too, the exit status is all that is left.
    let _ = writeln!(stderr(), "{} {}", paint(BAD, "error:"), lines.join("\n"));
}

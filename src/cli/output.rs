//! Where results and errors go, and the exit status that sums them up.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anstream::{AutoStream, ColorChoice};

use crate::problem::Problem;
use crate::render::Format;
use crate::render::context::{first_notes, write_note};
use crate::render::terminal::{BAD, inert, paint};
use crate::temporary;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Clean = 0,
    /// A finding at error level, a disagreement or a regression.
    Failed = 1,
    /// The job could not be done in full.
    Incomplete = 2,
}

/// What stops a command altogether.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Input(#[from] Problem),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

/// Buffered standard output, which drops colours where they are not wanted.
pub struct Stdout(BufWriter<Box<dyn Write>>);

impl Stdout {
    pub fn new() -> Self {
        Self::through(Box::new(AutoStream::auto(io::stdout().lock())))
    }

    /// Only tables have colours; searching a large document for them would be wasted time.
    pub fn select(&mut self, format: Format) {
        if format != Format::Table {
            *self = Self::through(Box::new(AutoStream::new(io::stdout().lock(), ColorChoice::AlwaysAnsi)));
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

/// Ends a command: prints `problems` after the results, and gives the exit status.
pub fn conclude(failed: bool, problems: &[Problem], out: &mut Stdout) -> Result<Status, Failure> {
    let flushed = out.flush();
    for problem in problems {
        print_error(&inert(&problem.to_string()));
    }
    flushed?;
    Ok(match (problems.is_empty(), failed) {
        (false, _) => Status::Incomplete,
        (true, true) => Status::Failed,
        (true, false) => Status::Clean,
    })
}

/// Rows and graphs have no place for what qualifies them all, so that goes to standard error.
pub fn print_notes(format: Format, notes: Vec<String>) {
    if matches!(format, Format::Csv | Format::Dot) {
        let _ = first_notes(notes).iter().try_for_each(|note| write_note(note, &mut anstream::stderr()));
    }
}

pub fn print_error(message: &dyn Display) {
    let lines: Vec<String> = message.to_string().lines().map(|line| inert(line).into_owned()).collect();
    // With standard error closed too, the exit status is all that is left.
    let _ = writeln!(anstream::stderr(), "{} {}", paint(BAD, "error:"), lines.join("\n"));
}

/// Replaces `path` with `bytes` in one step, so that no reader ever sees half a file.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Problem> {
    temporary::replace(path, bytes)
        .map_err(|error| Problem::new(path.display(), format!("cannot write it: {error}")))
}

//! The README and the manual, held to the program as it is.
#![cfg(feature = "llvm")]

#[path = "../support/mod.rs"]
mod support;

mod commands;
mod references;

use std::path::PathBuf;

use support::repository;
use walkdir::WalkDir;

struct Page {
    path: PathBuf,
    text: String,
}

impl Page {
    fn named(path: &str) -> Self {
        Self::at(repository(path))
    }

    fn at(path: PathBuf) -> Self {
        Self { text: std::fs::read_to_string(&path).unwrap(), path }
    }

    fn all() -> Vec<Self> {
        let files = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs", "rules"]
            .into_iter()
            .flat_map(files_under);
        files.filter(|path| path.extension().is_some_and(|ending| ending == "md")).map(Self::at).collect()
    }

    /// Each fenced block's language and contents.
    fn blocks(&self) -> impl Iterator<Item = (&str, &str)> {
        self.text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
    }

    /// What stands between those blocks.
    fn prose(&self) -> impl Iterator<Item = &str> {
        self.text.split("```").step_by(2)
    }

    /// The code spans in that.
    fn spans(&self) -> impl Iterator<Item = &str> {
        self.prose().flat_map(|prose| prose.split('`').skip(1).step_by(2))
    }
}

fn files_under(path: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(repository(path)).into_iter().map(Result::unwrap);
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path())
}

//! Which compiler made a module or a code object.

use serde::{Deserialize, Serialize};

/// A compiler, as it names itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Producer {
    /// Its own words, such as `AMD clang version 19.0.0git (...)` or `LLVM14.0.6`.
    pub text: String,
    /// The LLVM release behind it, if those words tell.
    pub release: Option<u32>,
}

impl Producer {
    /// Reads an `llvm.ident` string, a bitcode identification or a line of an ELF `.comment`.
    pub fn parse(text: &str) -> Self {
        let release =
            ["clang version ", "flang version ", "LLVM version ", "LLVM", "LLD "].iter().find_map(|marker| {
                let (_, rest) = text.split_once(marker)?;
                rest.trim_start().split_once('.')?.0.parse().ok()
            });
        Self { text: text.trim().to_owned(), release }
    }

    /// The first compiler that IR text names, for text that does not parse.
    pub fn in_text(text: &[u8]) -> Option<Self> {
        let quoted =
            |line| Some(Self::parse(String::from_utf8_lossy(line).split_once("!{!\"")?.1.split('"').next()?));
        let metadata = text.split(|&byte| byte == b'\n').filter(|line| line.starts_with(b"!"));
        metadata.filter_map(quoted).find(|producer| producer.release.is_some())
    }

    /// AMD's fork branches between LLVM releases, so its behaviour can lie between two of them.
    pub fn is_amd_fork(&self) -> bool {
        self.text.starts_with("AMD ") || self.text.contains("roc-")
    }
}

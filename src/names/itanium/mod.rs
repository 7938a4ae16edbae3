//! C++ symbols, read by the Itanium ABI's grammar and spelled as LLVM's tools spell them.
//!
//! Profilers and debuggers for AMD GPUs print LLVM's spelling, and people paste it. The demanglers that can be had
//! without linking LLVM spell otherwise, and get the parameters of long templates wrong.

mod expressions;
mod names;
mod parser;
mod print;
mod tree;
mod types;

use parser::Parser;
pub use tree::{Id, Node, Tree};

pub fn is_builtin_type(name: &str) -> bool {
    types::BUILT_IN_TYPES.iter().any(|&(_, spelled)| spelled == name)
}

/// A symbol that was understood in full.
pub struct Symbol<'a> {
    pub tree: Tree<'a>,
    root: Id,
    /// What a compiler appended, from the first `.` on.
    suffix: &'a str,
}

impl<'a> Symbol<'a> {
    pub fn parse(symbol: &'a str) -> Option<Self> {
        let mut parser = Parser::new(symbol.strip_prefix("_Z")?);
        let root = parser.encoding()?;
        let suffix = parser.rest;
        (suffix.is_empty() || suffix.starts_with('.')).then_some(Self { tree: parser.tree, root, suffix })
    }

    /// Its name, without return type and parameters.
    pub fn name(&self) -> Id {
        match self.tree[self.root] {
            Node::Function { name: Some(name), .. } => name,
            _ => self.root,
        }
    }

    /// `None` if it would be too long to be of use.
    pub fn in_full(&self) -> Option<String> {
        let text = self.tree.text(self.root)?;
        Some(if self.suffix.is_empty() { text } else { format!("{text} ({})", self.suffix) })
    }
}

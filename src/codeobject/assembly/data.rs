//! The variables of an assembly file, as far as they may be tables of functions.

use super::syntax::{integer, split_name};

pub struct Variable<'a> {
    pub name: &'a str,
    /// False too once a directive was met whose size is not known.
    pub is_constant: bool,
    pub bytes: u32,
    /// By offset, each symbol that it holds. `None` is anything else but zero.
    pub contents: Vec<(u32, Option<&'a str>)>,
}

impl<'a> Variable<'a> {
    pub fn new(name: &'a str, section: &str) -> Self {
        let is_constant = [".rodata", ".data.rel.ro"].iter().any(|start| section.starts_with(start));
        Self { name, is_constant, bytes: 0, contents: Vec::new() }
    }

    pub fn holds_symbols(&self) -> bool {
        self.contents.iter().any(|(_, symbol)| symbol.is_some())
    }

    /// Adds what a directive that follows its label emits.
    pub fn add(&mut self, directive: &str, operands: &'a str) {
        let width = match directive {
            ".quad" | ".8byte" => 8,
            ".long" | ".int" | ".4byte" => 4,
            ".short" | ".2byte" => 2,
            ".byte" => 1,
            ".zero" | ".space" => {
                let bytes = integer(operands).and_then(|bytes| u32::try_from(bytes).ok());
                self.is_constant &= bytes.is_some();
                self.bytes = self.bytes.saturating_add(bytes.unwrap_or(0));
                return;
            }
            _ => {
                self.is_constant = false;
                return;
            }
        };
        let mut rest = operands;
        while !rest.is_empty() {
            let (word, after) = split_name(rest);
            let (expression, others) = after.split_once(',').unwrap_or((after, ""));
            let is_plain = expression.trim_ascii().is_empty();
            match integer(word) {
                Some(0) if is_plain => {}
                None if is_plain && width == 8 => self.contents.push((self.bytes, Some(word))),
                // One mark for each word is enough.
                _ if self.contents.last() == Some(&(self.bytes / 8 * 8, None)) => {}
                _ => self.contents.push((self.bytes / 8 * 8, None)),
            }
            self.bytes = self.bytes.saturating_add(width);
            rest = others.trim_ascii_start();
        }
    }
}

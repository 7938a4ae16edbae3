//! Parses text, respelling what another release wrote.

use std::borrow::Cow;

use inkwell::module::Module;

use super::errors::unreadable_text;
use super::parse;
use crate::ir::llvm::instance::{Instance, data_layout};
use crate::ir::llvm::ir;
use crate::ir::text::{self, Respelling};
use crate::support::problem::Problem;
use crate::support::text::without_byte_order_mark;

/// Each unknown field of debug information takes one more parse to find.
const MOST_UNKNOWN_FIELDS: usize = 16;

/// The module, and what had to be respelled.
pub fn parse_text<'c>(instance: &'c Instance, text: &[u8]) -> Result<(Module<'c>, Vec<Respelling>), Problem> {
    let text = without_byte_order_mark(text);
    if text.trim_ascii().is_empty() {
        return Err(Problem::input("the file is empty"));
    }
    let original = with_layout(text)?;
    let mut error = match parse(instance, &original) {
        Ok(module) => return Ok((module, Vec::new())),
        Err(error) => error,
    };
    let mut next = text::respell(&original, ir::is_attribute);
    let mut current = Cow::Borrowed(&*original);
    let mut changes = Vec::new();
    for _ in 0..MOST_UNKNOWN_FIELDS {
        let without_field =
            || Some((text::drop_debug_field(&current, error.place?)?, vec![Respelling::DebugFields]));
        let Some((respelled, more)) = next.take().or_else(without_field) else { break };
        changes.extend(more);
        match parse(instance, &respelled) {
            Ok(module) => {
                changes.sort_unstable();
                changes.dedup();
                return Ok((module, changes));
            }
            Err(again) => (error, current) = (again, Cow::Owned(respelled)),
        }
    }
    Err(Problem::input(unreadable_text(&error, text)))
}

/// The parser takes default alignments from the layout. It goes on the first line to keep line numbers.
fn with_layout(text: &[u8]) -> Result<Cow<'_, [u8]>, Problem> {
    let mut lines = text.split(|&byte| byte == b'\n');
    if lines.any(|line| line.trim_ascii_start().starts_with(b"target datalayout")) {
        return Ok(text.into());
    }
    let layout = data_layout()?.get_data_layout();
    let statement = format!("target datalayout = \"{}\" ", layout.as_str().to_string_lossy());
    Ok([statement.as_bytes(), text].concat().into())
}

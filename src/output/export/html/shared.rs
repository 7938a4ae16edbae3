//! A library's kernels say much the same, so each distinct part of a panel is written once, and referred to by number.

use std::fmt::Display;

use indexmap::IndexSet;
use serde::Serialize;

use crate::output::terminal::escape_controls;

#[derive(Default)]
pub struct Shared(IndexSet<String>);

impl Shared {
    pub fn add(&mut self, part: &impl Serialize) -> usize {
        // Only a map whose keys are not text fails to serialize, and no part has one.
        self.0.insert_full(serde_json::to_string(part).unwrap_or_else(|_| "null".into())).0
    }

    /// `None` for an empty list, which takes no room then.
    pub fn add_list(&mut self, parts: &[impl Serialize]) -> Option<usize> {
        (!parts.is_empty()).then(|| self.add(&parts))
    }

    pub fn into_json(self) -> String {
        format!("[{}]", Vec::from_iter(self.0).join(","))
    }
}

/// Text from an input, as the page shows it.
pub fn text(shown: impl Display) -> String {
    escape_controls(&shown.to_string()).into_owned()
}

//! Tables in `rules/` whose rows list only what differs from another row.
//!
//! These panic on a malformed table. The tables are embedded, and tests load each of them.

use serde::de::DeserializeOwned;
use toml::Table;

pub fn parse(text: &str) -> Table {
    toml::from_str(text).expect("an embedded table is valid TOML")
}

/// The rows of `[[key]]`, as written.
pub fn take(file: &mut Table, key: &str) -> Vec<Table> {
    file.remove(key).map(typed).unwrap_or_default()
}

/// Each row completed from its predecessors.
pub fn inherited(rows: Vec<Table>) -> Vec<Table> {
    let mut current = Table::new();
    let mut completed = Vec::new();
    for changes in rows {
        current.extend(changes);
        completed.push(current.clone());
    }
    completed
}

pub fn typed<T: DeserializeOwned>(row: impl Into<toml::Value>) -> T {
    row.into().try_into().expect("an embedded row has the fields of its type")
}

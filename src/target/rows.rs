//! Tables in `rules/` whose rows list only what differs from the row above.

use serde::de::DeserializeOwned;

/// The rows of `[[key]]`, each completed from its predecessors.
///
/// Panics on a malformed table. The tables are embedded, and tests load each of them.
pub fn inherited<T: DeserializeOwned>(text: &str, key: &str) -> Vec<T> {
    let mut file: std::collections::BTreeMap<String, Vec<toml::Table>> =
        toml::from_str(text).expect("an embedded table is valid TOML");
    let mut current = toml::Table::new();
    let complete = |changes: toml::Table| {
        current.extend(changes);
        current.clone().try_into().expect("an embedded row has the fields of its type")
    };
    file.remove(key).into_iter().flatten().map(complete).collect()
}

//! The lists in `corpus/misses`: what is known to be wrong, by cause.

use std::collections::BTreeSet;

use super::repository;

/// The lines of a list, without the causes.
#[track_caller]
pub fn known(list: &str) -> BTreeSet<String> {
    let text = std::fs::read_to_string(repository(&format!("corpus/misses/{list}.txt"))).unwrap();
    for group in text.split("\n\n") {
        assert!(group.starts_with("# "), "each group of {list}.txt starts with its cause:\n{group}");
    }
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect()
}

/// A new miss fails, and so does one that has gone.
#[track_caller]
pub fn assert_known(list: &str, found: &BTreeSet<String>) {
    let known = known(list);
    let new = String::from_iter(found.difference(&known).map(|miss| format!("{miss}\n")));
    let gone = String::from_iter(known.difference(found).map(|miss| format!("{miss}\n")));
    assert!(
        new.is_empty() && gone.is_empty(),
        "corpus/misses/{list}.txt\nnew misses:\n{new}\nmisses that have gone:\n{gone}"
    );
}

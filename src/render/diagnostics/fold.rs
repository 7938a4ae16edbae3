//! Gathers the findings that one change would mend.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::lint::words::without_template_arguments;
use crate::lint::{Finding, RULES};
use crate::symbol::short_name;

/// Groups of repeats, the gravest first, each with its worst finding first.
///
/// Findings repeat each other if they differ only in template arguments and numbers.
pub fn fold<'a>(findings: impl Iterator<Item = &'a Finding>, keep_apart: bool) -> Vec<Vec<&'a Finding>> {
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    let mut positions = FxHashMap::default();
    for finding in findings {
        let key = || {
            (finding.rule, finding.level, outline(&short_name(&finding.subject)), wording(&finding.message))
        };
        let position =
            if keep_apart { groups.len() } else { *positions.entry(key()).or_insert(groups.len()) };
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(finding);
    }
    groups.iter_mut().for_each(|group| group.sort_by_key(|finding| Reverse(finding.weight)));
    groups.sort_by_key(|group| {
        let rule = RULES.iter().position(|rule| rule.name == group[0].rule);
        (Reverse(group[0].level), rule, Reverse(group[0].weight))
    });
    groups
}

fn outline(name: &str) -> String {
    without_template_arguments(name).replace(|c: char| c.is_ascii_digit(), "")
}

/// The first words of a message, which tell apart the different things that one lint can say.
fn wording(message: &str) -> Vec<&str> {
    let prose = message.split('`').step_by(2).flat_map(str::split_whitespace);
    prose.filter(|word| word.chars().all(char::is_lowercase)).take(1).collect()
}

//! Gathers the findings that one change would mend.

use std::cmp::Reverse;

use crate::commands::lint::{Finding, RULES};
use crate::names::{short_name, without_template_arguments};
use crate::support::group::grouped;

/// Up to this many subjects whose names differ only in numbers are still shown one by one.
const FEW_SUBJECTS: usize = 3;

/// Groups of repeats, the gravest first, each with its worst finding first.
///
/// Findings repeat each other if they differ only in template arguments, or in the numbers of many
/// generated names.
pub fn fold<'a>(findings: impl Iterator<Item = &'a Finding>, keep_apart: bool) -> Vec<Vec<&'a Finding>> {
    let mut groups: Vec<Vec<&Finding>> = if keep_apart {
        findings.map(|finding| vec![finding]).collect()
    } else {
        let key = |finding: &&'a Finding| (finding.rule, finding.level, finding.variant, family(finding));
        let numberless = |group: &Vec<&'a Finding>| {
            let (rule, level, variant, family) = key(&group[0]);
            (rule, level, variant, family.replace(|c: char| c.is_ascii_digit(), ""))
        };
        let merge =
            |alike: Vec<Vec<_>>| if alike.len() > FEW_SUBJECTS { vec![alike.concat()] } else { alike };
        grouped(grouped(findings, key), numberless).into_iter().flat_map(merge).collect()
    };
    groups
        .iter_mut()
        .for_each(|group| group.sort_by_key(|finding| Reverse((finding.traced_weight, finding.weight))));
    groups.sort_by_key(|group| {
        let rule = RULES.iter().position(|rule| rule.name == group[0].rule);
        (Reverse(group[0].level), Reverse(group[0].traced_weight), rule, Reverse(group[0].weight))
    });
    groups
}

fn family(finding: &Finding) -> String {
    without_template_arguments(&short_name(finding.subject.as_deref().unwrap_or_default()))
}

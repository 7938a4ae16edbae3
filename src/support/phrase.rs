//! Counts, lists and suggestions, as messages word them.

/// The end of a message about the unknown name `typed`: `; did you mean `x`?`, or nothing.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(typed, known).map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

/// The known name that `typed` is probably a misspelling of.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::damerau_levenshtein(&typed, &name.to_lowercase()), name))
        .filter(|&(distance, name)| distance <= (name.len() / 3).max(1))
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, name)| name)
}

/// The message about a name that should be one of a few.
pub fn unknown(kind: &str, typed: &str, known: &[&str]) -> String {
    let hint = did_you_mean(typed, known.iter().copied());
    format!("unknown {kind} `{typed}`: expected one of {}{hint}", known.join(", "))
}

/// `1 kernel`, `2 kernels`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and 3 more`. Where the items are long, fewer than `most` are shown.
pub fn list(items: impl Iterator<Item = String>, total: usize, most: usize) -> String {
    const USUAL_ITEM: usize = 28;
    let mut shown = Vec::new();
    let mut length = 0;
    for item in items.take(if total > most + 1 { most } else { total }) {
        length += item.len();
        if length > most * USUAL_ITEM && total > 2 && !shown.is_empty() {
            break;
        }
        shown.push(item);
    }
    if total > shown.len() {
        shown.push(format!("{} more", total - shown.len()));
    }
    match shown.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => shown.concat(),
    }
}

/// What follows the one thing that is named, if there are others.
pub fn and_more(others: usize) -> String {
    if others == 0 { String::new() } else { format!(" and {others} more") }
}

/// The first three names, and how many more there are.
pub fn first_few(names: impl ExactSizeIterator<Item = impl ToString>, separator: &str) -> String {
    const SHOWN: usize = 3;
    let more = names.len().saturating_sub(SHOWN);
    let shown = names.take(SHOWN).map(|name| name.to_string());
    Vec::from_iter(shown.chain((more > 0).then(|| format!("{more} more")))).join(separator)
}

/// A long chain with only this many links at each end, and the number of the others between them.
///
/// `omitted` more are already missing before the last.
pub fn abridged(mut links: Vec<String>, ends: usize, omitted: usize) -> Vec<String> {
    let length = links.len();
    let middle = match omitted {
        0 if length <= 2 * ends + 1 => return links,
        0 => ends..length - ends,
        _ => ends.min(length - 1)..length - 1,
    };
    links.splice(middle.clone(), [format!("({} more)", middle.len() + omitted)]);
    links
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_never_hides_just_one() {
        let listed = |total| list((1..).map(|number: u32| number.to_string()), total, 2);
        assert_eq!([listed(1), listed(3), listed(4)], ["1", "1, 2 and 3", "1, 2 and 2 more"]);
    }

    #[test]
    fn an_abridged_chain_counts_every_link() {
        let chain = |length, omitted| {
            abridged((1..=length).map(|link: u32| link.to_string()).collect(), 2, omitted).join(" ")
        };
        assert_eq!(
            [chain(5, 0), chain(6, 0), chain(4, 7)],
            ["1 2 3 4 5", "1 2 (2 more) 5 6", "1 2 (8 more) 4"]
        );
    }
}

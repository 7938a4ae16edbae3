//! Short names that tell the kernels of one report apart.

use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Framework, LONGEST_WHOLE_NAME, Region, arguments_at, display_name, may_name_lambda, short_name,
    template_of, users_function, without_anonymous_namespaces,
};
use crate::support::group::grouped;

/// Deeper template arguments are shown whole or not at all.
const DEEPEST_COMPARISON: usize = 16;

/// A kernel's name for people, where no other kernel stands beside it.
pub fn label(kernel: &str) -> String {
    users_function(kernel).map_or_else(|| display_name(kernel), |function| shortened(&function))
}

/// Kernels whose labels can depend on each other. A library has thousands, so none is demangled until one is shown.
#[derive(Debug)]
pub struct Siblings {
    symbols: Vec<String>,
    labels: OnceLock<FxHashMap<String, String>>,
}

struct Named<'a> {
    symbol: &'a str,
    name: String,
    users_function: Option<String>,
}

impl Siblings {
    /// The siblings of each of `kernels`.
    pub fn of_each<'a>(kernels: impl Iterator<Item = &'a str>) -> FxHashMap<&'a str, Arc<Self>> {
        let mut by_kernel = FxHashMap::default();
        for same in grouped(FxHashSet::from_iter(kernels), |symbol| kinship(symbol)) {
            let symbols = same.iter().map(|&symbol| symbol.to_owned()).collect();
            let siblings = Arc::new(Self { symbols, labels: OnceLock::new() });
            by_kernel.extend(same.into_iter().map(|symbol| (symbol, siblings.clone())));
        }
        by_kernel
    }

    pub fn label(&self, kernel: &str) -> String {
        self.labels.get_or_init(|| self.all_labels()).get(kernel).cloned().unwrap_or_else(|| label(kernel))
    }

    fn all_labels(&self) -> FxHashMap<String, String> {
        let named = Vec::from_iter(self.symbols.iter().map(|symbol| Named::of(symbol)));
        let families =
            grouped(&named, |kernel| template_of(kernel.users_function.as_ref().unwrap_or(&kernel.name)));
        families.iter().flat_map(|family| labels_within(family)).collect()
    }
}

/// The scopes and the name that a C++ symbol begins with. One function can have several launchers, so those have none.
fn kinship(symbol: &str) -> Vec<&str> {
    let Some(mut rest) = symbol.strip_prefix("_Z") else { return vec![symbol] };
    let mut identifiers = Vec::new();
    while let Some((identifier, after)) = leading_identifier(rest.trim_start_matches(['N', 'L'])) {
        identifiers.push(identifier);
        rest = after;
    }
    if may_name_lambda(symbol) || Framework::with_launcher(&identifiers.join("::")).is_some() {
        identifiers.clear();
    }
    identifiers
}

/// `4gemmIfE` is `gemm`, and then `IfE`.
fn leading_identifier(mangled: &str) -> Option<(&str, &str)> {
    let (length, rest) = mangled.split_at(mangled.find(|letter: char| !letter.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

impl<'a> Named<'a> {
    fn of(symbol: &'a str) -> Self {
        let name = match Region::of(symbol) {
            Some(_) => display_name(symbol),
            None => without_anonymous_namespaces(&short_name(symbol)),
        };
        Self { symbol, name, users_function: users_function(symbol) }
    }
}

/// `family` are the instances of one template, or the launchers of one function.
fn labels_within(family: &[&Named<'_>]) -> Vec<(String, String)> {
    let names = family.iter().map(|kernel| kernel.users_function.as_deref().unwrap_or(&kernel.name));
    let names = Vec::from_iter(names);
    let mut labels = if names.iter().all(|name| name.len() <= LONGEST_WHOLE_NAME) {
        Vec::from_iter(names.iter().map(|&name| name.to_owned()))
    } else {
        differences(&names, 0)
    };
    // One functor can have several launchers, as for a reduction or for two policies.
    let launchers = (0..family.len()).filter(|&position| family[position].users_function.is_some());
    for namesakes in grouped(launchers, |&position| labels[position].clone()) {
        if namesakes.len() > 1 {
            let names = Vec::from_iter(namesakes.iter().map(|&position| family[position].name.as_str()));
            for (position, words) in namesakes.into_iter().zip(telling_words(&names)) {
                if !words.is_empty() {
                    labels[position] = format!("{} ({})", labels[position], words.join(", "));
                }
            }
        }
    }
    Vec::from_iter(family.iter().map(|kernel| kernel.symbol.to_owned()).zip(labels))
}

/// For each of `names`, the fewest words, from the left, that tell it from the others: a tag, a policy or a type.
fn telling_words<'a>(names: &[&'a str]) -> Vec<Vec<&'a str>> {
    let words = Vec::from_iter(names.iter().map(|name| IndexSet::<&str>::from_iter(words_of(name))));
    let telling = |own: &IndexSet<&'a str>| {
        let mut others = Vec::from_iter(words.iter().filter(|other| !std::ptr::eq(*other, own)));
        let mut telling = Vec::new();
        for &word in own {
            let before = others.len();
            others.retain(|other| other.contains(word));
            if others.len() < before {
                telling.push(word);
            }
        }
        telling
    };
    words.iter().map(telling).collect()
}

/// The identifiers and numbers of a name, without those that are only a scope of the next.
pub(super) fn words_of(name: &str) -> impl Iterator<Item = &str> {
    let scoped = name.split(|letter: char| !letter.is_alphanumeric() && letter != '_' && letter != ':');
    scoped.filter_map(|word| word.rsplit(':').next()).filter(|word| !word.is_empty())
}

fn shortened(name: &str) -> String {
    if name.len() <= LONGEST_WHOLE_NAME { name.to_owned() } else { super::without_template_arguments(name) }
}

/// A name cut at its outermost template arguments: `texts[0]<lists[0]>texts[1]…`.
struct Outline<'a> {
    texts: Vec<&'a str>,
    lists: Vec<Vec<&'a str>>,
}

impl<'a> Outline<'a> {
    fn of(mut name: &'a str) -> Self {
        let mut outline = Self { texts: Vec::new(), lists: Vec::new() };
        while let Some(start) = name.find('<')
            && let Some((arguments, rest)) = arguments_at(&name[start..])
        {
            outline.texts.push(&name[..start]);
            outline.lists.push(arguments);
            name = rest;
        }
        outline.texts.push(name);
        outline
    }
}

/// Each of `names`, with `…` for the template arguments that do not tell it from the others.
fn differences(names: &[&str], depth: usize) -> Vec<String> {
    let mut spelled = Vec::from_iter(names.iter().map(|_| String::new()));
    let outlines = Vec::from_iter(names.iter().map(|name| Outline::of(name)));
    let shape = |&position: &usize| {
        let Outline { texts, lists } = &outlines[position];
        (texts, Vec::from_iter(lists.iter().map(Vec::len)))
    };
    let shapes = grouped(0..names.len(), shape);
    let distinct_texts = FxHashSet::from_iter(outlines.iter().map(|outline| &outline.texts)).len();
    for alike in &shapes {
        // Where only the number of arguments differs, or the nesting is too deep, nothing can be left out.
        if distinct_texts < shapes.len() || depth > DEEPEST_COMPARISON {
            alike.iter().for_each(|&position| spelled[position] = names[position].to_owned());
            continue;
        }
        let outlines = Vec::from_iter(alike.iter().map(|&position| &outlines[position]));
        for (&position, text) in alike.iter().zip(differences_of_one_shape(&outlines, depth)) {
            spelled[position] = text;
        }
    }
    spelled
}

fn differences_of_one_shape(outlines: &[&Outline<'_>], depth: usize) -> Vec<String> {
    let first = outlines[0];
    let mut spelled = vec![first.texts[0].to_owned(); outlines.len()];
    // An argument that tells no two names apart which earlier ones have not, as a type that follows from another.
    let mut classes = vec![0; outlines.len()];
    for (list, arguments) in first.lists.iter().enumerate() {
        let mut kept: Vec<Vec<String>> = vec![Vec::new(); outlines.len()];
        let mut is_eliding = false;
        for argument in 0..arguments.len() {
            let column = Vec::from_iter(outlines.iter().map(|outline| outline.lists[list][argument]));
            let is_telling = refine(&mut classes, &column);
            if is_telling {
                kept.iter_mut().zip(differences(&column, depth + 1)).for_each(|(kept, text)| kept.push(text));
            } else if !is_eliding {
                kept.iter_mut().for_each(|kept| kept.push("…".into()));
            }
            is_eliding = !is_telling;
        }
        for (text, kept) in spelled.iter_mut().zip(kept) {
            *text += &format!("<{}>{}", kept.join(", "), first.texts[list + 1]);
        }
    }
    spelled
}

/// Splits the classes of names by one more argument. Returns whether any was split.
fn refine(classes: &mut [usize], column: &[&str]) -> bool {
    let before = classes.iter().max().map_or(0, |last| last + 1);
    let mut numbers = FxHashMap::default();
    for (class, argument) in classes.iter_mut().zip(column) {
        let next = numbers.len();
        *class = *numbers.entry((*class, argument)).or_insert(next);
    }
    numbers.len() > before
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_arguments_that_differ_stay() {
        let names =
            ["k<1, A<int, 2>, int*, B>", "k<1, A<char, 2>, char*, B>", "k<1, A<char, 2>, char*, C<3>>"];
        assert_eq!(
            differences(&names, 0),
            ["k<…, A<int, …>, …, B>", "k<…, A<char, …>, …, B>", "k<…, A<char, …>, …, C<…>>"]
        );
        assert_eq!(differences(&["k<1>", "k<1, 2>"], 0), ["k<1>", "k<1, 2>"]);
    }
}

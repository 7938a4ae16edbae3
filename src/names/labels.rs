//! Short names that tell the kernels of one report apart.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    LONGEST_WHOLE_NAME, Region, arguments_at, display_name, short_name, template_of, users_function,
    without_anonymous_namespaces,
};
use crate::support::group::grouped;

/// Deeper template arguments are shown whole or not at all.
const DEEPEST_COMPARISON: usize = 16;

/// A kernel's name for people, where no other kernel stands beside it.
pub fn label(kernel: &str) -> String {
    users_function(kernel).map_or_else(|| display_name(kernel), |function| shortened(&function))
}

pub struct Labels<'a>(FxHashMap<&'a str, Arc<str>>);

struct Named<'a> {
    symbol: &'a str,
    name: String,
    users_function: Option<String>,
}

impl<'a> Labels<'a> {
    pub fn of(kernels: impl Iterator<Item = &'a str>) -> Self {
        let symbols = Vec::from_iter(FxHashSet::from_iter(kernels));
        let named: Vec<Named<'_>> = symbols.into_par_iter().map(Named::of).collect();
        let families =
            grouped(&named, |kernel| template_of(kernel.users_function.as_ref().unwrap_or(&kernel.name)));
        Self(families.into_par_iter().flat_map_iter(|family| labels_within(&family)).collect())
    }

    pub fn get(&self, symbol: &str) -> Option<Arc<str>> {
        self.0.get(symbol).cloned()
    }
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
fn labels_within<'a>(family: &[&Named<'a>]) -> Vec<(&'a str, Arc<str>)> {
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
            for (position, launcher) in namesakes.into_iter().zip(differences(&names, 0)) {
                labels[position] = format!("{} in {launcher}", labels[position]);
            }
        }
    }
    Vec::from_iter(family.iter().map(|kernel| kernel.symbol).zip(labels.into_iter().map(Arc::from)))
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

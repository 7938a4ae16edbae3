//! The globs that users select kernels and functions with.

use std::borrow::Cow;
use std::str::FromStr;

use globset::{Glob, GlobBuilder, GlobSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::labels::words_of;
use super::{
    comparable, demangle, short_name, template_of, users_function, without_anonymous_namespaces,
    without_descriptor_suffix, without_suffix,
};
use crate::support::problem::Problem;
use crate::support::serde_from_str::read_as_typed;

const COPY_SUFFIXES: [&str; 2] = [".internalized", ".specialized."];

/// A glob over kernel names, or a name as it was pasted.
#[derive(Debug, Clone)]
pub struct NameGlob {
    text: String,
    set: NameSet,
    /// It names one function, which may be in any namespace.
    may_lack_scope: bool,
}

/// How a glob matches a kernel. The closest comes first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fit {
    /// It is the kernel's name, with `*` read as a pointer.
    Name,
    Glob,
    /// It leaves out the namespace of this function.
    WithoutScope(String),
}

impl NameGlob {
    pub fn literal(name: &str) -> Result<Self, Problem> {
        let glob: Self = globset::escape(name).replace('\\', "\\\\").parse()?;
        Ok(Self { may_lack_scope: false, ..glob })
    }

    pub fn matches(&self, symbol: &str) -> bool {
        self.fit(symbol).is_some()
    }

    /// It may match the symbol, any readable form of it, its template, or the user's function in a launcher.
    pub fn fit(&self, symbol: &str) -> Option<Fit> {
        let mut forms = forms(symbol);
        let users_function = users_function(symbol);
        if let Some(label) = &users_function {
            if self.is_label_with_words(label, symbol) {
                return Some(Fit::Glob);
            }
            let function = label.split(" (lambda ").next().unwrap_or(label);
            forms.extend([comparable(label), comparable(function), template_of(function)]);
        }
        if forms.iter().any(|form| self.set.verbatim.contains_key(form)) {
            return Some(Fit::Name);
        }
        if forms.iter().any(|form| self.set.globs.is_match(form)) {
            return Some(Fit::Glob);
        }
        if !self.may_lack_scope {
            return None;
        }
        let form = forms.iter().find(|form| unscoped(form).any(|name| self.set.is_match(name)))?;
        Some(Fit::WithoutScope(template_of(form.split('(').next().unwrap_or(form))))
    }

    /// As `Phases (Gather)`, which is the label of one of the launchers of `function`.
    fn is_label_with_words(&self, function: &str, symbol: &str) -> bool {
        let Some(words) = self.text.strip_prefix(function).filter(|rest| rest.starts_with(" (")) else {
            return false;
        };
        let name = short_name(symbol);
        !words.starts_with(" (lambda ") && words_of(words).all(|word| words_of(&name).any(|own| own == word))
    }

    /// Among symbols that it does not match, the one that may have been meant.
    pub fn nearest<'a>(&self, symbols: impl Iterator<Item = &'a String>) -> Option<&'a String> {
        let letters = |text: &str| comparable(text).replace('*', "").to_lowercase();
        let typed = letters(&self.text);
        let typed_template = template_of(typed.split('(').next().unwrap_or(&typed));
        let mut seen = FxHashSet::default();
        let likeness = |symbol: &'a String| {
            let name = letters(&demangle(symbol));
            let template = template_of(&letters(&short_name(symbol)));
            let bare = template.rsplit("::").next().unwrap_or(&template);
            let is_misspelled =
                |name: &str| strsim::damerau_levenshtein(&typed_template, name) <= typed_template.len() / 4;
            let is_near = name.contains(&typed) || is_misspelled(&template) || is_misspelled(bare);
            let shared_start =
                name.bytes().zip(typed.bytes()).take_while(|(one, other)| one == other).count();
            is_near.then_some((std::cmp::Reverse(shared_start), symbol))
        };
        let near = symbols.filter(|symbol| seen.insert(*symbol)).filter_map(likeness);
        near.min_by_key(|&(likeness, _)| likeness).map(|(_, symbol)| symbol)
    }

    /// `symbol` in enough detail to show how it differs from what was typed.
    pub fn as_meant<'a>(&self, symbol: &'a str) -> Cow<'a, str> {
        match self.text.find(['<', '(']) {
            Some(_) if self.text.trim_end().ends_with(')') => demangle(symbol),
            Some(_) => short_name(symbol),
            None => template_of(&short_name(symbol)).into(),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn may_lack_scope(&self) -> bool {
        self.may_lack_scope
    }
}

impl FromStr for NameGlob {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let name = comparable(text);
        let name = name.split(['<', '(']).next().unwrap_or_default();
        let is_plain = !name.contains(['*', '?', '[', '{']);
        let may_lack_scope = is_plain && !name.starts_with("::") && !name.starts_with("_Z");
        Ok(Self { text: text.to_owned(), set: NameSet::new(vec![text.to_owned()])?, may_lack_scope })
    }
}

read_as_typed!(NameGlob);

/// Many globs, which are matched together.
#[derive(Debug, Clone, Default)]
pub struct NameSet {
    patterns: Vec<String>,
    globs: GlobSet,
    /// For each of `globs`, its position in `patterns`.
    owners: Vec<usize>,
    /// A name such as `f(int*)` matches itself, whatever it means as a glob.
    verbatim: FxHashMap<String, Vec<usize>>,
}

impl NameSet {
    pub fn new(patterns: Vec<String>) -> Result<Self, Problem> {
        let mut set = Self::default();
        let mut globs = Vec::new();
        for (position, text) in patterns.iter().enumerate() {
            let typed = without_descriptor_suffix(text);
            let typed = typed.strip_prefix("::").unwrap_or(typed);
            let respelled = comparable(typed);
            let mut own = vec![glob(&with_open_end(&respelled))?];
            // A part of a name may not be enough to respell it.
            if typed != respelled {
                own.extend(glob(typed));
            }
            set.owners.extend(own.iter().map(|_| position));
            globs.extend(own);
            set.verbatim.entry(respelled).or_default().push(position);
        }
        Ok(Self { globs: GlobSet::new(globs).map_err(Problem::setting)?, patterns, ..set })
    }

    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    /// The positions of those that match `symbol`, any readable form of it, or its template.
    pub fn matching(&self, symbol: &str) -> Vec<usize> {
        if self.patterns.is_empty() {
            return Vec::new();
        }
        let mut positions = Vec::new();
        for form in forms(symbol) {
            positions.extend(self.globs.matches(&form).into_iter().map(|glob| self.owners[glob]));
            positions.extend(self.verbatim.get(&form).into_iter().flatten());
        }
        positions.sort_unstable();
        positions.dedup();
        positions
    }

    fn is_match(&self, name: &str) -> bool {
        self.verbatim.contains_key(name) || self.globs.is_match(name)
    }
}

fn glob(text: &str) -> Result<Glob, Problem> {
    // `operator[]` is a name, not the start of a class of characters.
    GlobBuilder::new(text).backslash_escape(true).allow_unclosed_class(true).build().map_err(Problem::setting)
}

/// Tools cut a long name short, with `…`, with dots, or with no mark but an open bracket.
fn with_open_end(name: &str) -> String {
    let is_open = |opener, closer| name.matches(opener).count() > name.matches(closer).count();
    let is_cut = !name.contains("operator<") && (is_open('<', '>') || is_open('(', ')'));
    let mut glob = name.replace("...", "…").replace("…,", "…").replace(",…", "…");
    if is_cut || glob.ends_with('…') {
        // What was cut may be half of a number's suffix, or of a lambda, which are respelled only when whole.
        let whole = glob.rfind("'lambda").or(glob.rfind("(anon")).unwrap_or(glob.len());
        glob = format!("{}*", glob[..whole].trim_end_matches(['…', '*']));
    }
    glob.replace('…', "*")
}

/// The ways of writing `symbol`. The copies that a compiler makes of a function, and those that it renames, go by
/// its name.
fn forms(symbol: &str) -> Vec<String> {
    let copied = COPY_SUFFIXES.iter().find_map(|suffix| Some(symbol.split_once(suffix)?.0));
    let original = without_suffix(copied.unwrap_or(symbol));
    let mut forms = vec![symbol.to_owned(), original.to_owned()];
    if let Cow::Owned(short) = short_name(original) {
        let full = demangle(original).into_owned();
        forms.extend([
            comparable(&short),
            comparable(&full),
            without_anonymous_namespaces(&template_of(&short)),
        ]);
        forms.extend(super::julia::other_spellings(original, &short));
        forms.extend([short, full]);
    }
    forms.dedup();
    forms
}

/// `b::c<x::y>` and `c<x::y>` for `a::b::c<x::y>`.
fn unscoped(name: &str) -> impl Iterator<Item = &str> {
    let scopes = &name[..name.find(['<', '(']).unwrap_or(name.len())];
    scopes.match_indices("::").map(|(position, separator)| &name[position + separator.len()..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(glob: &str, symbol: &str) -> bool {
        glob.parse::<NameGlob>().unwrap().matches(symbol)
    }

    #[test]
    fn globs_match_any_form() {
        for glob in ["axpy", "axpy<*>", "_Z4axpy*", "*(float\\*, int)", "void axpy*", "::axpy"] {
            assert!(matches(glob, "_Z4axpyIfEvPT_i"), "{glob}");
        }
        assert!(matches("F::operator[]", "_ZN1FixEi"));
        assert!(matches("rec", "_Z3reci.internalized"));
        for symbol in ["_ZL4gemmPi.intern.8924ab", "_ZN12_GLOBAL__N_14gemmEPi", "_Z4gemmITk5SmallfEvPT_"] {
            assert!(matches("gemm*", symbol), "{symbol}");
        }
        assert!(matches("ns::gemm<*>", "_ZN2ns4gemmITk5SmallfEEvPT_"));
        assert!(!matches("axpy", "_Z5axpy2v"));
    }

    #[test]
    fn a_name_matches_as_it_is_pasted() {
        let symbol = "_ZN6solver5sweepILj128E4PairIdEEEvPT0_";
        for name in [
            "void solver::sweep<128u, Pair<double>>(Pair<double>*)",
            "void solver::sweep<128u, Pair<double> >(Pair<double>*) [clone .kd]",
            "solver::sweep<(unsigned int)128, Pair<double> >",
            "solver::sweep<(unsigned int)*, *> >",
            "_ZN6solver5sweepILj128E4PairIdEEEvPT0_.kd",
            "void solver::sweep<128u, Pai",
            "void solver::sweep<128u, Pai...",
            "solver::sweep<…, Pair<…>>",
            "sweep<128, *>",
            "sweep",
        ] {
            assert!(matches(name, symbol), "{name}");
        }
        for name in ["solver::sweep<12, *>", "::sweep", "weep", "solver", "sweep<64u, Pai"] {
            assert!(!matches(name, symbol), "{name}");
        }
    }
}

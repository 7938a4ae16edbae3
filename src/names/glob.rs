//! The globs that users select kernels and functions with.

use std::borrow::Cow;
use std::str::FromStr;

use globset::{Glob, GlobBuilder, GlobMatcher, GlobSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{demangle, short_name, without_anonymous_namespaces, without_suffix, without_template_arguments};
use crate::support::problem::Problem;
use crate::support::serde_from_str::read_as_typed;

const COPY_SUFFIXES: [&str; 2] = [".internalized", ".specialized."];

/// A glob over kernel or function names.
#[derive(Debug, Clone)]
pub struct NameGlob(GlobMatcher);

impl NameGlob {
    pub fn literal(name: &str) -> Result<Self, Problem> {
        globset::escape(name).replace('\\', "\\\\").parse()
    }

    /// Whether the glob matches `symbol` as it is, either of its readable forms, or the template that it instantiates.
    pub fn matches(&self, symbol: &str) -> bool {
        any_form(symbol, &mut |name| name == self.as_str() || self.0.is_match(name))
    }

    /// Among symbols that it does not match, the one that may have been meant.
    pub fn nearest<'a>(&self, symbols: impl Iterator<Item = &'a String>) -> Option<&'a String> {
        let letters = |text: &str| text.replace([' ', '*'], "").to_lowercase();
        let (typed, mut seen) = (letters(self.as_str()), FxHashSet::default());
        let is_near = |symbol: &&String| {
            let name = letters(&short_name(symbol));
            name.contains(&typed) || strsim::damerau_levenshtein(&typed, &name) <= typed.len() / 4
        };
        symbols.filter(|symbol| seen.insert(*symbol)).find(is_near)
    }

    pub fn as_str(&self) -> &str {
        self.0.glob().glob()
    }
}

impl FromStr for NameGlob {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        Ok(Self(glob(text)?.compile_matcher()))
    }
}

read_as_typed!(NameGlob);

/// Many globs, which are matched together.
#[derive(Debug, Clone, Default)]
pub struct NameSet {
    patterns: Vec<String>,
    globs: GlobSet,
    /// A name such as `f(int*)` matches itself, whatever it means as a glob.
    verbatim: FxHashMap<String, Vec<usize>>,
}

impl NameSet {
    pub fn new(patterns: Vec<String>) -> Result<Self, Problem> {
        let globs: Vec<Glob> = patterns.iter().map(|text| glob(text)).collect::<Result<_, _>>()?;
        let mut verbatim: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (position, text) in patterns.iter().enumerate() {
            verbatim.entry(text.clone()).or_default().push(position);
        }
        Ok(Self { globs: GlobSet::new(globs).map_err(Problem::setting)?, patterns, verbatim })
    }

    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    /// The positions of those that match `symbol` as a [`NameGlob`] would.
    pub fn matching(&self, symbol: &str) -> Vec<usize> {
        let mut positions = Vec::new();
        if !self.patterns.is_empty() {
            any_form(symbol, &mut |name| {
                positions.extend(self.globs.matches(name));
                positions.extend(self.verbatim.get(name).into_iter().flatten());
                false
            });
        }
        positions.sort_unstable();
        positions.dedup();
        positions
    }
}

fn glob(text: &str) -> Result<Glob, Problem> {
    // `operator[]` is a name, not the start of a class of characters.
    GlobBuilder::new(text).backslash_escape(true).allow_unclosed_class(true).build().map_err(Problem::setting)
}

/// Whether any way of writing `symbol` passes `test`. The copies that a compiler makes of a function, and those
/// that it renames, go by its name.
fn any_form(symbol: &str, test: &mut dyn FnMut(&str) -> bool) -> bool {
    let copied = COPY_SUFFIXES.iter().find_map(|suffix| Some(symbol.split_once(suffix)?.0));
    let original = without_suffix(copied.unwrap_or(symbol));
    any_spelling(symbol, test) || (original != symbol && any_spelling(original, test))
}

fn any_spelling(symbol: &str, test: &mut dyn FnMut(&str) -> bool) -> bool {
    if test(symbol) {
        return true;
    }
    let Cow::Owned(short) = short_name(symbol) else {
        return template_name(symbol).is_some_and(|name| test(&name) || test(&template_of(&name)));
    };
    let mut as_typed = |name: &str| test(name) || test(&without_anonymous_namespaces(name));
    as_typed(&short) || as_typed(&demangle(symbol)) || (short.contains('<') && as_typed(&template_of(&short)))
}

/// `a::b` for `a<int>::b<2>`.
fn template_of(name: &str) -> String {
    without_template_arguments(name).replace("<…>", "")
}

/// `ns::gemm<…>` for a C++ template whose arguments the demangler cannot read, as with C++20 constraints.
fn template_name(symbol: &str) -> Option<String> {
    let mut rest = symbol.strip_prefix("_Z")?.trim_start_matches(['N', 'L']);
    let mut scopes = Vec::new();
    while !rest.starts_with('I') {
        let (digits, tail) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
        let (scope, tail) = tail.split_at_checked(digits.parse().ok()?)?;
        scopes.extend(Some(scope).filter(|scope| !scope.starts_with("_GLOBAL__N")));
        rest = tail.trim_start_matches('L');
    }
    Some(scopes.join("::") + "<…>")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_match_any_form() {
        for glob in ["axpy", "axpy<*>", "_Z4axpy*", "*(float\\*, int)"] {
            assert!(glob.parse::<NameGlob>().unwrap().matches("_Z4axpyIfEvPT_i"), "{glob}");
        }
        assert!("F::operator[]".parse::<NameGlob>().unwrap().matches("_ZN1FixEi"));
        assert!("rec".parse::<NameGlob>().unwrap().matches("_Z3reci.internalized"));
        for symbol in ["_ZL4gemmPi.intern.8924ab", "_ZN12_GLOBAL__N_14gemmEPi", "_Z4gemmITk5SmallfEvPT_"] {
            assert!("gemm*".parse::<NameGlob>().unwrap().matches(symbol), "{symbol}");
        }
        assert!("ns::gemm<*>".parse::<NameGlob>().unwrap().matches("_ZN2ns4gemmITk5SmallfEEvPT_"));
        assert!(!"axpy".parse::<NameGlob>().unwrap().matches("_Z5axpy2v"));
    }
}

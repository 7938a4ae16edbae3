//! Symbol names: their readable form, and the globs that users select them with.

use std::borrow::Cow;
use std::str::FromStr;

use cpp_demangle::DemangleOptions;
use globset::{GlobBuilder, GlobMatcher};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::typed::read_as_typed;

/// How the symbol of an OpenMP target region begins.
pub const OPENMP_PREFIX: &str = "__omp_offloading_";

/// The name as its source language writes it, with parameter types.
pub fn demangle(name: &str) -> Cow<'_, str> {
    demangle_with(name, &DemangleOptions::new())
}

/// The same without return and parameter types, for tables and call paths.
pub fn short_name(name: &str) -> Cow<'_, str> {
    demangle_with(name, &DemangleOptions::new().no_params().no_return_type())
}

/// A symbol's readable name. Template arguments that would drown it are left out.
pub fn brief(symbol: &str) -> String {
    const LONGEST_WHOLE_NAME: usize = 72;
    let name = short_name(symbol);
    if name.len() <= LONGEST_WHOLE_NAME { name.into_owned() } else { without_template_arguments(&name) }
}

/// [`brief`], set off as code.
pub fn quoted(symbol: &str) -> String {
    format!("`{}`", brief(symbol))
}

/// `a::b<int>::c<2>` becomes `a::b<…>::c<…>`.
pub fn without_template_arguments(name: &str) -> String {
    let mut kept = String::new();
    let mut depth = 0usize;
    for character in name.chars() {
        match character {
            '<' if depth > 0 => depth += 1,
            '<' if !kept.ends_with("operator") && !kept.ends_with("operator<") => {
                kept.push_str("<…>");
                depth = 1;
            }
            '>' if depth > 0 => depth -= 1,
            _ if depth == 0 => kept.push(character),
            _ => {}
        }
    }
    kept
}

fn demangle_with<'a>(name: &'a str, options: &DemangleOptions) -> Cow<'a, str> {
    // Rust's older scheme is also valid C++ mangling, told apart by its hash component.
    if (name.starts_with("_R") || (name.starts_with("_ZN") && name.contains("17h")))
        && let Ok(rust) = rustc_demangle::try_demangle(name)
    {
        return format!("{rust:#}").into();
    }
    // The C++ demangler also takes bare types, and would turn a kernel named `f` into `float`.
    if name.starts_with("_Z")
        && let Ok(symbol) = cpp_demangle::Symbol::new(name)
        && let Ok(readable) = symbol.demangle_with_options(options)
    {
        return readable.into();
    }
    name.into()
}

/// The readable forms of many symbols. Libraries repeat each name for every target, and demangling is slow.
pub struct Demangled<'a>(FxHashMap<&'a str, Cow<'a, str>>);

impl<'a> Demangled<'a> {
    pub fn of(names: impl Iterator<Item = &'a str>) -> Self {
        const WORTH_THREADS: usize = 256;
        let names: FxHashSet<&str> = names.collect();
        Self(match names.len() < WORTH_THREADS {
            true => names.into_iter().map(|name| (name, demangle(name))).collect(),
            false => names.into_par_iter().map(|name| (name, demangle(name))).collect(),
        })
    }

    pub fn get<'b>(&'b self, name: &'b str) -> Cow<'b, str> {
        self.0.get(name).map_or_else(|| demangle(name), |readable| Cow::Borrowed(readable))
    }
}

const COPY_SUFFIXES: [&str; 3] = [".internalized", ".specialized.", ".llvm."];

/// A glob over kernel or function names.
#[derive(Debug, Clone)]
pub struct NameGlob(GlobMatcher);

impl NameGlob {
    /// Whether the glob matches `symbol` as it is, or either of its readable forms.
    ///
    /// The copies that the optimizer makes of a function go by its name.
    pub fn matches(&self, symbol: &str) -> bool {
        let matches = |name: &str| name == self.as_str() || self.0.is_match(name);
        let in_any_form =
            |symbol| matches(symbol) || matches(&short_name(symbol)) || matches(&demangle(symbol));
        let original = COPY_SUFFIXES.iter().find_map(|suffix| Some(symbol.split_once(suffix)?.0));
        in_any_form(symbol) || original.is_some_and(in_any_form)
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
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // `operator[]` is a name, not the start of a class of characters.
        let glob = GlobBuilder::new(text).backslash_escape(true).allow_unclosed_class(true).build();
        let glob = glob.map_err(|error| error.to_string())?;
        Ok(Self(glob.compile_matcher()))
    }
}

read_as_typed!(NameGlob);

#[cfg(test)]
mod tests {
    use super::*;

    // Expected forms are llvm-cxxfilt's and rustc's.
    #[test]
    fn readable_forms() {
        assert_eq!(demangle("_Z4axpyIfEvPT_i"), "void axpy<float>(float*, int)");
        assert_eq!(short_name("_Z4axpyIfEvPT_i"), "axpy<float>");
        assert_eq!(demangle("_ZN4core3fmt5write17h0123456789abcdefE"), "core::fmt::write");
        assert_eq!(demangle("f"), "f");
    }

    #[test]
    fn template_arguments_go_and_operators_stay() {
        assert_eq!(without_template_arguments("a::b<c<int>, 2>::operator<<"), "a::b<…>::operator<<");
    }

    #[test]
    fn globs_match_any_form() {
        for glob in ["axpy<*>", "_Z4axpy*", "*(float\\*, int)"] {
            assert!(glob.parse::<NameGlob>().unwrap().matches("_Z4axpyIfEvPT_i"), "{glob}");
        }
        assert!("F::operator[]".parse::<NameGlob>().unwrap().matches("_ZN1FixEi"));
        assert!("rec".parse::<NameGlob>().unwrap().matches("_Z3reci.internalized"));
        assert!(!"axpy".parse::<NameGlob>().unwrap().matches("_Z5axpy2v"));
    }
}

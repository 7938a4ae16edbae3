//! Symbol names: their readable form, and the globs that users select them with.

use std::borrow::Cow;
use std::str::FromStr;
use std::sync::LazyLock;

use cpp_demangle::DemangleOptions;
use globset::{GlobBuilder, GlobMatcher};
use rayon::prelude::*;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::util::serde_from_str::read_as_typed;

/// How the symbol of an OpenMP target region begins.
pub const OPENMP_PREFIX: &str = "__omp_offloading_";

/// How the functions of OpenMP's device runtime begin. It is linked last.
pub const OPENMP_RUNTIME_PREFIX: &str = "__kmpc_";

/// What compilers append to make a local symbol unique: a hash of the path, the options or the module.
static UNIQUE_SUFFIX: LazyLock<Regex> = LazyLock::new(|| {
    let suffix = r"(?:\.(?:__uniq|llvm|intern|static|anon)\.|__(?:intern|static|anon)__)[0-9a-f]+";
    Regex::new(&format!(r"(?:{suffix}|\.[0-9]+)+$")).expect("the pattern is valid")
});

/// The name as its source language writes it, with parameter types.
pub fn demangle(name: &str) -> Cow<'_, str> {
    demangle_with(name, &DemangleOptions::new())
}

/// The same without return and parameter types, for tables and call paths.
pub fn short_name(name: &str) -> Cow<'_, str> {
    demangle_with(name, &DemangleOptions::new().no_params().no_return_type())
}

/// A symbol's readable name. Template arguments that would drown it are left out.
pub fn display_name(symbol: &str) -> String {
    const LONGEST_WHOLE_NAME: usize = 72;
    let name = short_name(symbol);
    if name.len() <= LONGEST_WHOLE_NAME { name.into_owned() } else { without_template_arguments(&name) }
}

/// [`display_name`], set off as code.
pub fn quoted(symbol: &str) -> String {
    format!("`{}`", display_name(symbol))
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

/// The symbol without what a compiler appended to make it unique.
pub fn without_suffix(symbol: &str) -> &str {
    // Most symbols have none, and need not wait for the pattern to be compiled.
    if !symbol.contains('.') && !symbol.contains("__") {
        return symbol;
    }
    UNIQUE_SUFFIX.find(symbol).map_or(symbol, |suffix| &symbol[..suffix.start()])
}

/// A name as its author types it, who does not write `(anonymous namespace)::`.
pub fn without_anonymous_namespaces(name: &str) -> String {
    name.replace("(anonymous namespace)::", "")
}

fn demangle_with<'a>(name: &'a str, options: &DemangleOptions) -> Cow<'a, str> {
    // Rust's older scheme is also valid C++ mangling, told apart by its hash component.
    if (name.starts_with("_R") || (name.starts_with("_ZN") && name.contains("17h")))
        && let Ok(rust) = rustc_demangle::try_demangle(name)
    {
        return format!("{rust:#}").into();
    }
    // The C++ demangler also takes bare types, and would turn a kernel named `f` into `float`.
    if !name.starts_with("_Z") {
        return name.into();
    }
    let readable = |symbol| cpp_demangle::Symbol::new(symbol).ok()?.demangle_with_options(options).ok();
    readable(name).or_else(|| readable(without_suffix(name))).map_or(name.into(), Cow::Owned)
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

/// The readable forms of many symbols. Libraries repeat each name for every target, and demangling is slow.
pub struct Demangled<'a>(FxHashMap<&'a str, Cow<'a, str>>);

impl<'a> Demangled<'a> {
    pub fn of(names: impl Iterator<Item = &'a str>) -> Self {
        const WORTH_THREADS: usize = 256;
        let names: FxHashSet<&str> = names.collect();
        if names.len() < WORTH_THREADS {
            Self(names.into_iter().map(|name| (name, demangle(name))).collect())
        } else {
            Self(names.into_par_iter().map(|name| (name, demangle(name))).collect())
        }
    }

    pub fn get<'b>(&'b self, name: &'b str) -> Cow<'b, str> {
        self.0.get(name).map_or_else(|| demangle(name), |readable| Cow::Borrowed(readable))
    }
}

const COPY_SUFFIXES: [&str; 2] = [".internalized", ".specialized."];

/// A glob over kernel or function names.
#[derive(Debug, Clone)]
pub struct NameGlob(GlobMatcher);

impl NameGlob {
    /// Whether the glob matches `symbol` as it is, or either of its readable forms.
    ///
    /// The copies that a compiler makes of a function, and those that it renames, go by its name.
    pub fn matches(&self, symbol: &str) -> bool {
        let is_match = |name: &str| name == self.as_str() || self.0.is_match(name);
        let as_typed = |name: &str| is_match(name) || is_match(&without_anonymous_namespaces(name));
        let in_any_form = |symbol| {
            is_match(symbol)
                || match short_name(symbol) {
                    Cow::Owned(name) => as_typed(&name) || as_typed(&demangle(symbol)),
                    Cow::Borrowed(_) => template_name(symbol).is_some_and(|name| is_match(&name)),
                }
        };
        let copied = COPY_SUFFIXES.iter().find_map(|suffix| Some(symbol.split_once(suffix)?.0));
        let original = without_suffix(copied.unwrap_or(symbol));
        in_any_form(symbol) || (original != symbol && in_any_form(original))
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
        assert_eq!(short_name("_ZL4gemmPi.intern.8924ab"), "gemm");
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
        for symbol in ["_ZL4gemmPi.intern.8924ab", "_ZN12_GLOBAL__N_14gemmEPi", "_Z4gemmITk5SmallfEvPT_"] {
            assert!("gemm*".parse::<NameGlob>().unwrap().matches(symbol), "{symbol}");
        }
        assert!("ns::gemm<*>".parse::<NameGlob>().unwrap().matches("_ZN2ns4gemmITk5SmallfEEvPT_"));
        assert!(!"axpy".parse::<NameGlob>().unwrap().matches("_Z5axpy2v"));
    }
}

//! Symbol names: their readable form, and the globs that users select them with.

mod framework;
mod glob;
mod itanium;
pub mod julia;
mod labels;
mod openmp;
mod spelling;

use std::borrow::Cow;
use std::sync::LazyLock;

pub use framework::{Framework, is_library_header, is_users_call_operator, may_name_lambda, users_function};
pub use glob::{Fit, NameGlob, NameSet};
use itanium::Symbol;
pub use labels::{Siblings, label};
pub use openmp::{OPENMP_PREFIX, Region, is_openmp_state};
use rayon::prelude::*;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
pub use spelling::{bare_name, comparable, without_descriptor_suffix};

/// How the functions of OpenMP's device runtime begin. It is linked last.
pub const OPENMP_RUNTIME_PREFIX: &str = "__kmpc_";

/// How the functions of flang's runtime begin.
pub const FORTRAN_RUNTIME_PREFIX: &str = "_FortranA";

/// A longer name loses template arguments.
const LONGEST_WHOLE_NAME: usize = 72;

/// What compilers append to make a local symbol unique: a hash of the path, the options or the module.
static UNIQUE_SUFFIX: LazyLock<Regex> = LazyLock::new(|| {
    let suffix = r"(?:\.(?:__uniq|llvm|intern|static|anon)\.|__(?:intern|static|anon)__)[0-9a-f]+";
    Regex::new(&format!(r"(?:{suffix}|\.[0-9]+)+$")).expect("the pattern is valid")
});

/// The name as its source language writes it, with parameter types.
pub fn demangle(name: &str) -> Cow<'_, str> {
    demangle_with(name, |symbol| symbol.in_full())
}

/// The readable name without return and parameter types, for tables and call paths.
pub fn short_name(name: &str) -> Cow<'_, str> {
    demangle_with(name, |symbol| symbol.tree.text(symbol.name()))
}

/// A symbol's readable name. Template arguments and parameters that would drown it are left out.
pub fn display_name(symbol: &str) -> String {
    if let Some(Region { function, position: (line, earlier), .. }) = Region::of(symbol) {
        let number = if earlier == 0 { String::new() } else { format!(" {}", u64::from(earlier) + 1) };
        return format!("{} (region{number} at line {line})", display_name(function));
    }
    let name = short_name(symbol);
    if name.len() <= LONGEST_WHOLE_NAME {
        return name.into_owned();
    }
    // A function's own variable is named after all the function's parameters.
    let name = without_template_arguments(&name);
    let parameters = name.rfind(")::").and_then(|end| Some((name[..end].rfind('(')?, end)));
    match parameters.filter(|&(start, end)| end - start > LONGEST_WHOLE_NAME / 2) {
        Some((start, end)) => format!("{}(…{}", &name[..start], &name[end..]),
        None => name,
    }
}

/// A kernel's name where there is room for its parameters. A framework's launcher goes by the user's function.
pub fn heading_name(kernel: &str) -> Cow<'_, str> {
    match Framework::of(kernel).and_then(|_| users_function(kernel)) {
        Some(function) => function.into(),
        None => demangle(kernel),
    }
}

/// Whether this variable is a C++ vtable, or one that is used during construction.
pub fn is_vtable(symbol: &str) -> bool {
    symbol.starts_with("_ZTV") || symbol.starts_with("_ZTC")
}

/// Whether a function belongs to the device libraries or a runtime, which the user cannot edit.
pub fn is_library_function(symbol: &str) -> bool {
    [
        "__ockl_",
        "__ocml_",
        "__oclc_",
        "__asan_",
        "__assert_fail",
        OPENMP_RUNTIME_PREFIX,
        FORTRAN_RUNTIME_PREFIX,
    ]
    .iter()
    .any(|prefix| symbol.starts_with(prefix))
        || julia::is_library_function(symbol)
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

/// `a::b` for `a<int>::b<2>`.
fn template_of(name: &str) -> String {
    without_template_arguments(name).replace("<…>", "")
}

/// The list in brackets that `text` begins with, and what follows it. `None` if it is not closed.
fn arguments_at(text: &str) -> Option<(Vec<&str>, &str)> {
    let mut arguments = Vec::new();
    let mut start = 1;
    let mut depth = 0usize;
    for (position, character) in text.char_indices() {
        match character {
            '<' | '(' | '{' => depth += 1,
            _ if depth == 0 => return None,
            '>' | ')' | '}' if depth > 1 => depth -= 1,
            '>' | ')' | '}' => {
                arguments.push(text[start..position].trim_start());
                return Some((arguments, &text[position + 1..]));
            }
            ',' if depth == 1 => {
                arguments.push(text[start..position].trim_start());
                start = position + 1;
            }
            _ => {}
        }
    }
    None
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

fn demangle_with<'a>(name: &'a str, spell: fn(&Symbol<'_>) -> Option<String>) -> Cow<'a, str> {
    // Rust's older scheme is also valid C++ mangling, told apart by its hash component.
    if (name.starts_with("_R") || (name.starts_with("_ZN") && name.contains("17h")))
        && let Ok(rust) = rustc_demangle::try_demangle(name)
    {
        return format!("{rust:#}").into();
    }
    if let Some(callee) = julia::callee_name(name) {
        return callee.into();
    }
    let readable = |symbol| spell(&Symbol::parse(symbol)?);
    match readable(name).or_else(|| readable(without_suffix(name))) {
        Some(text) if julia::is_kernel(name) => julia::kernel_name(name, &text).into(),
        Some(text) => text.into(),
        None => name.into(),
    }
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
}

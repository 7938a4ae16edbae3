//! Names as profilers, runtimes and other demanglers print them.

use std::sync::LazyLock;

use regex::Regex;

use super::{arguments_at, short_name, template_of, without_anonymous_namespaces};

/// `(unsigned int)4` and `4u` are both 4. In a glob, a wildcard may stand for the number.
static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    let cast = r"\((?:(?:unsigned|signed|char|short|int|long) ?)+\)([-0-9*?\[])";
    Regex::new(&format!(r"{cast}|(?-u:\b)([0-9]+)(?:ull|ul|ll|u|l)(?-u:\b)")).expect("the pattern is valid")
});
/// The braces round a lambda in GNU's spelling, `{lambda(int)#2}`, which a glob may have escaped.
static LAMBDA_BRACES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\\?\{(lambda)|(#[0-9*?]+)\\?\}").expect("the pattern is valid"));

/// Without the `.kd` by which a kernel's descriptor is known, in either spelling.
pub fn without_descriptor_suffix(name: &str) -> &str {
    let name = name.trim();
    [" [clone .kd]", " (.kd)", ".kd"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
}

/// A demangled name or a glob in a form that is equal whichever demangler wrote it. It is not for reading.
pub fn comparable(demangled: &str) -> String {
    let name =
        [" [clone ", " (."].iter().fold(demangled, |name, suffix| name.split(suffix).next().unwrap_or(name));
    let name = without_anonymous_namespaces(name.strip_prefix("void ").unwrap_or(name));
    let mut name = LITERAL.replace_all(&name, "$1$2").into_owned();
    if name.contains("lambda") || name.contains('#') {
        name = with_lambdas_numbered_last(&LAMBDA_BRACES.replace_all(&name, "$1$2"));
    }
    name.replace(' ', "").replace(",>", ">").replace("decltype(nullptr)", "std::nullptr_t")
}

/// Counted from 1. LLVM leaves out the first lambda's number, and calls the second 0.
pub fn lambda_ordinal(number: &str) -> u64 {
    number.parse().map_or(1, |number: u64| number.saturating_add(2))
}

/// LLVM's `'lambda0'(int)` becomes `lambda(int)#2`.
fn with_lambdas_numbered_last(name: &str) -> String {
    let mut name = name.to_owned();
    let mut searched_from = name.len();
    // From the right, so that a lambda among the parameters of another is done first.
    while let Some(start) = name[..searched_from].rfind("'lambda") {
        searched_from = start;
        let Some((number, signature)) = name[start + "'lambda".len()..].split_once('\'') else { continue };
        let parameters = arguments_at(signature).map(|(_, rest)| rest);
        let rest = match parameters {
            // A generic lambda has template parameters before the others.
            Some(rest) if signature.starts_with('<') => arguments_at(rest).map(|(_, rest)| rest),
            rest => rest,
        };
        if let Some(rest) = rest {
            let signature = &signature[..signature.len() - rest.len()];
            let respelled = format!("lambda{signature}#{}", lambda_ordinal(number));
            name.replace_range(start..name.len() - rest.len(), &respelled);
        }
    }
    name
}

/// A function's own name, without its scopes, template arguments and parameters.
pub fn bare_name(symbol: &str) -> String {
    template_of(&short_name(symbol)).rsplit("::").next().unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    // The spellings are those of llvm-cxxfilt and of GNU's c++filt.
    #[test]
    fn two_demanglers_agree() {
        assert_eq!(
            comparable("void k<128u, A<f()::'lambda0'(int)>>(char) (.kd)"),
            comparable("void k<128u, A<f()::{lambda(int)#2}> >(char) [clone .kd]")
        );
        assert_ne!(comparable("k<f()::'lambda'(int)>"), comparable("k<f()::{lambda(int)#2}>"));
    }
}

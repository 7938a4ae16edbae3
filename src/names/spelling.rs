//! Names as profilers and runtimes print them.

use std::sync::LazyLock;

use regex::Regex;

use super::{short_name, without_template_arguments};

/// `(unsigned int)4` and `4u` are both 4.
static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    let cast = r"\((?:(?:unsigned|signed|char|short|int|long) ?)+\)(-?\d+)";
    Regex::new(&format!(r"{cast}|\b(\d+)(?:ull|ul|ll|u|l)\b")).expect("the pattern is valid")
});
/// The second lambda of a function is `'lambda0'(int)` to LLVM, and `{lambda(int)#2}` to others.
static LAMBDA: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"'lambda(\d*)'|\{lambda|#(\d+)\}").expect("the pattern is valid"));

/// Without the `.kd` by which a kernel's descriptor is known, in either spelling.
pub fn without_descriptor_suffix(name: &str) -> &str {
    let name = name.trim();
    [" [clone .kd]", " (.kd)", ".kd"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
}

/// A demangled name in a form that is equal whichever demangler wrote it. It is not for reading.
pub fn comparable(demangled: &str) -> String {
    let name = demangled.split(" [clone ").next().unwrap_or(demangled);
    let name = LITERAL.replace_all(name, "$1$2");
    let mut ordinals = Vec::new();
    let name = LAMBDA.replace_all(&name, |found: &regex::Captures<'_>| match (found.get(1), found.get(2)) {
        (Some(earlier), _) => {
            ordinals.push(earlier.as_str().parse().map_or(1, |earlier: u64| earlier.saturating_add(2)));
            "lambda"
        }
        (_, Some(ordinal)) => {
            ordinals.push(ordinal.as_str().parse().unwrap_or(0));
            ""
        }
        (None, None) => "lambda",
    });
    // The two spellings put the numbers of nested lambdas in different orders.
    ordinals.sort_unstable();
    format!("{}{ordinals:?}", name.replace(' ', ""))
}

/// A function's own name, without its scopes, template arguments and parameters.
pub fn bare_name(symbol: &str) -> String {
    let name = without_template_arguments(&short_name(symbol)).replace("<…>", "");
    name.rsplit("::").next().unwrap_or_default().to_owned()
}

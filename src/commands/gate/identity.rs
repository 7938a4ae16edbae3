//! What stays of a kernel's name from one build to the next.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::names::{
    Region, comparable, demangle, may_name_lambda, short_name, without_anonymous_namespaces, without_suffix,
    without_template_arguments,
};

/// The ordinal of a lambda among those of its function, in either of clang's spellings.
static LAMBDA_ORDINAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:\)#|\$_)([0-9]+)").expect("the pattern is valid"));

/// A scope whose name has a number in it, as `ROCPRIM_400001_NS::` or `v2::`. In a symbol that could not be
/// demangled, a long number after an underscore.
static NUMBERED_SCOPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b[A-Za-z_]+[0-9][0-9A-Za-z_]*::|_[0-9]{3}[0-9_]*").expect("the pattern is valid")
});

/// The name without the parts that a compiler makes up. Demangling drops Rust's hashes and the
/// identifiers of anonymous namespaces.
pub fn stable_name(symbol: &str) -> String {
    match Region::of(symbol) {
        Some(region) => format!("{} region {:?}", demangle(region.function), region.position),
        None => demangle(without_suffix(symbol)).into_owned(),
    }
}

/// The stable name without parameter types and linkage.
pub fn bare_name(symbol: &str) -> String {
    let bare = |symbol: &str| without_anonymous_namespaces(&short_name(without_suffix(symbol)));
    match Region::of(symbol) {
        Some(region) => format!("{} region", bare(region.function)),
        None => bare(symbol),
    }
}

/// `name` without the numbers in its scopes, by which libraries tell their versions apart.
pub fn without_versions(name: &str) -> String {
    let is_mangled = name.starts_with("_Z");
    let replace = |found: &Captures<'_>| match &found[0] {
        scope if scope.ends_with("::") || is_mangled => {
            scope.replace(|c: char| c.is_ascii_digit() || c == '_', "")
        }
        other => other.to_owned(),
    };
    NUMBERED_SCOPE.replace_all(name, replace).into_owned()
}

/// The template that a kernel is an instance of, or else its bare name.
pub fn family(symbol: &str) -> String {
    without_template_arguments(&without_versions(&bare_name(symbol)))
}

/// What `name` was before it gained its last argument or parameter, its last two, and so on.
pub fn before_additions(name: &str) -> Vec<String> {
    const MOST_ADDED: usize = 4;
    let Some(closer @ ('>' | ')')) = name.chars().next_back() else { return Vec::new() };
    let mut earlier = Vec::new();
    let mut depth = 0;
    for (position, character) in name.char_indices().rev() {
        match character {
            '>' | ')' => depth += 1,
            '<' | '(' if depth == 1 => break,
            '<' | '(' => depth -= 1,
            ',' if depth == 1 && earlier.len() < MOST_ADDED => {
                earlier.push(format!("{}{closer}", &name[..position]));
            }
            _ => {}
        }
    }
    earlier
}

/// For a kernel that is instantiated with lambdas: its name without their ordinals, and those.
pub fn lambda(symbol: &str) -> Option<(String, Vec<u32>)> {
    if !may_name_lambda(symbol) {
        return None;
    }
    let name = comparable(&bare_name(symbol));
    let ordinals: Vec<u32> =
        LAMBDA_ORDINAL.captures_iter(&name).filter_map(|found| found[1].parse().ok()).collect();
    (!ordinals.is_empty()).then(|| (LAMBDA_ORDINAL.replace_all(&name, "").into_owned(), ordinals))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn made_up_parts_do_not_count() {
        for (one, other) in [
            ("_ZL1kPf.intern.4f2a9c01d3e5b677", "_ZL1kPf.intern.0b11"),
            ("_ZL1kPf.__uniq.1234567890", "_ZL1kPf.__uniq.42.llvm.77"),
            ("_ZL1kPf__intern__4f2a", "_ZL1kPf"),
            ("_ZN12_GLOBAL__N_11kEPf.static.9f", "_ZN12_GLOBAL__N_11kEPf.3"),
            ("_ZN4demo1k17h0123456789abcdefE", "_ZN4demo1k17hfedcba9876543210E"),
            ("__omp_offloading_801_2c0f1_main_l12", "__omp_offloading_fd00_9a_main_l12"),
        ] {
            assert_eq!(stable_name(one), stable_name(other));
        }
    }

    #[test]
    fn real_differences_count() {
        assert_ne!(stable_name("_Z1kPf"), stable_name("_Z1kPd"));
        assert_eq!(bare_name("_Z1kPf"), bare_name("_ZN12_GLOBAL__N_11kEPd"));
        assert_eq!(bare_name("_Z1kPf"), bare_name("k"));
        for (one, other) in
            [("_Z1kIfEvPT_", "_Z1kIdEvPT_"), ("_ZN1a1kEv", "_ZN1b1kEv"), ("gemm_64", "gemm_128")]
        {
            assert_ne!(bare_name(one), bare_name(other));
        }
    }

    #[test]
    fn versions_go_and_other_numbers_stay() {
        let same = |one, other| without_versions(one) == without_versions(other);
        assert!(same("a::ROCPRIM_400000_NS::k<v1::T>(int)", "a::ROCPRIM_400001_NS::k<v2::T>(int)"));
        assert!(same("THRUST_200800_900_NS::k", "THRUST_200900_900_942_NS::k"));
        assert!(!same("v1::gemm_128", "v1::gemm_256") && !same("k<128>", "k<256>"));
    }
}

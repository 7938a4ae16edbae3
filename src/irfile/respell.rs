//! Text from other releases than LLVM 22, respelled so that 22 reads it. Line numbers do not change.
//!
//! This works on words and parses nothing: what it gets wrong, LLVM's parser still refuses.

use std::sync::LazyLock;

use half::{bf16, f16};
use regex::bytes::{Captures, Regex};

/// Strings, comments and names come first, so that nothing within them is taken for a word.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x-u)
        "[^"]*" | ;[^\n]* | [%@!\#$][-\w.$]+ | [-\w.$]+: | [{}]
        | (?<float> f0x[0-9A-Fa-f]+ | [-+]?\d+\.\d*(?:[eE][-+]?\d+)? | [-+](?:inf|qnan|s?nan\(0x[0-9A-Fa-f]+\)) )
        | (?<word> \w+ ) (?<arguments> \( [-\w\x20,:|]* \) )?"#;
    Regex::new(pattern).expect("the pattern is valid")
});

const FLOATS: &str = "floating-point literals";
const BYTES: &str = "byte types";
const RANGES: &str = "`inrange` marks (dropped)";
const ATTRIBUTES: &str = "attributes that it does not know (dropped)";

/// The new text and what was changed; `None` if nothing was.
pub fn respell(text: &[u8], is_attribute: impl Fn(&str) -> bool) -> Option<(Vec<u8>, Vec<&'static str>)> {
    let mut changes = Vec::new();
    // A literal's type is the last one named before it.
    let (mut float_type, mut in_attributes) = (String::new(), false);
    let respelled = TOKEN.replace_all(text, |token: &Captures<'_>| {
        let part = |name| token.name(name).and_then(|found| str::from_utf8(found.as_bytes()).ok());
        let change = match (part("float"), part("word")) {
            (Some(literal), _) => float(literal, &float_type).map(|old| (FLOATS, old)),
            (_, Some(word @ ("half" | "bfloat" | "float" | "double"))) => {
                word.clone_into(&mut float_type);
                None
            }
            // Up to LLVM 18 it marked an index, with no range of its own. It is only a hint.
            (_, Some("inrange")) if part("arguments").is_none() => Some((RANGES, String::new())),
            (_, Some("attributes")) => {
                in_attributes = true;
                None
            }
            (_, Some(word)) if in_attributes && !is_attribute(word) && word.parse::<u64>().is_err() => {
                Some((ATTRIBUTES, String::new()))
            }
            (_, Some(word)) => word
                .strip_prefix('b')
                .filter(|bits| bits.parse::<u32>().is_ok())
                .map(|bits| (BYTES, format!("i{bits}"))),
            (None, None) => {
                in_attributes &= &token[0] != b"}";
                None
            }
        };
        let Some((kind, spelling)) = change else { return token[0].to_vec() };
        changes.extend((!changes.contains(&kind)).then_some(kind));
        spelling.into_bytes()
    });
    (!changes.is_empty()).then(|| (respelled.into_owned(), changes))
}

/// LLVM 22 takes only literals that are exact, so each is given as bits.
fn float(literal: &str, ty: &str) -> Option<String> {
    let (width, fraction) = match ty {
        "half" => (16, 10),
        "bfloat" => (16, 7),
        "float" => (32, 23),
        "double" => (64, 52),
        _ => return None,
    };
    let bits = match literal.strip_prefix("f0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None => special(literal, width, fraction).or_else(|| decimal(literal, ty))?,
    };
    Some(match ty {
        "half" => format!("0xH{bits:04X}"),
        "bfloat" => format!("0xR{bits:04X}"),
        "float" => format!("0x{:016X}", widened(bits as u32)),
        _ => format!("0x{bits:016X}"),
    })
}

fn special(literal: &str, width: u32, fraction: u32) -> Option<u64> {
    let (sign, name) = literal.split_at_checked(1)?;
    let quiet = 1_u64 << (fraction - 1);
    let payload =
        |text: &str| u64::from_str_radix(text.strip_suffix(')')?, 16).ok().map(|payload| payload % quiet);
    let tail = match name.split_once("(0x") {
        None if name == "inf" => 0,
        None if name == "qnan" => quiet,
        Some(("nan", digits)) => quiet | payload(digits)?,
        Some(("snan", digits)) => payload(digits)?,
        _ => return None,
    };
    let exponent = (1_u64 << (width - 1)) - (1 << fraction);
    Some(u64::from(sign == "-") << (width - 1) | exponent | tail)
}

fn decimal(literal: &str, ty: &str) -> Option<u64> {
    let value: f64 = literal.parse().ok()?;
    Some(match ty {
        "half" => f16::from_f64(value).to_bits().into(),
        "bfloat" => bf16::from_f64(value).to_bits().into(),
        "float" => literal.parse::<f32>().ok()?.to_bits().into(),
        _ => value.to_bits(),
    })
}

/// A `float` is written as the double of the same value. A conversion would change a signalling NaN.
fn widened(bits: u32) -> u64 {
    let value = f32::from_bits(bits);
    match value.is_nan() {
        true => u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29,
        false => f64::from(value).to_bits(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn respelled(text: &str) -> Option<String> {
        respell(text.as_bytes(), |name| ["nounwind", "memory"].contains(&name))
            .map(|(text, _)| String::from_utf8(text).unwrap())
    }

    // The expected bits are what clang 22 prints for the same values.
    #[test]
    fn literals_keep_their_value() {
        let cases = [
            ("fmul float %x, 1.300000e+00", "fmul float %x, 0x3FF4CCCCC0000000"),
            ("splat (float f0x3FB8AA3B)", "splat (float 0x3FF7154760000000)"),
            ("fmul half %1, 9.997550e-02", "fmul half %1, 0xH2E66"),
            (
                "call float @f(double +qnan, float -inf)",
                "call float @f(double 0x7FF8000000000000, float 0xFFF0000000000000)",
            ),
            ("bfloat +nan(0x3F)", "bfloat 0xR7FFF"),
        ];
        for (new, old) in cases {
            assert_eq!(respelled(new).as_deref(), Some(old));
        }
    }

    #[test]
    fn names_strings_and_comments_are_left_alone() {
        assert_eq!(respelled("b8: float %b8, @f.1.5 \"b8 1.3\" ; f0x1"), None);
    }

    #[test]
    fn unknown_attributes_go() {
        let text = "attributes #0 = { nounwind denormal_fpenv(float: preservesign|ieee) memory(none) \"a\"=\"b\" }\nload b8";
        assert_eq!(
            respelled(text).unwrap(),
            "attributes #0 = { nounwind  memory(none) \"a\"=\"b\" }\nload i8"
        );
    }

    #[test]
    fn any_bytes_are_survived_and_lines_kept() {
        let pieces = [
            "float ",
            "half ",
            "f0x",
            "+nan(0x",
            "-snan(0x",
            "FFFFFFFFFFFFFFFFF",
            ")",
            "1.",
            "e9999",
            "\"",
            ";",
            "\n",
            "attributes ",
            "}",
            "b",
            "8",
            "\u{e9}",
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let text: String = (0..12).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            assert_eq!(
                respelled(&text).unwrap_or(text.clone()).matches('\n').count(),
                text.matches('\n').count()
            );
        }
    }
}

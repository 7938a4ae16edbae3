//! Text from other releases than LLVM 22, respelled so that 22 reads it. Line numbers do not change.
//!
//! This works on words and parses nothing: what it gets wrong, LLVM's parser still refuses.

use std::fmt;
use std::sync::LazyLock;

use half::{bf16, f16};
use regex::bytes::{Captures, Regex};

use super::debug_info;

/// Strings, comments and names come first, so that nothing within them is taken for a word.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x-u)
        "[^"]*" | ;[^\n]* | [%@!\#$][-\w.$]+ | [-\w.$]+: | [{}]
        | (?<float> f0x[0-9A-Fa-f]+ | [-+]?\d+\.\d*(?:[eE][-+]?\d+)? | [-+](?:inf|qnan|s?nan\(0x[0-9A-Fa-f]+\)) )
        | (?<word> \w+ ) (?<arguments> \( [-\w\x20,:|]* \) )?"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// A kind of change that was made to the text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Respelling {
    Floats,
    ByteTypes,
    Ranges,
    Attributes,
    TargetMemory,
    KernelConvention,
    ForkDebugInfo,
    DebugFields,
}

impl Respelling {
    /// Whether only releases after LLVM 22 write what it replaces.
    pub fn is_newer(self) -> bool {
        matches!(self, Self::ByteTypes | Self::Attributes | Self::TargetMemory)
    }
}

impl fmt::Display for Respelling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Floats => "floating-point literals",
            Self::ByteTypes => "byte types",
            Self::Ranges => "`inrange` marks (dropped)",
            Self::Attributes => "attributes that it does not know (dropped)",
            Self::TargetMemory => "`target_mem`",
            Self::KernelConvention => "`DW_CC_LLVM_OpenCLKernel`",
            Self::ForkDebugInfo => "AMD's extensions to debug information (names and lines are kept)",
            Self::DebugFields => "fields of debug information that it does not know (dropped)",
        })
    }
}

/// The new text and what was changed; `None` if nothing was.
pub fn respell(text: &[u8], is_attribute: impl Fn(&str) -> bool) -> Option<(Vec<u8>, Vec<Respelling>)> {
    let plain = debug_info::without_fork_syntax(text);
    let mut changes = Vec::from_iter(plain.is_some().then_some(Respelling::ForkDebugInfo));
    let mut speller = Speller { is_attribute, float_type: String::new(), in_attributes: false };
    let respelled = TOKEN.replace_all(plain.as_deref().unwrap_or(text), |token: &Captures<'_>| {
        let Some((kind, spelling)) = speller.change(token) else { return token[0].to_vec() };
        if !changes.contains(&kind) {
            changes.push(kind);
        }
        spelling.into_bytes()
    });
    (!changes.is_empty()).then(|| (respelled.into_owned(), changes))
}

struct Speller<F> {
    is_attribute: F,
    /// A literal's type is the last one named before it.
    float_type: String,
    /// Within `attributes #0 = { … }`.
    in_attributes: bool,
}

impl<F: Fn(&str) -> bool> Speller<F> {
    fn change(&mut self, token: &Captures<'_>) -> Option<(Respelling, String)> {
        let part = |name| token.name(name).and_then(|found| str::from_utf8(found.as_bytes()).ok());
        if let Some(literal) = part("float") {
            return Some((Respelling::Floats, float(literal, &self.float_type)?));
        }
        let Some(word) = part("word") else {
            self.in_attributes &= &token[0] != b"}";
            return None;
        };
        match (word, part("arguments")) {
            ("half" | "bfloat" | "float" | "double", _) => word.clone_into(&mut self.float_type),
            ("attributes", _) => self.in_attributes = true,
            // Up to LLVM 18 it marked an index, with no range of its own. It is only a hint.
            ("inrange", None) => return Some((Respelling::Ranges, String::new())),
            ("DW_CC_LLVM_OpenCLKernel", _) => {
                return Some((Respelling::KernelConvention, "DW_CC_LLVM_DeviceKernel".into()));
            }
            ("memory", Some(effects)) => return Some((Respelling::TargetMemory, target_memory(effects)?)),
            _ if self.in_attributes && !(self.is_attribute)(word) && word.parse::<u64>().is_err() => {
                return Some((Respelling::Attributes, String::new()));
            }
            _ => {
                let bits: u32 = word.strip_prefix('b')?.parse().ok()?;
                return Some((Respelling::ByteTypes, format!("i{bits}")));
            }
        }
        None
    }
}

/// Later releases have one name for the two kinds of memory that LLVM 22 numbers.
fn target_memory(effects: &str) -> Option<String> {
    let (before, rest) = effects.split_once("target_mem:")?;
    let (access, after) = rest.split_at(rest.find([',', ')'])?);
    Some(format!("memory{before}target_mem0:{access}, target_mem1:{access}{after}"))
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
    fn target_memory_keeps_its_access() {
        assert_eq!(
            respelled("attributes #0 = { memory(read, target_mem: none) }").unwrap(),
            "attributes #0 = { memory(read, target_mem0: none, target_mem1: none) }"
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
            "!DIExpression(DIOp",
            "!DIExpr(",
            "@llvm.dbg.def(metadata !1",
            ", memorySpace:",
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

//! The assembler's expressions, in which LLVM 20 and later state what depends on callees.

use rustc_hash::{FxHashMap, FxHashSet};

use super::syntax::{integer, split_name};
use crate::support::problem::Problem;
use crate::target::{Agprs, Hardware};

/// Of parentheses within one expression. Chains of symbols can be of any length.
const MAX_DEPTH: u32 = 100;

/// From loosest to tightest, as in GNU as: unlike in C, `|` and `&` bind tighter than `+`.
const OPERATORS: [&[&str]; 6] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<>", "<=", ">=", "<", ">"],
    &["+", "-"],
    &["|", "^", "&"],
    &["*", "/", "%", "<<", ">>"],
];

/// The text of each symbol. `None` where it depends on the line, or on a condition.
#[derive(Default)]
pub struct Definitions<'a>(FxHashMap<&'a str, Option<&'a str>>);

impl<'a> Definitions<'a> {
    pub fn add(&mut self, name: &'a str, text: &'a str, is_conditional: bool) {
        let text = if is_conditional { None } else { Some(text.trim_ascii()) };
        let known = self.0.entry(name).or_insert(text);
        if *known != text {
            *known = None;
        }
    }

    pub fn text(&self, name: &str) -> Option<&'a str> {
        *self.0.get(name)?
    }
}

type Outcome = Result<i64, Problem>;

pub struct Symbols<'a> {
    definitions: &'a Definitions<'a>,
    values: FxHashMap<&'a str, Outcome>,
    agprs_follow_vgprs: bool,
}

impl<'a> Symbols<'a> {
    pub fn new(definitions: &'a Definitions<'a>, hardware: &Hardware) -> Self {
        Self {
            definitions,
            values: FxHashMap::default(),
            agprs_follow_vgprs: hardware.agprs == Agprs::Unified,
        }
    }

    pub fn evaluate(&mut self, text: &'a str) -> Outcome {
        // Depth first, on a stack of its own: a chain of symbols is as long as a chain of calls.
        let mut pending: Vec<&str> = names(text).collect();
        let mut entered = FxHashSet::default();
        while let Some(&name) = pending.last() {
            let unevaluated = if self.values.contains_key(name) { None } else { self.definitions.text(name) };
            match unevaluated {
                Some(definition) if entered.insert(name) => {
                    pending.extend(names(definition).filter(|used| !entered.contains(used)));
                }
                Some(definition) => drop(self.values.insert(name, self.compute(definition))),
                None => drop(pending.pop()),
            }
        }
        self.compute(text)
    }

    fn compute(&self, text: &str) -> Outcome {
        let mut parser = Parser { symbols: self, rest: text.trim_ascii(), depth: 0 };
        let value = parser.binary(0)?;
        if parser.rest.is_empty() { Ok(value) } else { Err(parser.unexpected()) }
    }

    fn value(&self, name: &str) -> Outcome {
        match (self.values.get(name), self.definitions.0.get(name)) {
            (Some(outcome), _) => outcome.clone(),
            (None, Some(Some(_))) => {
                Err(Problem::input(format!("`{name:.80}` is defined in terms of itself")))
            }
            (None, Some(None)) => {
                Err(Problem::input(format!("`{name:.80}` is set more than once or under a condition")))
            }
            (None, None) => Err(Problem::input(format!("`{name:.80}` is not defined"))),
        }
    }

    fn call(&self, function: &str, arguments: &[i64]) -> Option<i64> {
        let align = |value: i64, to: i64| value.cast_unsigned().checked_next_multiple_of(to.cast_unsigned());
        match (function, arguments) {
            ("max", _) => arguments.iter().copied().max(),
            ("min", _) => arguments.iter().copied().min(),
            ("or", _) => Some(arguments.iter().fold(0, |all, one| all | one)),
            ("alignto", &[value, to]) => align(value, to).map(u64::cast_signed),
            ("totalnumvgprs", &[agprs, vgprs]) if agprs > 0 && self.agprs_follow_vgprs => {
                align(vgprs, 4)?.cast_signed().checked_add(agprs)
            }
            ("totalnumvgprs", &[agprs, vgprs]) => Some(agprs.max(vgprs)),
            _ => None,
        }
    }
}

/// Every word of an expression. Numbers and functions are among them, and have no definition.
fn names(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text =
            text.trim_start_matches(|c: char| c.is_ascii() && !c.is_alphanumeric() && !"_.$\"".contains(c));
        let (name, rest) = Some(text).filter(|text| !text.is_empty()).map(split_name)?;
        text = rest;
        Some(name)
    })
}

struct Parser<'a> {
    symbols: &'a Symbols<'a>,
    rest: &'a str,
    depth: u32,
}

impl Parser<'_> {
    /// An expression whose operators bind at least as tightly as `loosest`.
    fn binary(&mut self, loosest: usize) -> Outcome {
        let mut left = self.operand()?;
        while let Some((level, operator)) = self.operator().filter(|&(level, _)| level >= loosest) {
            self.eat(operator);
            let right = self.binary(level + 1)?;
            left = apply(operator, left, right)
                .ok_or_else(|| Problem::input(format!("{left} {operator} {right} has no value")))?;
        }
        Ok(left)
    }

    fn operator(&self) -> Option<(usize, &'static str)> {
        let all =
            (0..).zip(OPERATORS).flat_map(|(level, group)| group.iter().map(move |&text| (level, text)));
        all.filter(|(_, text)| self.rest.starts_with(text)).max_by_key(|(_, text)| text.len())
    }

    fn operand(&mut self) -> Outcome {
        if self.depth == MAX_DEPTH {
            return Err(Problem::input(format!("it nests deeper than the limit of {MAX_DEPTH}")));
        }
        self.depth += 1;
        let value = match ["-", "+", "~", "!", "("].into_iter().find(|prefix| self.eat(prefix)) {
            Some("-") => self.operand()?.wrapping_neg(),
            Some("+") => self.operand()?,
            Some("~") => !self.operand()?,
            Some("!") => (self.operand()? == 0).into(),
            Some(_) => self.binary(0).and_then(|value| self.close().map(|()| value))?,
            None => self.named()?,
        };
        self.depth -= 1;
        Ok(value)
    }

    fn named(&mut self) -> Outcome {
        let (name, rest) = split_name(self.rest);
        if name.is_empty() {
            return Err(self.unexpected());
        }
        self.rest = rest;
        if !self.eat("(") {
            return integer(name).map_or_else(|| self.symbols.value(name), Ok);
        }
        let mut arguments = vec![self.binary(0)?];
        while self.eat(",") {
            arguments.push(self.binary(0)?);
        }
        self.close()?;
        self.symbols
            .call(name, &arguments)
            .ok_or_else(|| Problem::input(format!("`{name:.80}(...)` cannot be evaluated")))
    }

    fn close(&mut self) -> Result<(), Problem> {
        if self.eat(")") { Ok(()) } else { Err(self.unexpected()) }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_ascii_start()).is_some()
    }

    fn unexpected(&self) -> Problem {
        if self.rest.is_empty() {
            Problem::input("it ends too soon")
        } else {
            Problem::input(format!("`{:.20}` is unexpected", self.rest))
        }
    }
}

fn apply(operator: &str, left: i64, right: i64) -> Option<i64> {
    // The assembler's comparisons give all ones for true.
    let truth = |holds: bool| -i64::from(holds);
    Some(match operator {
        "||" => (left != 0 || right != 0).into(),
        "&&" => (left != 0 && right != 0).into(),
        "==" => truth(left == right),
        "!=" | "<>" => truth(left != right),
        "<=" => truth(left <= right),
        ">=" => truth(left >= right),
        "<" => truth(left < right),
        ">" => truth(left > right),
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        "*" => left.wrapping_mul(right),
        "/" => left.checked_div(right)?,
        "%" => left.checked_rem(right)?,
        "<<" => left.checked_shl(right.try_into().ok()?)?,
        _ => left.cast_unsigned().checked_shr(right.try_into().ok()?)?.cast_signed(),
    })
}

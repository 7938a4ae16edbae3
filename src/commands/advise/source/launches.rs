//! The size of the blocks that a source launches a kernel with, where that is a constant.

use std::ops::Range;

use super::file::{SourceFile, is_name, words};
use super::macros::Macros;

/// Constants can be defined by each other.
const DEEPEST: usize = 8;

/// For each launch of the kernel called `name`, its threads. `None` for those that are not constant, and
/// for each other use of its address, which can lead to any launch.
pub fn block_sizes(file: &SourceFile, name: &str, macros: &Macros) -> Vec<Option<u32>> {
    let mut sizes = Vec::new();
    let mut end_of_launch = 0;
    for token in file.all() {
        if let Some(block) = block_of_launch(file, token, name) {
            end_of_launch = block.end;
            let constants = Constants { file, macros, launch: token };
            sizes.push(constants.of_tokens(block, 0));
        } else if token >= end_of_launch && hands_on_address(file, token, name) {
            sizes.push(None);
        }
    }
    sizes
}

/// Whether the kernel is an argument or an initializer here, or is named in a macro.
fn hands_on_address(file: &SourceFile, token: usize, name: &str) -> bool {
    if file.is_directive(token) {
        let mut words = words(&file.word(token)[1..]);
        return words.next() == Some("define") && words.any(|word| word == name);
    }
    if file.word(token) != name {
        return false;
    }
    let next = file.past_template_arguments(token + 1).unwrap_or(token + 1);
    // After a type's name, it declares a variable.
    let is_declared = is_name(file.word_before(token)) && file.word_before(token) != "return";
    !is_declared && matches!(file.word(next), "," | ")" | ";" | "}" | ":")
}

fn block_of_launch(file: &SourceFile, token: usize, name: &str) -> Option<Range<usize>> {
    if file.word(token) == "hipLaunchKernelGGL" {
        let arguments = file.arguments(token + 1)?;
        let is_of_kernel = arguments.first()?.clone().any(|token| file.word(token) == name);
        return if is_of_kernel { arguments.get(2).cloned() } else { None };
    }
    if file.word(token) != name {
        return None;
    }
    let is_triple = |token: usize, sign: &str| (token..token + 3).all(|token| file.word(token) == sign);
    let open = file.past_template_arguments(token + 1).unwrap_or(token + 1);
    if !is_triple(open, "<") {
        return None;
    }
    let close = (open..file.all().end).find(|&token| is_triple(token, ">"))?;
    file.divided(open + 3..close).get(1).cloned()
}

struct Constants<'a> {
    file: &'a SourceFile,
    macros: &'a Macros,
    launch: usize,
}

impl Constants<'_> {
    fn of_tokens(&self, tokens: Range<usize>, depth: usize) -> Option<u32> {
        self.product(&Vec::from_iter(tokens.map(|token| self.file.word(token))), depth)
    }

    /// Only products are understood, of which the sides of a `dim3` are one.
    fn product(&self, expression: &[&str], depth: usize) -> Option<u32> {
        if expression.is_empty() || depth > DEEPEST {
            return None;
        }
        let mut product = 1u32;
        for (position, &word) in expression.iter().enumerate() {
            let factor = match word {
                "dim3" | "(" | ")" | "{" | "}" | "," | "*" => 1,
                _ if expression.get(position + 1) == Some(&"(") => return None,
                _ if is_name(word) => self.named(word, depth + 1)?,
                _ => word.trim_end_matches(['u', 'U', 'l', 'L']).parse().ok()?,
            };
            product = product.checked_mul(factor)?;
        }
        Some(product)
    }

    fn named(&self, name: &str, depth: usize) -> Option<u32> {
        if let Some(body) = self.macros.body(name) {
            return self.product(&Vec::from_iter(words(body)), depth);
        }
        let file = self.file;
        let uses = (0..self.launch).rev().filter(|&token| file.word(token) == name);
        let is_declaration =
            |token: usize| is_name(file.word_before(token)) && file.word_before(token) != "return";
        let is_assigned = |token: usize| {
            let next = if file.word(token + 1) == "." { token + 3 } else { token + 1 };
            file.word(next) == "=" || file.word(next + 1) == "=" || file.word_before(token) == "&"
        };
        let last = uses.into_iter().find(|&token| is_declaration(token) || is_assigned(token))?;
        let mut marks = (last.saturating_sub(3)..last).map(|token| file.word(token));
        if !is_declaration(last) || !marks.any(|mark| matches!(mark, "const" | "constexpr" | "dim3")) {
            return None;
        }
        let start = match file.word(last + 1) {
            "=" => last + 2,
            "(" | "{" => last + 1,
            _ => return None,
        };
        let mut end = start;
        while !matches!(file.word(end), "" | ";" | "," | ")" | ">") {
            end = file.past(end);
        }
        // The default of a parameter ends otherwise.
        if file.word(end) == ";" { self.of_tokens(start..end, depth) } else { None }
    }
}

//! The stages of a function's body, and the fences that keep the compiler from merging them.

use std::ops::Range;

use super::file::SourceFile;
use super::loops::statement_end;
use super::patch::Patch;
use crate::analysis::explain::edit::FENCE;

/// What can stand before the brace of a block of statements, and not of an initializer.
const BEFORE_BLOCK: [&str; 6] = [")", "else", "do", ";", "{", "}"];

/// The last tokens of at most `most` statements, which divide `span` evenly. `body` runs from brace to brace.
///
/// Where blank lines set paragraphs apart, those are taken for the stages.
pub fn stage_ends(file: &SourceFile, body: Range<usize>, span: Range<usize>, most: usize) -> Vec<usize> {
    let mut ends = statement_ends(file, body);
    ends.retain(|end| span.contains(end) && file.end_of_line(*end).is_some());
    if ends.iter().any(|&end| file.has_blank_line_after(end)) {
        ends.retain(|&end| file.has_blank_line_after(end));
    }
    let nearest = |number: usize| {
        let ideal = span.start + span.len() * number / (most + 1);
        ends.iter().copied().min_by_key(|end| end.abs_diff(ideal))
    };
    let mut chosen = if ends.len() <= most { ends.clone() } else { (1..=most).filter_map(nearest).collect() };
    chosen.sort_unstable();
    chosen.dedup();
    chosen
}

/// Of the statements that another follows, in this block and those within it.
fn statement_ends(file: &SourceFile, body: Range<usize>) -> Vec<usize> {
    let mut ends = Vec::new();
    let mut blocks = vec![body.start];
    while let Some(open) = blocks.pop() {
        let mut token = open + 1;
        while let Some(next) = statement_end(file, token) {
            while token < next {
                let before = file.word_before(token);
                if file.word(token) == "{" && (BEFORE_BLOCK.contains(&before) || before.starts_with('#')) {
                    blocks.push(token);
                }
                token = file.past(token);
            }
            let following = (next..body.end).find(|&token| !file.is_directive(token));
            if following.is_some_and(|token| !matches!(file.word(token), "}" | "else" | "while")) {
                ends.push(next - 1);
            }
        }
    }
    ends
}

/// On a line of its own, after the statement that `last` ends.
pub fn fenced(file: &SourceFile, last: usize) -> Option<Patch> {
    let blanks = (last + 1..file.all().end).find(|&token| !file.is_directive(token));
    let blanks = blanks.and_then(|token| file.indentation(token)).unwrap_or_default();
    let mut patch = Patch::default();
    patch.insert_at(file, file.end_of_line(last)?, format!("{}{blanks}{FENCE};", file.newline()));
    Some(patch)
}

//! Holds predictions to a compiler's answers, and the misses to the list of those that are known.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde_json::Value;

use crate::support::misses;

const FIELDS: [&str; 5] =
    ["scratch_bytes", "dynamic_stack", "private_segment_enabled", "flat_scratch_init", "lds_bytes"];

/// A kernel descriptor's [`FIELDS`].
pub type Answer = [u64; 5];

pub fn answer(kernel: &Value) -> Answer {
    // A dynamic stack that is not recorded is a clear bit.
    FIELDS.map(|key| kernel[key].as_u64().unwrap_or((kernel[key] == true).into()))
}

/// The compilers in a list such as `15-17,rocm-6.4`, as `--llvm` takes them.
pub fn compilers(spans: &str) -> Vec<String> {
    let expand =
        |span: &str| match span.split_once('-').map(|(first, last)| (first.parse::<u32>(), last.parse())) {
            Some((Ok(first), Ok(last))) => (first..=last).map(|number| number.to_string()).collect(),
            _ => vec![span.to_owned()],
        };
    spans.split(',').flat_map(expand).collect()
}

/// What is wrong in which case, and for which compiler.
type Miss = (String, String);

#[derive(Default)]
pub struct Score {
    pub kernels: usize,
    pub labelled_exact: usize,
    wrong_sizes: usize,
    wrong_otherwise: usize,
    misses: BTreeSet<Miss>,
    wrongly_exact: Vec<String>,
    outside_range: usize,
    narrow: usize,
}

impl Score {
    pub fn add(&mut self, case: &str, compiler: &str, predicted: &Value, real: Answer) {
        let (guess, is_exact) = (answer(predicted), predicted["scratch_exact"] == true);
        let case = format!("{case} {}", predicted["name"].as_str().unwrap());
        self.kernels += 1;
        self.labelled_exact += usize::from(is_exact);
        self.wrong_sizes += usize::from(guess[0] != real[0]);
        self.wrong_otherwise += usize::from(guess[1..] != real[1..]);
        for ((field, guess), real) in
            FIELDS.iter().zip(guess).zip(real).filter(|((_, one), other)| one != other)
        {
            self.misses.insert((format!("{case}: {field} {guess} for {real}"), compiler.into()));
        }
        let (least, most) =
            (predicted["scratch_least_bytes"].as_u64().unwrap(), predicted["scratch_most_bytes"].as_u64());
        self.narrow += usize::from(most.is_some_and(|most| most - least <= 64.max(real[0] / 4)));
        if real[0] < least || most.is_some_and(|most| real[0] > most) {
            self.misses.insert((format!("{case}: {} is outside the range", real[0]), compiler.into()));
            self.outside_range += 1;
        }
        if is_exact && guess[0] != real[0] {
            self.wrongly_exact.push(format!("{case} in {compiler}: {} for {}", guess[0], real[0]));
        }
    }

    #[track_caller]
    pub fn assert_all_right(&self) {
        self.assert_misses(BTreeSet::new(), "");
    }

    /// The misses are exactly those in `corpus/misses/{list}.txt`, and none of them was called exact.
    #[track_caller]
    pub fn assert_known_misses(&self, list: &str) {
        let path = format!("corpus/misses/{list}.txt");
        let mut known = BTreeSet::new();
        for line in misses::known(list) {
            let (case, spans) = line.rsplit_once(" in ").unwrap();
            known.extend(compilers(spans).into_iter().map(|compiler| (case.to_owned(), compiler)));
        }
        self.assert_misses(known, &path);
    }

    #[track_caller]
    fn assert_misses(&self, known: BTreeSet<Miss>, path: &str) {
        assert!(self.kernels > 0);
        assert!(self.wrongly_exact.is_empty(), "wrongly exact:\n{}", self.wrongly_exact.join("\n"));
        let (new, gone) = (lines(self.misses.difference(&known)), lines(known.difference(&self.misses)));
        assert!(
            new.is_empty() && gone.is_empty(),
            "{path}\nnew misses:\n{new}\nmisses that have gone:\n{gone}"
        );
    }
}

/// As the lists have them.
fn lines<'a>(misses: impl Iterator<Item = &'a Miss>) -> String {
    let mut by_case: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (case, compiler) in misses {
        by_case.entry(case).or_default().push(compiler);
    }
    by_case.iter().map(|(case, compilers)| format!("{case} in {}\n", compilers.join(","))).collect()
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernels, wrong_sizes, wrong_otherwise, labelled_exact, narrow, .. } = self;
        let in_range = kernels - self.outside_range;
        let (sizes, others) = (kernels - wrong_sizes, kernels - wrong_otherwise);
        write!(
            f,
            "{kernels} kernels: scratch right {sizes}, other fields right {others}, exact {labelled_exact}, \
             in range {in_range}, narrow {narrow}"
        )
    }
}

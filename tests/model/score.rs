//! Counting how often predictions equal a compiler's answers.

use std::fmt;

use serde_json::Value;

/// A kernel descriptor's scratch, dynamic stack, private-segment enable, flat-scratch-init and LDS.
pub type Answer = [u64; 5];

pub fn answer(kernel: &Value) -> Answer {
    // A dynamic stack that is not recorded is a clear bit.
    let number = |key| kernel[key].as_u64().unwrap_or((kernel[key] == true).into());
    ["scratch_bytes", "dynamic_stack", "private_segment_enabled", "flat_scratch_init", "lds_bytes"]
        .map(number)
}

#[derive(Default)]
pub struct Score {
    pub kernels: usize,
    pub labelled_exact: usize,
    pub wrong_sizes: Vec<String>,
    pub wrongly_exact: Vec<String>,
    /// In any field but the size.
    pub wrong_fields: Vec<String>,
}

impl Score {
    pub fn add(&mut self, case: &str, predicted: &Value, real: Answer) {
        let (guess, is_exact) = (answer(predicted), predicted["scratch_exact"] == true);
        let line = || format!("{case} {}: predicted {guess:?}, real {real:?}", predicted["name"]);
        self.kernels += 1;
        self.labelled_exact += usize::from(is_exact);
        self.wrong_sizes.extend((guess[0] != real[0]).then(line));
        self.wrongly_exact.extend((guess[0] != real[0] && is_exact).then(line));
        self.wrong_fields.extend((guess[1..] != real[1..]).then(line));
    }

    /// No size is wrongly exact, and this share of the sizes is right.
    #[track_caller]
    pub fn assert_sizes(&self, percent: usize) {
        assert!(self.kernels > 0);
        assert!(self.wrongly_exact.is_empty(), "wrongly exact:\n{}", self.wrongly_exact.join("\n"));
        assert!(
            self.wrong_sizes.len() * 100 <= self.kernels * (100 - percent),
            "{self}\n{}",
            self.wrong_sizes.join("\n")
        );
    }

    /// The same, and every other field is right.
    #[track_caller]
    pub fn assert_at_least(&self, percent: usize) {
        self.assert_sizes(percent);
        assert!(self.wrong_fields.is_empty(), "wrong flags or LDS:\n{}", self.wrong_fields.join("\n"));
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let right = |wrong: &[String]| self.kernels - wrong.len();
        write!(
            f,
            "{} kernels: scratch right {}, other fields right {}, ",
            self.kernels,
            right(&self.wrong_sizes),
            right(&self.wrong_fields)
        )?;
        write!(f, "labelled exact {} (wrongly {})", self.labelled_exact, self.wrongly_exact.len())
    }
}

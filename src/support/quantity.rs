//! Sizes and tolerances as people type them: `2048`, `16KiB`, `10%`.

use std::fmt;
use std::str::FromStr;

use crate::support::problem::Problem;
use crate::support::serde_from_str::read_as_typed;

/// A size in bytes. `K`, `KB` and `KiB` all mean 1024, as they do in GPU documentation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bytes(pub u64);

impl FromStr for Bytes {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        // Some write a point between thousands. No number of bytes has a fraction, so this may be either.
        if text.contains('.') && !text.contains(|c: char| "kmgt".contains(c.to_ascii_lowercase())) {
            return Err(Problem::setting(format!(
                "`{text}` is ambiguous; write whole bytes (`8192`) or a unit (`8KiB`)"
            )));
        }
        let size = parse_size::Config::new().with_binary().parse_size(text.trim());
        size.map(Self).map_err(|_| {
            Problem::setting(format!("`{text}` is not a size; write bytes (`2048`) or a unit (`16KiB`)"))
        })
    }
}

/// How far a figure may be from another and still count as the same.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tolerance {
    bytes: u64,
    percent: f64,
}

impl Tolerance {
    pub const NONE: Self = Self { bytes: 0, percent: 0.0 };
    /// A difference that seldom matters to anyone.
    pub const CLOSE: Self = Self { bytes: 64, percent: 10.0 };

    /// The largest difference from `reference` that is tolerated.
    pub fn margin(self, reference: u64) -> u64 {
        self.bytes.max((reference as f64 * self.percent / 100.0) as u64)
    }

    /// In words, with `unit` after its absolute amount.
    pub fn in_unit(self, unit: &str) -> String {
        match (self.bytes, self.percent > 0.0) {
            (amount, false) => format!("{amount}{unit}"),
            (0, true) => format!("{}%", self.percent),
            (amount, true) => format!("the larger of {amount}{unit} and {}%", self.percent),
        }
    }
}

impl FromStr for Tolerance {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let tolerance = match text.trim().strip_suffix('%') {
            Some(number) => (number.trim().parse().ok())
                .filter(|percent: &f64| percent.is_finite() && *percent >= 0.0)
                .map(|percent| Self { bytes: 0, percent }),
            None => text.parse().ok().map(|Bytes(bytes)| Self { bytes, percent: 0.0 }),
        };
        tolerance.ok_or_else(|| {
            Problem::setting(format!(
                "`{text}` is not a tolerance; write bytes (`64`) or a percentage (`10%`)"
            ))
        })
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.in_unit(" bytes"))
    }
}

read_as_typed!(Bytes, Tolerance);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_read_as_typed() {
        for text in ["16384", "16KiB", "16 kib", "16K", "16kB", " 16_384 "] {
            assert_eq!(text.parse(), Ok(Bytes(16384)), "{text}");
        }
        for text in ["", "-1", "many", "16 KiBs", "8.192", "8.192 B", "8,192"] {
            assert!(text.parse::<Bytes>().is_err(), "{text}");
        }
    }

    #[test]
    fn margins() {
        assert_eq!(Tolerance::CLOSE.margin(100), 64);
        assert_eq!(Tolerance::CLOSE.margin(2000), 200);
        assert_eq!("2.5 %".parse::<Tolerance>().unwrap().margin(1000), 25);
        assert_eq!("1K".parse::<Tolerance>().unwrap().margin(0), 1024);
        assert!("NaN%".parse::<Tolerance>().is_err());
    }
}

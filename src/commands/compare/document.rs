//! The document of `compare`.
#![allow(missing_docs, reason = "each field is the JSON key of its name, which docs/formats.md describes")]

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::{Breakdown, Comparison, Difference};
use crate::analysis::KernelEntry;
use crate::commands::Outcome;
use crate::commands::document::about_inputs;

/// One kernel as predicted and as compiled.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Pair {
    pub name: String,
    pub target: String,
    pub predicted: Option<KernelEntry>,
    pub actual: Option<KernelEntry>,
    pub agrees: bool,
    pub differences: Vec<Difference>,
    pub breakdown: Option<Breakdown>,
}

impl Comparison {
    /// One for each kernel of either side.
    pub fn kernels(&self) -> Vec<Pair> {
        let entry = |pair: super::Pair<'_>| Pair {
            name: pair.either.1.name.clone(),
            target: pair.either.0.target.to_string(),
            predicted: pair.predicted.map(|(unit, kernel)| KernelEntry::new(unit, kernel)),
            actual: pair.actual.map(|(unit, kernel)| KernelEntry::new(unit, kernel)),
            agrees: pair.agrees(),
            breakdown: pair.breakdown.cloned(),
            differences: pair.differences,
        };
        self.pairs().into_iter().map(entry).collect()
    }
}

impl Serialize for Comparison {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let reports = vec![&self.sides.predicted, &self.sides.actual];
        let notes = Vec::from_iter(reports.iter().flat_map(|report| report.notes.clone()));
        let body = BTreeMap::from([("kernels", self.kernels())]);
        about_inputs(body, reports, &notes, Outcome::problems(self)).serialize(output)
    }
}

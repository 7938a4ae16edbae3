//! Predicted figures beside actual ones.

mod breakdown;
pub mod document;
mod run;
mod sides;

pub use breakdown::Breakdown;
pub use run::{CompareOptions, Comparison, run};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::Value;
pub use sides::{Sides, gather};

use crate::analysis::{Kernel, Unit};
use crate::program::Figures;
use crate::support::quantity::Tolerance;
use crate::target::{Codegen, Recorded};

pub type Side<'a> = (&'a Unit, &'a Kernel);

/// A kernel on one side or both.
pub struct Pair<'a> {
    pub predicted: Option<Side<'a>>,
    pub actual: Option<Side<'a>>,
    pub differences: Vec<Difference>,
    pub breakdown: Option<&'a Breakdown>,
    /// The actual side if there is one, else the predicted.
    pub either: Side<'a>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Difference {
    /// The figure's JSON key.
    pub field: &'static str,
    pub predicted: Value,
    pub actual: Value,
    pub tolerated: bool,
}

impl Pair<'_> {
    pub fn is_two_sided(&self) -> bool {
        self.predicted.is_some() && self.actual.is_some()
    }

    pub fn agrees(&self) -> bool {
        self.is_two_sided() && self.differences.iter().all(|difference| difference.tolerated)
    }
}

/// Pairs kernels by name, within the units that were predicted for each other.
pub fn pairs(sides: &Sides, tolerance: Tolerance) -> Vec<Pair<'_>> {
    /// The positions of a predicted unit and of a kernel in it.
    type Place = (usize, usize);
    let mut predictions: FxHashMap<(Option<usize>, &str), Vec<Place>> = FxHashMap::default();
    for (number, (unit, build)) in sides.predicted.units.iter().zip(&sides.predicted_builds).enumerate() {
        for (position, kernel) in unit.kernels.iter().enumerate() {
            predictions.entry((*build, &kernel.name)).or_default().push((number, position));
        }
    }
    let side = |(number, position): (usize, usize)| {
        (&sides.predicted.units[number], &sides.predicted.units[number].kernels[position])
    };
    let mut is_paired: Vec<Vec<bool>> =
        sides.predicted.units.iter().map(|unit| vec![false; unit.kernels.len()]).collect();
    let mut pairs = Vec::new();
    for (unit, &build) in sides.actual.units.iter().zip(&sides.actual_builds) {
        for kernel in &unit.kernels {
            let key = (Some(build), kernel.name.as_str());
            // Nothing but their figures tells kernels of one name apart, as static ones from several files.
            let distance = |&&(number, position): &&(usize, usize)| {
                let guess = &side((number, position)).1.reported;
                let real = &kernel.reported;
                let bytes = guess
                    .scratch_bytes
                    .abs_diff(real.scratch_bytes)
                    .saturating_add(guess.lds_bytes.abs_diff(real.lds_bytes));
                (is_paired[number][position], guess.dynamic_stack != real.dynamic_stack, bytes)
            };
            let place = predictions.get(&key).and_then(|places| places.iter().min_by_key(distance)).copied();
            if let Some((number, position)) = place {
                is_paired[number][position] = true;
            }
            let predicted = place.map(side);
            pairs.push(Pair {
                differences: predicted.map_or_else(Vec::new, |(ir, guess)| {
                    differences(&guess.reported, &kernel.reported, ir.codegen(), tolerance)
                }),
                breakdown: place.and_then(|place| sides.breakdowns.get(&place)),
                predicted,
                actual: Some((unit, kernel)),
                either: (unit, kernel),
            });
        }
    }
    for (number, kernels) in is_paired.iter().enumerate() {
        let alone = (0..kernels.len())
            .filter(|&position| !kernels[position])
            .map(|position| side((number, position)));
        pairs.extend(alone.map(|either| Pair {
            predicted: Some(either),
            actual: None,
            differences: Vec::new(),
            breakdown: None,
            either,
        }));
    }
    pairs
}

fn differences(
    predicted: &Figures,
    actual: &Figures,
    codegen: Option<&Codegen>,
    tolerance: Tolerance,
) -> Vec<Difference> {
    let is_close = !predicted.scratch_exact
        && predicted.scratch_bytes.abs_diff(actual.scratch_bytes) <= tolerance.margin(actual.scratch_bytes);
    // These releases set the bit only when they write the object themselves, not through assembly.
    let may_lose_bit = codegen.is_some_and(|codegen| {
        codegen.release().dynamic_stack_recorded == Recorded::DescriptorAlways && codegen.cov.value < 5
    });
    type Read = fn(&Figures) -> Value;
    let fields: [(&str, Read, bool); 5] = [
        ("scratch_bytes", |figures| figures.scratch_bytes.into(), is_close),
        (
            "dynamic_stack",
            |figures| figures.dynamic_stack.into(),
            may_lose_bit && actual.dynamic_stack.is_none(),
        ),
        ("private_segment_enabled", |figures| figures.private_segment_enabled.into(), false),
        ("flat_scratch_init", |figures| figures.flat_scratch_init.into(), false),
        ("lds_bytes", |figures| figures.lds_bytes.into(), false),
    ];
    let compared = fields.into_iter().map(|(field, read, tolerated)| Difference {
        field,
        predicted: read(predicted),
        actual: read(actual),
        tolerated,
    });
    compared.filter(|difference| difference.predicted != difference.actual).collect()
}

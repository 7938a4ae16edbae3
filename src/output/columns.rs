//! A kernel's figures as columns, for the terminal, CSV, Markdown and the page alike.

use crate::analysis::Kernel;
use crate::explain::words::large_size;
use crate::needed::Bound;
use crate::program::{Figures, SizeRange, SpillRisk};

/// In the order of CSV, so add new ones at the end.
pub const FIGURES: &[Figure] = &[
    shown("scratch_bytes", "Scratch", 1, When::Always, |kernel| scratch(&kernel.reported)),
    data("scratch_exact", |kernel| Value::Flag(kernel.reported.scratch_exact)),
    shown("dynamic_stack", "Dynamic", 2, When::Always, |kernel| dynamic(&kernel.reported))
        .alarming(|kernel| kernel.reported.has_dynamic_stack()),
    data("private_segment_enabled", |kernel| Value::Flag(kernel.reported.private_segment_enabled)),
    data("flat_scratch_init", |kernel| Value::Flag(kernel.reported.flat_scratch_init)),
    data("lds_bytes", |kernel| exact(kernel.reported.lds_bytes)),
    data("vgprs", |kernel| known(kernel.reported.vgprs)),
    shown("agprs", "AGPRs", 8, When::NotZero, |kernel| known(kernel.reported.agprs)),
    shown("sgprs", "SGPRs", 11, When::Known, |kernel| known(kernel.reported.sgprs)),
    shown("vgpr_spills", "Spills", 9, When::Known, |kernel| known(kernel.reported.vgpr_spills)),
    data("sgpr_spills", |kernel| known(kernel.reported.sgpr_spills)),
    shown("occupancy", "Waves", 10, When::Known, |kernel| known(kernel.occupancy))
        .alarming(|kernel| kernel.occupancy == Some(0)),
    shown("needed_bytes", "Needed", 3, When::StacksDiffer, |kernel| {
        Value::Amount(kernel.needed.bytes, kernel.needed.bound)
    })
    .alarming(Kernel::falls_short),
    data("needed_bound", |kernel| Value::Bound(kernel.needed.bound)),
    shown("granted_bytes", "Granted", 4, When::StacksDiffer, |kernel| exact(kernel.granted_bytes)),
    shown("device_scratch_bytes", "On device", 6, When::Known, |kernel| {
        kernel.device_scratch_bytes.map_or(Value::Unknown, Value::LargeSize)
    }),
    shown("arch_vgprs", "VGPRs", 7, When::Known, |kernel| known(kernel.reported.arch_vgprs)),
    data("launch_lds_bytes", |kernel| kernel.launch_lds_bytes.map_or(Value::Unknown, exact)),
    shown("total_lds_bytes", "LDS", 5, When::Always, |kernel| {
        Value::Amount(
            kernel.lds_bytes(),
            if kernel.has_unknown_lds() { Bound::AtLeast } else { Bound::Exact },
        )
    }),
    data("takes_dynamic_lds", |kernel| Value::Flag(kernel.reported.takes_dynamic_lds)),
    data("scratch_least_bytes", |kernel| exact(kernel.reported.scratch_range.least)),
    data("scratch_most_bytes", |kernel| kernel.reported.scratch_range.most.map_or(Value::Unknown, exact)),
    shown("scratch_range", "Range", 1, When::Known, |kernel| {
        if kernel.reported.is_in_doubt() {
            Value::Range(kernel.reported.scratch_range)
        } else {
            Value::Unknown
        }
    }),
    shown("spill_risk", "Spill risk", 9, When::Alarming, |kernel| {
        kernel.reported.spill_risk.map_or(Value::Unknown, Value::Risk)
    })
    .alarming(|kernel| kernel.reported.spill_risk > Some(SpillRisk::None)),
    shown("callee_vgpr_spills", "In callees", 9, When::NotZero, |kernel| known(kernel.callee_vgpr_spills)),
    data("needs_hostcall", |kernel| kernel.reported.needs_hostcall.map_or(Value::Unknown, Value::Flag)),
];

pub struct Figure {
    /// Its name in CSV and in the page's script.
    pub key: &'static str,
    /// Empty for one that tables for people leave out.
    pub title: &'static str,
    /// Its place in those tables. A narrow terminal drops the last ones.
    rank: u8,
    pub when: When,
    pub value: fn(&Kernel) -> Value,
    /// Whether the kernel's value deserves attention.
    pub is_alarming: fn(&Kernel) -> bool,
}

/// When a table for people has the column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum When {
    Always,
    /// If it is known for some kernel.
    Known,
    NotZero,
    Alarming,
    /// If some kernel needs or gets anything but its scratch.
    StacksDiffer,
    Never,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    /// There is nothing to take it from, as for registers in IR.
    Unknown,
    /// The compiler could have said, and did not.
    Unrecorded,
    Flag(bool),
    Amount(u64, Bound),
    LargeSize(u64),
    Bound(Bound),
    Range(SizeRange),
    Risk(SpillRisk),
}

/// What stands before an estimate, and before a lower bound.
#[derive(Clone, Copy)]
pub struct Signs(&'static str, &'static str);

pub const ASCII: Signs = Signs("~", ">=");
/// In Markdown, `~` would strike text through.
pub const TYPESET: Signs = Signs("≈", "≥");

impl Value {
    pub fn text(self, signs: Signs) -> String {
        match self {
            Self::Unknown | Self::Bound(_) => "-".into(),
            Self::Unrecorded => "?".into(),
            Self::Flag(is_set) => if is_set { "yes" } else { "no" }.into(),
            Self::Amount(amount, Bound::Exact) => amount.to_string(),
            Self::Amount(amount, Bound::Estimate) => format!("{}{amount}", signs.0),
            Self::Amount(amount, Bound::AtLeast) => format!("{}{amount}", signs.1),
            Self::LargeSize(bytes) => large_size(bytes),
            Self::Range(range) => range.to_string(),
            Self::Risk(risk) => risk.word().into(),
        }
    }

    pub fn is_number(self) -> bool {
        !matches!(self, Self::Flag(_) | Self::Unrecorded)
    }
}

impl serde::Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Unknown | Self::Unrecorded => output.serialize_none(),
            Self::Flag(is_set) => output.serialize_bool(is_set),
            Self::Amount(amount, _) | Self::LargeSize(amount) => output.serialize_u64(amount),
            Self::Bound(bound) => bound.serialize(output),
            Self::Range(range) => output.collect_str(&range),
            Self::Risk(risk) => risk.serialize(output),
        }
    }
}

/// The columns that a table of these kernels has, from left to right.
pub fn shown_for<'a>(kernels: impl Iterator<Item = &'a Kernel> + Clone) -> Vec<&'static Figure> {
    let is_shown = |figure: &&Figure| {
        let mut values = kernels.clone().map(figure.value);
        match figure.when {
            When::Always => true,
            When::Known => values.any(|value| value != Value::Unknown),
            When::NotZero => values.any(|value| matches!(value, Value::Amount(1.., _))),
            When::Alarming => kernels.clone().any(figure.is_alarming),
            When::StacksDiffer => kernels.clone().any(|kernel| !kernel.has_one_stack_size()),
            When::Never => false,
        }
    };
    let mut figures: Vec<&Figure> = FIGURES.iter().filter(is_shown).collect();
    figures.sort_by_key(|figure| figure.rank);
    figures
}

/// `208`, or `~208` for an estimate.
pub fn scratch_text(figures: &Figures) -> String {
    scratch(figures).text(ASCII)
}

pub fn dynamic_text(figures: &Figures) -> String {
    dynamic(figures).text(ASCII)
}

fn scratch(figures: &Figures) -> Value {
    Value::Amount(figures.scratch_bytes, if figures.scratch_exact { Bound::Exact } else { Bound::Estimate })
}

fn dynamic(figures: &Figures) -> Value {
    figures.dynamic_stack.map_or(Value::Unrecorded, Value::Flag)
}

fn exact(amount: u64) -> Value {
    Value::Amount(amount, Bound::Exact)
}

fn known(amount: Option<u32>) -> Value {
    amount.map_or(Value::Unknown, |amount| exact(amount.into()))
}

const fn shown(
    key: &'static str,
    title: &'static str,
    rank: u8,
    when: When,
    value: fn(&Kernel) -> Value,
) -> Figure {
    Figure { key, title, rank, when, value, is_alarming: |_| false }
}

const fn data(key: &'static str, value: fn(&Kernel) -> Value) -> Figure {
    shown(key, "", 0, When::Never, value)
}

impl Figure {
    const fn alarming(self, is_alarming: fn(&Kernel) -> bool) -> Self {
        Self { is_alarming, ..self }
    }

    /// Whether its cells line up on the right.
    pub fn is_number(&self) -> bool {
        (self.value)(&Kernel::default()).is_number()
    }
}

//! What can be asked of a figure: its value for a kernel, its column, and how settings name it.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::{Serialize, Serializer};

use super::Kernel;
use super::figures::{FIGURES, Metric};
use crate::needed::Bound;
use crate::program::{SizeRange, SpillRisk};
use crate::support::phrase::unknown;
use crate::support::problem::Problem;
use crate::support::serde_from_str::read_as_typed;

/// One row of the table in `figures`.
pub struct Figure {
    /// Its name in JSON, in CSV and in the page's script.
    pub key: &'static str,
    value: fn(&Kernel) -> Cell,
    bound: fn(&Kernel) -> Bound,
    is_large: bool,
    /// Whether the kernel's value deserves attention.
    pub is_alarming: fn(&Kernel) -> bool,
    /// Empty for one that tables for people leave out.
    pub title: &'static str,
    /// Its place in those tables. A narrow terminal drops the last ones.
    pub rank: u8,
    pub when: When,
    /// Its name in settings. Empty for one that cannot be limited.
    name: &'static str,
    /// What a sentence calls it.
    noun: &'static str,
    /// What follows an amount of it.
    pub unit: &'static str,
    more_is_better: bool,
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

/// One figure of one kernel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cell {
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

impl Figure {
    pub(super) const fn new(key: &'static str, value: fn(&Kernel) -> Cell) -> Self {
        Self {
            key,
            value,
            bound: |_| Bound::Exact,
            is_large: false,
            is_alarming: |_| false,
            title: "",
            rank: 0,
            when: When::Never,
            name: "",
            noun: "",
            unit: "",
            more_is_better: false,
        }
    }

    pub(super) const fn column(self, title: &'static str, rank: u8, when: When) -> Self {
        Self { title, rank, when, ..self }
    }

    pub(super) const fn limit(self, name: &'static str, noun: &'static str, unit: &'static str) -> Self {
        Self { name, noun, unit, ..self }
    }

    pub(super) const fn bound(self, bound: fn(&Kernel) -> Bound) -> Self {
        Self { bound, ..self }
    }

    pub(super) const fn alarming(self, is_alarming: fn(&Kernel) -> bool) -> Self {
        Self { is_alarming, ..self }
    }

    pub(super) const fn in_large_units(self) -> Self {
        Self { is_large: true, ..self }
    }

    pub(super) const fn more_is_better(self) -> Self {
        Self { more_is_better: true, ..self }
    }
}

impl Metric {
    /// Those that budgets, the gate and `--sort` can name. The table lists them first.
    pub const LIMITED: &[Self] = {
        let mut count = 0;
        while !FIGURES[count].name.is_empty() {
            count += 1;
        }
        Self::ALL.split_at(count).0
    };

    pub fn figure(self) -> &'static Figure {
        &FIGURES[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.figure().name
    }

    pub fn of(self, kernel: &Kernel) -> Cell {
        let figure = self.figure();
        match (figure.value)(kernel) {
            Cell::Amount(bytes, _) if figure.is_large => Cell::LargeSize(bytes),
            Cell::Amount(amount, _) => Cell::Amount(amount, (figure.bound)(kernel)),
            other => other,
        }
    }

    /// Its value as a number, if that is known. A flag is 0 or 1.
    pub fn amount(self, kernel: &Kernel) -> Option<u64> {
        match (self.figure().value)(kernel) {
            Cell::Amount(amount, _) => Some(amount),
            Cell::Flag(is_set) => Some(is_set.into()),
            _ => None,
        }
    }

    pub fn is_worse(self, amount: u64, than: u64) -> bool {
        if self.figure().more_is_better { amount < than } else { amount > than }
    }

    /// How the gate's JSON names it: `scratch_bytes`, `vgpr_spills`.
    pub fn gate_key(self) -> &'static str {
        static KEYS: LazyLock<Vec<String>> = LazyLock::new(|| {
            let key = |figure: &Figure| {
                figure.name.replace('-', "_") + if figure.unit == " bytes" { "_bytes" } else { "" }
            };
            FIGURES.iter().map(key).collect()
        });
        &KEYS[self as usize]
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.figure().noun)
    }
}

/// By its name, its key in the gate's JSON, or the title of its column.
impl FromStr for Metric {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let typed = text.trim().to_lowercase();
        let found = Self::LIMITED.iter().copied().find(|metric| {
            let title = metric.figure().title;
            typed == metric.name()
                || (!title.is_empty() && typed.eq_ignore_ascii_case(title))
                || typed == metric.gate_key()
        });
        found.ok_or_else(|| {
            let names = Vec::from_iter(Self::LIMITED.iter().map(|metric| metric.name()));
            Problem::setting(unknown("metric", text, &names))
        })
    }
}

impl Serialize for Metric {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(self.gate_key())
    }
}

read_as_typed!(Metric);

impl Serialize for Cell {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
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

macro_rules! cell_from {
    ($($type:ty => $make:expr;)*) => {$(
        impl From<$type> for Cell {
            fn from(value: $type) -> Self {
                ($make)(value)
            }
        }
    )*};
}

cell_from! {
    bool => Cell::Flag;
    u64 => |amount| Cell::Amount(amount, Bound::Exact);
    u32 => |amount| Cell::from(u64::from(amount));
    Bound => Cell::Bound;
    Option<bool> => |flag: Option<_>| flag.map_or(Cell::Unrecorded, Cell::Flag);
    Option<u64> => |amount: Option<u64>| amount.map_or(Cell::Unknown, Cell::from);
    Option<u32> => |amount: Option<u32>| amount.map_or(Cell::Unknown, Cell::from);
    Option<SizeRange> => |range: Option<_>| range.map_or(Cell::Unknown, Cell::Range);
    Option<SpillRisk> => |risk: Option<_>| risk.map_or(Cell::Unknown, Cell::Risk);
}

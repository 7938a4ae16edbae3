//! The `[facts]` of the configuration.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de};

use crate::program::Function;
use crate::quantity::Bytes;
use crate::symbol::NameGlob;
use crate::util::serde_from_str::read_as_typed;

/// What only the user knows. Where several globs match a function, the largest figure holds.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Facts {
    /// What the indirect calls in a function can reach.
    pub(super) targets: ByFunction<Vec<NameGlob>>,
    /// How many times a recursive function can be on the stack at once.
    depths: ByFunction<Levels>,
    /// The stack of a function defined elsewhere, with its callees.
    frames: ByFunction<Bytes>,
    /// What a function's dynamic allocas add up to.
    allocas: ByFunction<Bytes>,
}

impl Facts {
    /// Every key, with the name of its table.
    pub fn keys(&self) -> impl Iterator<Item = (&'static str, &NameGlob)> {
        (self.targets.keys("targets").chain(self.depths.keys("depths")))
            .chain(self.frames.keys("frames"))
            .chain(self.allocas.keys("allocas"))
    }

    pub(super) fn depth(&self, function: &str) -> Option<u64> {
        self.depths.matching(function).map(|(_, depth)| depth.0).max()
    }

    pub fn frame(&self, function: &str) -> Option<u64> {
        self.frames.matching(function).map(|(_, size)| size.0).max()
    }

    /// The sizes of a function's dynamic allocas: as stated, or else as far as its code shows them.
    pub(super) fn allocated_bytes(&self, function: &Function) -> u64 {
        if !function.has_dynamic_alloca() {
            return 0;
        }
        let shown = function.dynamic_allocas().filter_map(|object| object.bytes).fold(0, u64::saturating_add);
        self.allocas(&function.name).unwrap_or(shown)
    }

    pub(super) fn allocas(&self, function: &str) -> Option<u64> {
        self.allocas.matching(function).map(|(_, size)| size.0).max()
    }
}

#[derive(Debug, Clone, Copy)]
struct Levels(u64);

impl std::str::FromStr for Levels {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let levels = text.trim().parse().ok().filter(|&levels| levels > 0);
        levels
            .map(Self)
            .ok_or_else(|| format!("`{text}` is not a depth; it counts the first call, so it is at least 1"))
    }
}

read_as_typed!(Levels);

/// A table whose keys are globs over function names.
#[derive(Debug, Clone)]
pub(super) struct ByFunction<T>(Vec<(NameGlob, T)>);

impl<T> ByFunction<T> {
    fn keys(&self, table: &'static str) -> impl Iterator<Item = (&'static str, &NameGlob)> {
        self.0.iter().map(move |(glob, _)| (table, glob))
    }

    /// The entries that cover `function`, each with its position.
    pub fn matching(&self, function: &str) -> impl Iterator<Item = (usize, &T)> {
        let entries = self.0.iter().enumerate();
        entries.filter(move |(_, (glob, _))| glob.matches(function)).map(|(index, (_, value))| (index, value))
    }
}

impl<T> Default for ByFunction<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for ByFunction<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let entries = BTreeMap::<String, T>::deserialize(input)?.into_iter();
        let parsed = entries.map(|(glob, value)| Ok((glob.parse().map_err(de::Error::custom)?, value)));
        parsed.collect::<Result<_, _>>().map(Self)
    }
}

//! The `[facts]` of the configuration.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Deserializer, de};

use crate::names::NameSet;
use crate::program::{Function, FunctionId, Program};
use crate::support::problem::Problem;
use crate::support::quantity::Bytes;
use crate::support::serde_from_str::read_as_typed;

/// What only the user knows. Where several globs match a function, the largest figure holds.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Facts {
    /// What the indirect calls in a function can reach.
    pub(super) targets: StatedTargets,
    /// How many times a recursive function can be on the stack at once.
    depths: ByFunction<Levels>,
    /// The stack of a function defined elsewhere, with its callees.
    frames: ByFunction<Bytes>,
    /// What a function's dynamic allocas add up to.
    allocas: ByFunction<Bytes>,
}

impl Facts {
    /// The keys of each table, with its name.
    pub fn keys(&self) -> [(&'static str, &NameSet); 4] {
        [
            ("targets", &self.targets.lists.keys),
            ("depths", &self.depths.keys),
            ("frames", &self.frames.keys),
            ("allocas", &self.allocas.keys),
        ]
    }

    pub(super) fn depth(&self, function: &str) -> Option<u64> {
        self.depths.matching(function).map(|(_, depth)| depth.0).max()
    }

    pub fn frame(&self, function: &str) -> Option<u64> {
        self.frames.matching(function).map(|(_, size)| size.0).max()
    }

    /// The sizes of a function's dynamic allocas: as stated, but no less than its code shows.
    pub(super) fn allocated_bytes(&self, function: &Function) -> u64 {
        if !function.has_dynamic_alloca() {
            return 0;
        }
        self.allocas(&function.name).unwrap_or(0).max(function.shown_alloca_bytes())
    }

    pub(super) fn allocas(&self, function: &str) -> Option<u64> {
        self.allocas.matching(function).map(|(_, size)| size.0).max()
    }
}

#[derive(Debug, Clone, Copy)]
struct Levels(u64);

impl std::str::FromStr for Levels {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let levels = text.trim().parse().ok().filter(|&levels| levels > 0);
        levels.map(Self).ok_or_else(|| {
            Problem::setting(format!(
                "`{text}` is not a depth; it counts the first call, so it is at least 1"
            ))
        })
    }
}

read_as_typed!(Levels);

/// A table whose keys are globs over function names.
#[derive(Debug, Clone)]
struct ByFunction<T> {
    keys: NameSet,
    values: Vec<T>,
}

impl<T> ByFunction<T> {
    /// The entries that cover `function`, each with its position.
    fn matching(&self, function: &str) -> impl Iterator<Item = (usize, &T)> {
        self.keys.matching(function).into_iter().map(|position| (position, &self.values[position]))
    }
}

impl<T> Default for ByFunction<T> {
    fn default() -> Self {
        Self { keys: NameSet::default(), values: Vec::new() }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for ByFunction<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let (keys, values) = BTreeMap::<String, T>::deserialize(input)?.into_iter().unzip();
        Ok(Self { keys: NameSet::new(keys).map_err(de::Error::custom)?, values })
    }
}

/// For each caller, a range of `names`. All lists share one set, so that each function is matched once.
#[derive(Debug, Clone, Default)]
pub(super) struct StatedTargets {
    lists: ByFunction<Range<usize>>,
    names: NameSet,
}

impl StatedTargets {
    pub fn matching(&self, caller: &str) -> impl Iterator<Item = (usize, &Range<usize>)> {
        self.lists.matching(caller)
    }

    pub fn name(&self, position: usize) -> &str {
        &self.names.patterns()[position]
    }

    /// For each name, the functions that it matches.
    pub fn functions_by_name(&self, program: &Program) -> Vec<Vec<FunctionId>> {
        let mut functions = vec![Vec::new(); self.names.patterns().len()];
        for id in program.ids().filter(|&id| !program[id].is_kernel) {
            for position in self.names.matching(&program[id].name) {
                functions[position].push(id);
            }
        }
        functions
    }
}

impl<'de> Deserialize<'de> for StatedTargets {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let ByFunction { keys, values: lists } = ByFunction::<Vec<String>>::deserialize(input)?;
        let mut names = Vec::new();
        let mut values = Vec::new();
        for list in lists {
            values.push(names.len()..names.len() + list.len());
            names.extend(list);
        }
        Ok(Self {
            lists: ByFunction { keys, values },
            names: NameSet::new(names).map_err(de::Error::custom)?,
        })
    }
}

//! Which symbol a traced name stands for. Tools give it mangled, demangled in their own way, or truncated.

use rustc_hash::FxHashMap;

use crate::names::{bare_name, comparable, demangle, without_descriptor_suffix, without_suffix};

#[derive(Debug, Default)]
pub(super) struct NameIndex {
    /// The positions of the traced names, by each as it stands, but for `.kd`.
    verbatim: FxHashMap<String, Vec<usize>>,
    /// The positions of those that are not mangled, by the spelling that all demanglers share.
    readable: FxHashMap<String, Vec<usize>>,
}

impl NameIndex {
    pub fn of<'a>(names: impl Iterator<Item = &'a String>) -> Self {
        let mut index = Self::default();
        for (position, name) in names.enumerate() {
            let name = without_descriptor_suffix(name);
            index.verbatim.entry(name.to_owned()).or_default().push(position);
            if !name.starts_with("_Z") {
                index.readable.entry(comparable(name)).or_default().push(position);
            }
        }
        index
    }

    /// A name that fits several of `symbols` equally well goes to none: another kernel's launches prove nothing.
    pub fn assign(&self, symbols: &[&str]) -> Vec<Vec<usize>> {
        let mut claims: FxHashMap<usize, Vec<(Fit, &str, usize)>> = FxHashMap::default();
        for (number, &symbol) in symbols.iter().enumerate() {
            for (position, fit) in self.candidates(symbol) {
                claims.entry(position).or_default().push((fit, without_suffix(symbol), number));
            }
        }
        let mut assigned = vec![Vec::new(); symbols.len()];
        for (position, mut claims) in claims {
            claims.sort_unstable();
            let (best, symbol, _) = claims[0];
            claims.retain(|&(fit, ..)| fit == best);
            if claims.iter().all(|&(_, other, _)| other == symbol) {
                claims.into_iter().for_each(|(.., number)| assigned[number].push(position));
            }
        }
        assigned
    }

    fn candidates(&self, symbol: &str) -> Vec<(usize, Fit)> {
        let mut found = vec![(self.verbatim.get(symbol), Fit::Verbatim)];
        if symbol.starts_with("_Z") && !self.readable.is_empty() {
            found.push((self.readable.get(&comparable(&demangle(without_suffix(symbol)))), Fit::Demangled));
            found.push((self.verbatim.get(&bare_name(symbol)), Fit::Truncated));
        }
        let each = found.into_iter().filter_map(|(positions, fit)| Some((positions?, fit)));
        each.flat_map(|(positions, fit)| positions.iter().map(move |&position| (position, fit))).collect()
    }
}

/// Best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Verbatim,
    Demangled,
    /// To the function's own name, as `--truncate-kernels` does.
    Truncated,
}

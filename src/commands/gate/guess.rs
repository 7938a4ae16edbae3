//! What a size says where the compiler adds a guess for a stack that it cannot bound, rather than setting a flag.

use super::snapshot::Record;
use super::values::Stack;
use crate::analysis::Metric;
use crate::target::{ASSUMED_ALLOCA_BYTES, ASSUMED_CALL_BYTES, AssumedSizes, Compiler};

impl Record {
    pub fn is_dynamic(&self) -> bool {
        self.values.stored.stack >= Stack::Implied
    }

    /// Whether it needs more than its scratch, as for a callee behind a pointer.
    pub fn has_hidden_stack(&self) -> bool {
        self.values.get(Metric::Needed).is_some_and(|needed| u64::from(needed) > self.values.stored.scratch)
    }

    /// Whether the size is large enough to hold what is assumed for an unbounded call.
    pub fn may_hold_call_guess(&self) -> bool {
        self.may_hold(ASSUMED_CALL_BYTES)
    }

    /// The least that the size can be once the guesses are taken out.
    ///
    /// A guess stands in for the frames below it, and a path can hold several. All are multiples of the smallest.
    pub fn least_without_guesses(&self) -> u64 {
        let size = self.values.stored.scratch;
        let smallest = ASSUMED_ALLOCA_BYTES;
        if self.may_hold(smallest) { size % smallest } else { size }
    }

    pub fn guess_remark(&self) -> String {
        let guess = ASSUMED_CALL_BYTES;
        format!(
            "the flag is not recorded, and the size can hold the {guess} bytes assumed for an unbounded call"
        )
    }

    fn is_from_a_guessing_compiler(&self) -> bool {
        // An object names the compiler of its IR, which can be older than the llc that made it.
        let shows_no_guess = self.is_dynamic() && self.values.stored.scratch < ASSUMED_ALLOCA_BYTES;
        let compiler = if shows_no_guess { None } else { self.build.llvm.map(Compiler::upstream) };
        AssumedSizes::of(compiler, self.build.cov, self.values.stored.stack != Stack::Unrecorded).are_added()
    }

    fn may_hold(&self, bytes: u64) -> bool {
        self.is_from_a_guessing_compiler()
            && self.values.stored.stack != Stack::No
            && self.values.stored.scratch >= bytes
    }
}

/// Whether one side has a flag where the other would have a guess, so that their sizes mean different things.
///
/// A stack with a bound has the same size whether or not the compiler guesses.
pub fn flag_stands_for_guess(old: &Record, new: &Record) -> bool {
    let flag_only = |flagged: &Record, other: &Record| {
        flagged.is_dynamic() && !flagged.is_from_a_guessing_compiler() && other.is_from_a_guessing_compiler()
    };
    old.build != new.build && (flag_only(old, new) || flag_only(new, old))
}

/// Whether `old`, which records no flag, can already have had the dynamic stack that `new` has.
pub fn was_perhaps_dynamic(old: &Record, new: &Record) -> bool {
    let before = old.values.stored.scratch;
    let after = new.values.stored.scratch;
    if old.build == new.build && old.build.llvm.is_some() && before != after {
        // The compiler that sets the flag now would have set it then.
        return false;
    }
    // A guess for an alloca would have stayed as it was, or have left with the guesses.
    let fits_alloca_guess = if new.is_from_a_guessing_compiler() {
        after < before.saturating_add(ASSUMED_ALLOCA_BYTES)
    } else {
        after < before
    };
    // The oldest releases add nothing for recursion, and an unnamed compiler may be one of them.
    let left_no_trace = match old.build.llvm {
        Some(llvm) => !Compiler::upstream(llvm).release().unmarked_callee_costs_guess,
        None => before == after,
    };
    old.may_hold_call_guess()
        || (old.may_hold(ASSUMED_ALLOCA_BYTES) && fits_alloca_guess)
        || (before > 0 && left_no_trace)
}

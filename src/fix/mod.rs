//! Adds `norecurse` where it is provably true.

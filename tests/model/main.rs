//! The model of the back end, held against real compilers: recorded, and live.
#![cfg(feature = "llvm")]

#[path = "../support/mod.rs"]
mod support;

mod arithmetic;
mod attributes;
mod bad_input;
mod compare;
mod expansions;
mod front_ends;
mod generate;
mod live;
mod lowering;
mod ranges;
mod recorded;
mod report;
mod score;
mod shown;
mod surprises;

//! The model of the back end, held against real compilers: recorded, and live.
#![cfg(feature = "llvm")]

#[path = "../support/mod.rs"]
mod support;

mod attributes;
mod bad_input;
mod compare;
mod front_ends;
mod generate;
mod live;
mod lowering;
mod recorded;
mod report;
mod score;
mod shown;
mod surprises;

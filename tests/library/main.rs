//! The library, as another program uses it, and what each of the two programs holds.

#[path = "../support/mod.rs"]
mod support;

mod commands;
mod programs;

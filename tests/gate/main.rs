//! `baseline`, `gate`, and the formats that other programs read.

#[path = "../support/mod.rs"]
mod support;

mod baseline_file;
mod broken;
mod builds;
mod diff;
mod formats;
mod identity;
mod properties;
mod recipes;
mod toolchains;
mod verdicts;

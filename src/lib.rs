//! Predicts, explains and gates the scratch, stack and LDS use of AMD GPU kernels.
//!
//! An [`Analyzer`] reads LLVM IR or compiled code and gives three figures for each [`Kernel`]: what
//! its descriptor says, how deep its stack can really get, and what a launch is granted. It has a
//! method for each of the commands `report`, `why`, `lint`, `advise`, `compare`, `baseline` and `gate`, whose
//! result serializes to that command's JSON.
//!
//! ```
//! # #[cfg(feature = "llvm")] {
//! let module = r#"
//!     target triple = "amdgcn-amd-amdhsa"
//!     define void @helper() noinline { ret void }
//!     define amdgpu_kernel void @k() {
//!       call void @helper()
//!       ret void
//!     }"#;
//! let analysis = scratchlint::Analyzer::in_process().analyze_bytes("module", module.as_bytes());
//!
//! // `helper` lacks `norecurse`, so the back end takes it to be recursive.
//! assert_eq!(analysis.kernels[0].dynamic_stack, Some(true));
//! assert_eq!(analysis.findings[0].rule, "needless-dynamic-stack");
//! # }
//! ```
//!
//! Without the default feature `llvm`, the crate builds with no LLVM and reads compiled code only,
//! unless a `scratchlint-llvm` of the same version is installed.
#![cfg_attr(
    not(feature = "llvm"),
    allow(dead_code, unused_imports, reason = "the worker's half of shared modules")
)]

// Data flows down this list: a module imports only from those above it.
mod support;

mod names;

mod target;

mod program;

mod codeobject;

mod ir;

mod containers;

mod model;

mod compilers;

mod needed;

mod launch;

mod analysis;

mod commands;

mod output;

mod api;

mod cli;

pub use analysis::{KernelEntry as Kernel, Origin};
pub use api::{Analyzer, Input, Lints};
pub use commands::Status;
pub use commands::advise::Advice;
pub use commands::advise::TriedOn;
pub use commands::advise::document::{AdvisedKernel, Edit, Effect, Remedy};
pub use commands::compare::Comparison;
pub use commands::compare::document::Pair;
pub use commands::diff::Diff;
pub use commands::document::Location;
pub use commands::gate::document::{Change, ChangeCause};
pub use commands::gate::{Baseline, Gate, GateOptions, Kind as ChangeKind, Value as ChangeValue};
pub use commands::lint::document::Finding;
pub use commands::lint::{Level, LintOptions};
pub use commands::report::{Report, ReportOptions};
pub use commands::why::document::{Access, Cause, Explanation, Frame, Peak, Pressure, Spilled, Variable};
pub use commands::why::{Why, WhyOptions};
pub use containers::Configuration;
pub use launch::LaunchSummary as Launches;
pub use needed::{Bound, CauseKind};
pub use program::{Holds, Kept, SpillRisk};
pub use support::note::{Note, NoteKind};
pub use support::problem::{Problem, ProblemKind};

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;

// For the two programs and the Python package only.
#[doc(hidden)]
pub use api::call;
#[doc(hidden)]
pub use cli::main as cli_main;
#[cfg(feature = "llvm")]
#[doc(hidden)]
pub use compilers::worker::serve as worker_main;

#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;

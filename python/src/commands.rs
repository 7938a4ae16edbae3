//! From a call as Python describes it to the library's methods.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use scratchlint::{Analyzer, GateOptions, Input, Level, LintOptions, Problem, Status};
use serde::Serialize;

/// `scratchlint._calls.Call`.
#[derive(FromPyObject)]
pub struct Call {
    command: String,
    subject: Side,
    /// The compiled code of `compare`, or the old side of `gate`.
    other: Option<Side>,
    /// Those that all commands share, as typed on a command line.
    shared: Vec<(String, String)>,
    /// The same for this command's own.
    own: HashMap<String, Vec<String>>,
    files: HashMap<String, PathBuf>,
    time_limit: Option<f64>,
}

/// `scratchlint._inputs.Side`.
#[derive(FromPyObject)]
struct Side {
    paths: Vec<PathBuf>,
    /// Each with its name, and Triton's metadata if it has any.
    buffers: Vec<(String, PyBackedBytes, Option<String>)>,
}

/// The exit status, the JSON and the table. The table is `None` if the command could not begin.
pub type Answer = (u8, String, Option<String>);

impl Side {
    fn input(&self, build: Option<&PathBuf>) -> Input<'_> {
        let files =
            build.map_or_else(|| Input::paths(&self.paths), |build| Input::sources(build, &self.paths));
        self.buffers.iter().fold(files, |input, (name, bytes, metadata)| match metadata {
            Some(metadata) => input.and_triton_kernel(name, bytes, metadata),
            None => input.and_bytes(name, bytes),
        })
    }
}

impl Call {
    pub fn answer(&self, analyzer: Analyzer) -> Answer {
        self.configure(analyzer).and_then(|analyzer| self.run(&analyzer)).unwrap_or_else(|problem| {
            (Status::Incomplete as u8, serde_json::json!({ "errors": [problem] }).to_string(), None)
        })
    }

    fn configure(&self, analyzer: Analyzer) -> Result<Analyzer, Problem> {
        let mut analyzer = match self.files.get("config") {
            Some(file) => analyzer.config(file)?,
            None => analyzer.nearest_config()?,
        };
        for (name, text) in &self.shared {
            analyzer = analyzer.option(name, text)?;
        }
        if let Some(folder) = self.files.get("toolchain") {
            analyzer = analyzer.toolchain(folder)?;
        }
        if let Some(program) = self.files.get("llc") {
            analyzer = analyzer.llc(program)?;
        }
        Ok(analyzer)
    }

    fn run(&self, analyzer: &Analyzer) -> Result<Answer, Problem> {
        let input = self.subject.input(self.files.get("build"));
        let other = self.other.as_ref().map(|side| side.input(None));
        match self.command.as_str() {
            "report" => {
                let report = if self.is_set("functions") {
                    analyzer.report_functions(&input)
                } else {
                    analyzer.report(&input)
                };
                let report = self.values("sort").try_fold(report?, |report, key| report.sorted(key))?;
                Ok(self.show(report.status(), &report))
            }
            "why" => {
                let why = if self.is_set("pressure") {
                    analyzer.why_with_pressure(&input)
                } else {
                    analyzer.why(&input)
                }?;
                Ok(self.show(why.status(), &why))
            }
            "lint" => {
                let lints = analyzer.lint(&input, &self.lint_options()?)?;
                Ok(self.show(lints.status(), &lints))
            }
            "advise" => {
                let limit = self
                    .time_limit
                    .map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
                let advice = analyzer.advise(&input, limit)?;
                Ok(self.show(advice.status(), &advice))
            }
            "compare" => {
                let comparison = analyzer.compare(&input, other.as_ref(), self.values("tolerance").last())?;
                Ok(self.show(comparison.status(), &comparison))
            }
            "baseline" => {
                let file = self.files.get("output").map(PathBuf::as_path);
                let baseline = analyzer.baseline(&input, &Vec::from_iter(self.values("also")), file)?;
                let mut document = serde_json::json!(baseline);
                document["text"] = baseline.text().into();
                Ok((baseline.status() as u8, document.to_string(), Some(baseline.to_string())))
            }
            _ => {
                let gate = analyzer.gate(&input, &other.unwrap_or_default(), &self.gate_options()?)?;
                Ok(self.show(gate.status(), &gate))
            }
        }
    }

    fn lint_options(&self) -> Result<LintOptions, Problem> {
        let mut options = LintOptions::default().deny_warnings(self.is_set("deny_warnings"));
        for (name, level) in [("allow", None), ("warn", Some(Level::Warning)), ("deny", Some(Level::Error))] {
            options = self.values(name).try_fold(options, |options, lint| options.level(lint, level))?;
        }
        Ok(options)
    }

    fn gate_options(&self) -> Result<GateOptions, Problem> {
        let mut options =
            GateOptions::default().update(self.is_set("update")).ratchet(self.is_set("ratchet"));
        if self.own.contains_key("deny_new_scratch") {
            options = options.deny_new_scratch(self.is_set("deny_new_scratch"));
        }
        for tolerance in self.values("tolerance") {
            let (metric, amount) = tolerance.split_once('=').unwrap_or(("scratch", tolerance));
            options = options.tolerance(metric, amount)?;
        }
        options = self.values("also").try_fold(options, GateOptions::also)?;
        self.values("ignore").try_fold(options, GateOptions::ignore)
    }

    fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.own.get(name).into_iter().flatten().map(String::as_str)
    }

    fn is_set(&self, flag: &str) -> bool {
        self.values(flag).any(|value| value == "true")
    }

    fn show(&self, status: Status, result: &(impl Serialize + Display)) -> Answer {
        let table = if self.is_set("all") || self.is_set("notes") {
            format!("{result:#}")
        } else {
            result.to_string()
        };
        // Writing to a string fails only for a map whose keys are not text, and no document has one.
        (status as u8, serde_json::to_string(result).unwrap_or_default(), Some(table))
    }
}

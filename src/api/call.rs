//! A command by its name, with its options as keywords: all that the Python package needs.

use std::ffi::OsString;

use clap::{ArgAction, Args};
use serde::Serialize;

use super::results::plain_table;
use super::{Analyzer, Input};
use crate::analysis::Inputs;
use crate::commands::advise::triton;
pub use crate::commands::advise::triton::{Tried, Variant};
use crate::commands::document::document;
use crate::commands::{
    Options, Outcome, Setup, Status, advise, compare, diff, gate, lint, parse_options, report, why,
};
pub use crate::containers::triton_caches;
use crate::output::table::Table;
use crate::support::phrase::nearest;
use crate::support::problem::Problem;

pub struct Call<'a> {
    pub command: &'a str,
    /// In the order in which they were given, with `_` for `-`.
    pub keywords: &'a [(String, Value)],
    pub input: Input<'a>,
    /// The compiled code of `compare`, or the old side of `gate` and `diff`.
    pub other: Input<'a>,
    /// For `advise` on kernels of Triton's, what Triton has compiled so far.
    pub tried: Option<Tried<'a>>,
}

pub enum Value {
    Flag(bool),
    /// Each as it would be typed on the command line.
    Words(Vec<OsString>),
}

pub struct Answer {
    pub status: Status,
    /// The command's JSON.
    pub document: String,
    /// `None` if the command could not begin.
    pub table: Option<String>,
}

/// A keyword that the command lacks, or a value of the wrong sort: a mistake in the calling program.
#[derive(Debug, thiserror::Error)]
pub enum Misuse {
    #[error("unexpected keyword argument '{name}'. {hint}")]
    Unknown { name: String, hint: String },
    #[error("{0} must be True or False")]
    NotAFlag(String),
    #[error("{0} takes one value")]
    SeveralValues(String),
}

/// All that one command takes.
#[derive(Args)]
struct Keywords<Own: Args> {
    #[command(flatten)]
    own: Own,
    #[command(flatten)]
    shared: Options,
    /// What follows `--` on the command line.
    #[arg(long, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

impl Call<'_> {
    pub fn answer(&self, analyzer: Analyzer) -> Result<Answer, Misuse> {
        let setup = analyzer.setup;
        let other = &self.other.to_inputs(false);
        match (self.command, &self.tried) {
            ("report", _) => self.run(setup, report::run),
            ("why", _) => self.run(setup, why::run),
            ("lint", _) => self.run(setup, lint::run),
            ("advise", None) => self.run(setup, advise::run),
            ("advise", Some(tried)) => {
                self.run(setup, |setup, kernels, own| triton::run(setup, kernels, tried, own))
            }
            ("compare", _) => self.run(setup, |setup, ir, own| compare::run(setup, ir, other, own)),
            ("diff", _) => self.run(setup, |setup, new, own| diff::run(setup, other, new, own)),
            ("baseline", _) => self.run(setup, gate::record),
            _ => self.run(setup, |setup, new, own| gate::run(setup, new, other, own)),
        }
    }

    fn run<Own: Args, T: Outcome + Serialize + Table>(
        &self,
        mut setup: Setup,
        command: impl FnOnce(&Setup, &Inputs<'_>, &Own) -> Result<T, Problem>,
    ) -> Result<Answer, Misuse> {
        let mut all_words = Vec::new();
        for (name, value) in self.keywords {
            all_words.extend(words::<Keywords<Own>>(name, value)?);
        }
        let result = parse_options(all_words).and_then(|Keywords { own, mut shared, arguments }| {
            shared.compiler_arg.extend(arguments);
            let inputs = shared.inputs(self.input.to_inputs(false));
            setup.prepare(shared, &inputs)?;
            command(&setup, &inputs, &own)
        });
        Ok(match result {
            Ok(result) => Answer {
                status: result.status(),
                document: json(&result),
                table: Some(plain_table(&result, false).unwrap_or_default()),
            },
            Err(problem) => {
                Answer { status: Status::Incomplete, document: json(document((), &[problem])), table: None }
            }
        })
    }
}

/// Writing to a string fails only for a map whose keys are not text, and no document has one.
fn json(document: impl Serialize) -> String {
    serde_json::to_string(&document).unwrap_or_default()
}

/// The words of a command line that give one of `T`'s options this value.
pub(super) fn words<T: Args>(name: &str, value: &Value) -> Result<Vec<OsString>, Misuse> {
    let command = T::augment_args(clap::Command::new(""));
    let long = name.replace('_', "-");
    let Some(option) = command.get_arguments().find(|option| option.get_long() == Some(&long)) else {
        let known = command.get_arguments().filter_map(|option| Some(option.get_long()?.replace('-', "_")));
        return Err(Misuse::Unknown { name: name.into(), hint: hint(name, &Vec::from_iter(known)) });
    };
    let with_value = |value: &OsString| {
        let mut word = OsString::from(format!("--{long}="));
        word.push(value);
        word
    };
    match (option.get_action(), value) {
        (ArgAction::SetTrue, Value::Flag(true)) => Ok(vec![format!("--{long}").into()]),
        (ArgAction::SetTrue, Value::Flag(false)) => Ok(Vec::new()),
        (ArgAction::SetTrue, Value::Words(_)) => Err(Misuse::NotAFlag(name.into())),
        (_, Value::Flag(flag)) => Ok(vec![with_value(&flag.to_string().into())]),
        (ArgAction::Set, Value::Words(values)) if values.len() != 1 => {
            Err(Misuse::SeveralValues(name.into()))
        }
        (_, Value::Words(values)) => Ok(values.iter().map(with_value).collect()),
    }
}

fn hint(typed: &str, known: &[String]) -> String {
    match nearest(typed, known.iter().map(String::as_str)) {
        Some(name) => format!("Did you mean '{name}'?"),
        None => format!("It takes: {}", known.join(", ")),
    }
}

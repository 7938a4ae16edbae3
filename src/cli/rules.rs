//! `scratchlint rules`.

use super::printing::{Failure, Stdout};
use super::shared::formats;
use crate::commands::Status;
use crate::commands::document;
use crate::commands::lint::{self, RULES, Rule, RuleName};
use crate::output::Format;
use crate::output::Format::{Json, Table};
use crate::output::diagnostics::pages;

/// Lists the lints, or prints one's page
#[derive(clap::Args)]
#[command(mut_arg("format", formats(&[Table, Json])))]
pub struct Args {
    /// The lint to explain
    #[arg(value_name = "NAME")]
    name: Option<RuleName>,
    /// Output format
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    match (args.format, args.name.and_then(|name| Rule::named(name.0))) {
        (Json, rule) => {
            document::write(lint::document::rules(rule.map_or(RULES, std::slice::from_ref)), out)?
        }
        (_, Some(rule)) => pages::page(rule, out)?,
        (_, None) => pages::table(out)?,
    }
    Ok(Status::Clean)
}

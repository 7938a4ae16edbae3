//! `scratchlint rules`.

use super::output::{Failure, Status, Stdout};
use crate::lint::{RULES, Rule, RuleName};
use crate::render::Format;
use crate::render::diagnostics::pages;

/// Lists the lints, or prints one's page
#[derive(clap::Args)]
pub struct Args {
    /// The lint to explain
    #[arg(value_name = "NAME")]
    name: Option<RuleName>,
    /// Output format: table or json
    #[arg(long, value_enum, default_value_t, ignore_case = true, hide_possible_values = true)]
    format: Format,
}

pub fn run(args: Args, out: &mut Stdout) -> Result<Status, Failure> {
    match (args.format, args.name.and_then(|name| Rule::named(name.0))) {
        (Format::Table, Some(rule)) => pages::page(rule, out)?,
        (Format::Table, None) => pages::table(out)?,
        (Format::Json, rule) => pages::json(rule.map_or(RULES, std::slice::from_ref), out)?,
        _ => return Err(Failure::Usage("this command has only the formats table and json".into())),
    }
    Ok(Status::Clean)
}

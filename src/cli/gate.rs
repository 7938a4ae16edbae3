//! `scratchlint gate`.

use super::output::{Failure, Status, Stdout};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _out: &mut Stdout) -> Result<Status, Failure> {
    Err(Failure::Usage("this command is not built yet".into()))
}

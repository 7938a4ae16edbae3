//! The job of `fix`.

use std::path::Path;

use same_file::is_same_file;

use crate::analysis::{Detail, Inputs, Options};
use crate::commands::Setup;
use crate::commands::fix::{self, Fixed, Request};
use crate::commands::outcome::write_file;
use crate::containers::is_stream;
use crate::support::problem::{Problem, ProblemKind};

/// Writes the result to `output`, unless that is a stream. Its name chooses between text and bitcode.
pub fn run(
    setup: &Setup,
    input: &Inputs<'_>,
    output: &Path,
    is_whole_program: bool,
) -> Result<(Fixed, Options), Problem> {
    let options = setup.options(input, Detail::Program)?;
    if input.paths.iter().any(|path| is_same_file(path, output).unwrap_or(false)) {
        let cause = "this is the input, which `fix` never overwrites; name another file";
        return Err(ProblemKind::Output.at(output.display(), cause));
    }
    let mut problems = Vec::new();
    let mut modules = input.modules(&options, &setup.tools, &mut problems);
    if let Some(problem) = problems.into_iter().next() {
        return Err(problem);
    }
    modules.retain(|module| module.target.as_ref().is_none_or(|target| options.filter.keeps_target(target)));
    let [module] = &modules[..] else {
        let cause = format!(
            "it holds {} modules, and `fix` takes one; choose with --target, or join them with --link",
            modules.len()
        );
        return Err(ProblemKind::Input.at(input.names().join(", "), cause));
    };
    let as_text = match output.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "ll" || extension == "bc" => extension == "ll",
        _ => !module.has_bitcode(),
    };
    let fixed = fix::fix(module, Request { is_whole_program, as_text }, &options, &setup.tools)
        .map_err(|fault| fault.at(&module.source))?;
    if !is_stream(output) {
        write_file(output, &fixed.module)?;
    }
    Ok((fixed, options))
}

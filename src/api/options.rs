//! The options that commands share, by name, for programs that get them as text.

use super::Analyzer;
use super::analyzer::parse;
use crate::support::problem::{Problem, ProblemKind};

impl Analyzer {
    /// Sets an option as the command line spells it, such as `stack-limit` to `4KiB`.
    ///
    /// Options that name files have only their own methods.
    pub fn option(mut self, name: &str, text: &str) -> Result<Self, Problem> {
        let refuse = |expected: &str| ProblemKind::Setting.at(name, format!("`{text}` is not {expected}"));
        let flag = || text.parse::<bool>().map_err(|_| refuse("true or false"));
        let (ir, launch) = (&mut self.setup.ir, &mut self.setup.launch);
        match name.replace('_', "-").as_str() {
            "kernel" => return self.kernel(text),
            "target" => return text.split(',').try_fold(self, Self::target),
            "llvm" => ir.llvm = Some(parse(name, text)?),
            "cpu" => ir.cpu = Some(parse(name, text)?),
            "cov" => ir.cov = Some(parse(name, text)?),
            "opt-level" => ir.opt_level = Some(parse(name, text)?),
            "wave-size" => ir.wave_size = Some(text.parse().map_err(|_| refuse("32 or 64"))?),
            "assume-external-call-stack-size" => {
                ir.assume_external_call_stack_size = Some(parse(name, text)?)
            }
            "assume-dynamic-stack-object-size" => {
                ir.assume_dynamic_stack_object_size = Some(parse(name, text)?)
            }
            "spill-cfi-saved-regs" => ir.spill_cfi_saved_regs = Some(flag()?),
            "measure" => ir.measure = Some(parse(name, text)?),
            "link" => ir.link = Some(flag()?),
            "runtime" => launch.runtime = Some(parse(name, text)?),
            "device" => launch.device = Some(parse(name, text)?),
            "stack-limit" => launch.stack_limit = Some(parse(name, text)?),
            "block-size" => launch.block_size = Some(parse(name, text)?),
            "dynamic-lds" => launch.dynamic_lds = Some(parse(name, text)?),
            _ => return Err(ProblemKind::Setting.at(name, "there is no such option")),
        }
        Ok(self)
    }
}

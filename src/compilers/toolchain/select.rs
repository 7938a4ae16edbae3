//! Which compiler compiles a module.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::{Toolchain, Tools, search};
use crate::ir::llvm::BUILT_IN;
use crate::support::problem::Problem;
use crate::target::{Compiler, Lineage};

/// What a module should be compiled with.
#[derive(Debug, Clone, Copy, Default)]
pub struct Wanted<'a> {
    /// From `--llvm`.
    pub asked: Option<Compiler>,
    /// What the module names, or the code that it is compared with.
    pub named: Option<Compiler>,
    /// The clang of its compile command.
    pub clang: Option<&'a Path>,
    /// It is several modules, or is optimized at link time. Only the built-in LLVM does that.
    pub needs_linking: bool,
}

#[derive(Debug, Clone)]
pub enum Backend {
    BuiltIn,
    External(Arc<Toolchain>),
}

#[derive(Debug, Clone)]
pub struct Selection {
    pub backend: Backend,
    /// What is known of that back end.
    pub runs: Compiler,
    /// The compiler that was wanted, if it is another.
    pub stands_in_for: Option<Compiler>,
    /// It is the clang of the module's compile command.
    pub is_commands_own: bool,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn => write!(f, "the built-in {BUILT_IN}"),
            Self::External(toolchain) => f.write_str(&toolchain.label),
        }
    }
}

impl Wanted<'_> {
    fn compiler(&self) -> Option<Compiler> {
        self.asked.or(self.named)
    }

    /// What is known of `candidate`, if it is the compiler that is wanted.
    fn met_by(&self, candidate: Compiler) -> Option<Compiler> {
        match self.compiler() {
            None => Some(candidate),
            // A bare number asks for that version of LLVM, from whatever source.
            Some(_) if self.asked == Some(Compiler::upstream(candidate.llvm)) => Some(candidate),
            Some(wanted) => candidate.merged_with(wanted),
        }
    }

    fn served_by(&self, backend: Backend, candidate: Compiler) -> Selection {
        match self.met_by(candidate) {
            Some(runs) => Selection { backend, runs, stands_in_for: None, is_commands_own: false },
            None => {
                Selection { backend, runs: candidate, stands_in_for: self.compiler(), is_commands_own: false }
            }
        }
    }

    fn served_by_toolchain(&self, toolchain: &Arc<Toolchain>) -> Selection {
        self.served_by(Backend::External(toolchain.clone()), toolchain.compiler)
    }
}

impl Tools {
    /// `--llc`, else `--toolchain`, else the compiler that matches, else the built-in one as a stand-in.
    pub fn select(&self, wanted: Wanted<'_>) -> Result<Selection, Problem> {
        if let Some(llc) = &self.llc {
            // Whoever names the very program has overruled what the module says.
            let named = wanted.named.filter(|named| named.merged_with(llc.compiler).is_some());
            return Ok(Wanted { named, ..wanted }.served_by_toolchain(llc));
        }
        let built_in = wanted.served_by(Backend::BuiltIn, BUILT_IN);
        if wanted.needs_linking {
            return Ok(built_in);
        }
        let own = wanted.clang.map(|clang| self.of_program(clang)).transpose()?;
        let own = own
            .map(|toolchain| Selection { is_commands_own: true, ..wanted.served_by_toolchain(&toolchain) });
        let own = own.filter(|own| own.stands_in_for.is_none());
        match (&self.named, own) {
            (Some(named), Some(own)) if named.compiler.merged_with(own.runs).is_some() => return Ok(own),
            (Some(named), _) => return Ok(wanted.served_by_toolchain(named)),
            (None, Some(own)) => return Ok(own),
            (None, None) => {}
        }
        let Some(meant) = built_in.stands_in_for else { return Ok(built_in) };
        if meant.lineage != Lineage::Upstream
            && let Some(found) = self.usual_one(|candidate| wanted.met_by(candidate).is_some())?
        {
            return Ok(wanted.served_by_toolchain(&found));
        }
        // These names are only guesses, so a program that does not answer is passed over.
        let mut installed = search::programs_for(meant).filter_map(|program| self.of_program(&program).ok());
        if let Some(found) = installed.find(|toolchain| wanted.met_by(toolchain.compiler).is_some()) {
            return Ok(wanted.served_by_toolchain(&found));
        }
        match wanted.asked {
            None => Ok(built_in),
            Some(asked) => Err(Problem::tool(format!(
                "the built-in compiler is {BUILT_IN}; to compile with {asked}, {}",
                how_to_get(asked)
            ))),
        }
    }
}

/// What the user can do so that `compiler` is found.
pub fn how_to_get(compiler: Compiler) -> String {
    if compiler.lineage == Lineage::Upstream {
        format!("install llc-{}, or pass --llc PROGRAM or --toolchain DIR", compiler.llvm)
    } else {
        "pass --toolchain DIR with its install, or --llc PROGRAM".into()
    }
}

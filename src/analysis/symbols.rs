//! What a module of IR takes from others, and gives them.

use crate::program::{Linkage, Program};

/// The functions that a module of IR takes from others, and gives them.
#[derive(Debug, Default)]
pub struct Symbols {
    pub imported: Vec<String>,
    pub exported: Vec<String>,
    /// It is sure to be linked before it runs, as code from `-fgpu-rdc` is.
    pub is_relocatable: bool,
}

impl Symbols {
    pub fn of(program: &Program, is_relocatable: bool) -> Self {
        let mut is_called = vec![false; program.functions.len()];
        program.direct_calls().for_each(|(_, callee)| is_called[callee] = true);
        let mut symbols = Self { is_relocatable, ..Self::default() };
        for (function, is_called) in program.functions.iter().zip(is_called) {
            symbols.exported.extend(function.ir.aliases.iter().cloned());
            if !function.is_defined && is_called {
                symbols.imported.push(function.name.clone());
            } else if function.is_defined && !function.is_kernel && function.linkage != Linkage::Local {
                symbols.exported.push(function.name.clone());
            }
        }
        symbols
    }
}

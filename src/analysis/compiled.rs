//! A unit from a code object.

use super::{Kernel, Options, Origin, Unit, assess, recovered};
use crate::codeobject;
use crate::worker::Llvm;

/// Reads a code object. The kernels are filtered and assessed.
pub fn compiled_unit(source: &str, bytes: &[u8], options: &Options, llvm: &dyn Llvm) -> Result<Unit, String> {
    let object = codeobject::read(bytes)?;
    let kept = object.kernels.into_iter().filter(|kernel| options.filter.keeps_kernel(&kernel.name));
    let mut unit = Unit {
        source: source.to_owned(),
        target: object.target,
        origin: Origin::Compiled,
        producer: object.producer,
        code_object_version: object.version,
        kernels: kept
            .map(|kernel| Kernel {
                name: kernel.name,
                reported: kernel.figures,
                notes: kernel.notes,
                function: kernel.function,
                ..Kernel::default()
            })
            .collect(),
        notes: object.notes,
        program: object.program,
        toolchain: None,
        facts: None,
        prediction: None,
        source_program: None,
    };
    recovered::add_program(&mut unit, bytes, options, llvm);
    assess::assess(&mut unit, options);
    Ok(unit)
}

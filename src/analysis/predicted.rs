//! A unit from IR.

use super::{Options, Unit};
use crate::target::Target;
use crate::worker::{Ir, Llvm};

/// Links `modules` and predicts their kernels. `wrapped_for` is the target that their bundle names.
///
/// The kernels are filtered and assessed, and the unit holds what `options.detail` asks for.
pub fn predicted_unit(
    _source: &str,
    _modules: &[Ir<'_>],
    _wrapped_for: Option<&Target>,
    _options: &Options,
    _llvm: &dyn Llvm,
) -> Result<Unit, String> {
    Err("IR is not read yet".into())
}

//! Address arithmetic, in bytes.

use crate::ir::llvm::ir::{Layout, Opcode, Shape, Value};

/// A constant, plus each variable times its scale.
#[derive(Clone, Default)]
pub struct Offset<'m> {
    pub constant: i64,
    pub variables: Vec<(Value<'m>, i64)>,
}

impl<'m> Offset<'m> {
    /// This offset and that of a `getelementptr` together.
    pub fn plus(mut self, layout: &Layout<'m>, gep: Value<'m>) -> Option<Self> {
        let mut ty = gep.content_type()?;
        for (position, index) in gep.operands().skip(1).enumerate() {
            match ty.shape() {
                _ if position == 0 => {}
                Shape::Array { element, .. } | Shape::Vector { element, .. } => ty = element,
                _ => {
                    let (field, offset) = layout.field(ty, index.unsigned()?.try_into().ok()?)?;
                    (ty, self.constant) = (field, self.constant.checked_add_unsigned(offset)?);
                    continue;
                }
            }
            let scale = layout.size(ty) as i64;
            match (index.integer(), self.variables.iter_mut().find(|(variable, _)| *variable == index)) {
                (Some(number), _) => self.constant = self.constant.checked_add(number.checked_mul(scale)?)?,
                (None, Some((_, sum))) => *sum = sum.checked_add(scale)?,
                (None, None) => self.variables.push((index, scale)),
            }
        }
        Some(self)
    }
}

/// A pointer as a base and a constant offset, if no variable is added to it.
pub fn base_and_constant<'m>(layout: &Layout<'m>, pointer: Value<'m>) -> Option<(Value<'m>, i64)> {
    let pointer = pointer.without_casts();
    if !pointer.is(Opcode::GetElementPtr) {
        return Some((pointer, 0));
    }
    let offset = Offset::default().plus(layout, pointer)?;
    offset.variables.is_empty().then_some((pointer.operand(0)?.without_casts(), offset.constant))
}

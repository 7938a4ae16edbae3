//! Whether an alloca can be kept in registers, as a vector.

use std::iter::successors;

use rustc_hash::FxHashSet;

use super::{Access, accessed_type, is_marker, underlying_object};
use crate::llvm::ir::{Layout, Opcode, Shape, Type, Value};
use crate::llvm::read::offsets::Offset;
use crate::llvm::read::vectors;
use crate::program::VectorForm;
use crate::target::Skill;

pub(super) fn vector_form<'m>(
    layout: &Layout<'m>,
    ty: Type<'m>,
    accesses: &[Access<'m>],
) -> Option<VectorForm> {
    let inner = |ty: &Type<'m>| match ty.shape() {
        Shape::Array { element, .. } | Shape::Vector { element, .. } => Some(element),
        _ => None,
    };
    let (depth, element) = successors(Some(ty), inner).enumerate().last()?;
    let is_scalar = matches!(element.shape(), Shape::Integer | Shape::Float | Shape::Pointer { .. });
    let mut vector =
        Vector { layout, ty, element, element_bytes: layout.size(element) as i64, needs: Vec::new() };
    if depth == 0 || !is_scalar || layout.bits(element) < 8 {
        return None;
    }
    vector.needs_if(depth > 1, Skill::NestedArrays);
    vector.needs_if(layout.bits(element) != 8 * layout.size(element), Skill::OddElements);
    let elements = match ty.shape() {
        Shape::Vector { length, .. } => length,
        _ => layout.size(ty) / layout.size(element),
    };
    accesses.iter().try_for_each(|access| vector.admit(access))?;
    let is_indexed_behind_cast = accesses.iter().any(|access| access.is_behind_cast && is_variable(access));
    let temporary = vectors::for_chain(layout.size(element), elements, layout.size(ty));
    let temporaries = temporary.map(|one| vec![one; runs_of_insertions(layout, element, accesses)]);
    Some(VectorForm {
        elements,
        needs: vector.needs,
        is_indexed_behind_cast,
        temporaries: temporaries.unwrap_or_default(),
    })
}

fn is_variable(access: &Access<'_>) -> bool {
    access.offset.as_ref().is_none_or(|offset| !offset.variables.is_empty())
}

/// How often two or more elements are stored at variable indices with no load between.
fn runs_of_insertions<'m>(layout: &Layout<'m>, element: Type<'m>, accesses: &[Access<'m>]) -> usize {
    let of_kind = |opcode| accesses.iter().filter(move |access| access.user.is(opcode));

    let stores: FxHashSet<Value<'m>> =
        of_kind(Opcode::LLVMStore).filter(|access| is_variable(access)).map(|access| access.user).collect();
    let loads: FxHashSet<Value<'m>> = of_kind(Opcode::LLVMLoad).map(|access| access.user).collect();
    let next_in_run = |store: Value<'m>| {
        let later = successors(store.next(), |step| step.next()).take(vectors::LONGEST_RUN);
        later.take_while(|step| !loads.contains(step)).find(|step| stores.contains(step))
    };
    let continuing: FxHashSet<Value<'m>> = stores.iter().copied().filter_map(next_in_run).collect();
    let is_wide = |store: Value<'m>| {
        store.operand(0).is_some_and(|value| layout.size(value.ty()) > layout.size(element))
    };
    let ends_run = |&&store: &&Value<'m>| {
        next_in_run(store).is_none() && (continuing.contains(&store) || is_wide(store))
    };
    stores.iter().filter(ends_run).count()
}

/// An alloca seen as a vector, and the skills that its uses have called for so far.
struct Vector<'a, 'm> {
    layout: &'a Layout<'m>,
    ty: Type<'m>,
    element: Type<'m>,
    element_bytes: i64,
    needs: Vec<Skill>,
}

impl<'m> Vector<'_, 'm> {
    fn needs_if(&mut self, needed: bool, skill: Skill) {
        if needed && !self.needs.contains(&skill) {
            self.needs.push(skill);
        }
    }

    /// `None` if no release can rewrite this use.
    fn admit(&mut self, access: &Access<'m>) -> Option<()> {
        let user = access.user;
        self.needs_if(access.is_behind_cast, Skill::Casts);
        if let Some(accessed) = accessed_type(access) {
            return self.admit_type(accessed, access.steps == 0).filter(|()| user.is_simple_access());
        }
        let argument = |position| user.operand(position).and_then(Value::integer);
        let is_fixed_copy =
            access.offset.as_ref()?.variables.is_empty() && argument(2).is_some() && argument(3) == Some(0);
        match user.intrinsic() {
            _ if user.is(Opcode::LLVMGetElementPtr) => return self.admit_offset(access),
            _ if is_marker(user) && user.is_unused() => {}
            None if user.is(Opcode::LLVMICmp) && user.users().all(is_marker) => {}
            Some(name) if name.starts_with("memset.") => {
                let fills = argument(2) == Some(self.layout.store_size(self.ty) as i64);
                is_fixed_copy.then_some(())?;
                self.needs_if(
                    true,
                    if access.steps == 0 && !access.is_behind_cast && fills {
                        Skill::Memset
                    } else {
                        Skill::AnyCopy
                    },
                );
            }
            Some(name) if name.starts_with("memcpy.") || name.starts_with("memmove.") => {
                let within = user.operand(0).map(underlying_object) == user.operand(1).map(underlying_object);
                is_fixed_copy.then_some(())?;
                self.needs_if(
                    true,
                    if within && argument(2)? % self.element_bytes == 0 {
                        Skill::Memcpy
                    } else {
                        Skill::AnyCopy
                    },
                );
            }
            Some(name) if name.starts_with("objectsize.") => self.needs_if(true, Skill::Subvectors),
            _ => return None,
        }
        Some(())
    }

    fn admit_type(&mut self, accessed: Type<'m>, at_start: bool) -> Option<()> {
        let layout = self.layout;
        let is_whole = at_start && layout.store_size(accessed) == layout.store_size(self.ty);
        let is_pointer = |ty: Type<'m>| ty.address_space().is_some();
        match accessed.shape() {
            _ if accessed == self.element => {}
            Shape::Array { .. } | Shape::Struct if is_whole => self.needs_if(true, Skill::AggregateAccess),
            Shape::Array { .. } | Shape::Struct | Shape::Other => return None,
            _ if is_whole => {}
            Shape::Vector { .. } if layout.bits(accessed) != layout.bits(self.element) => {
                let is_packed = layout.bits(accessed) == 8 * layout.store_size(accessed);
                (is_packed && layout.store_size(accessed).is_multiple_of(layout.store_size(self.element)))
                    .then_some(())?;
                self.needs_if(true, Skill::Subvectors);
            }
            Shape::Integer | Shape::Float if layout.bits(accessed) > layout.bits(self.element) => {
                layout.bits(accessed).is_multiple_of(layout.bits(self.element)).then_some(())?;
                self.needs_if(true, Skill::WideScalars);
            }
            shape => {
                let converts = match (is_pointer(accessed), is_pointer(self.element)) {
                    (true, true) => false,
                    (true, false) => self.element.shape() == Shape::Integer,
                    (false, true) => matches!(shape, Shape::Integer | Shape::Vector { .. }),
                    (false, false) => true,
                };
                (converts && layout.bits(accessed) == layout.bits(self.element)).then_some(())?;
            }
        }
        Some(())
    }

    fn admit_offset(&mut self, access: &Access<'m>) -> Option<()> {
        let gep = access.user;
        gep.ty().address_space()?;
        let Offset { constant, variables } = access.offset.clone()?.plus(self.layout, gep)?;
        (constant % self.element_bytes == 0).then_some(())?;
        match variables[..] {
            [] => {}
            [(_, scale)] if scale > 0 && scale % self.element_bytes == 0 => {
                self.needs_if(constant != 0 || scale != self.element_bytes, Skill::ComputedIndex);
            }
            [(index, 1)]
                if index.is(Opcode::LLVMShl)
                    && index.operand(1)?.integer()? >= self.element_bytes.ilog2().into() =>
            {
                self.needs_if(true, Skill::ShiftedIndex);
            }
            _ => return None,
        }

        let names_element = gep.operand_count() == 3 && gep.operand(1).and_then(Value::integer) == Some(0);
        self.needs_if(!names_element && !variables.is_empty(), Skill::ByteOffsets);
        self.needs_if(access.steps > 0, Skill::ChainedOffsets);
        Some(())
    }
}

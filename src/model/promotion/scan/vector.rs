//! Whether an alloca can be kept in registers, as a vector.
//!
//! Upstream: `AMDGPUPromoteAllocaImpl::tryPromoteAllocaToVector`, `GEPToVectorIndex` and `isSupportedAccessType`.

use std::iter::successors;

use rustc_hash::FxHashSet;

use super::accesses::{Access, accessed_type, underlying_object};
use crate::ir::facts::offsets::Offset;
use crate::ir::llvm::ir::{Layout, Opcode, Shape, Type, Value};
use crate::model::inputs::VectorForm;
use crate::model::temporaries;
use crate::target::PromoteCapability;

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
    if depth > 1 {
        vector.require(PromoteCapability::NestedArrays);
    }
    if layout.bits(element) != 8 * layout.size(element) {
        vector.require(PromoteCapability::OddElements);
    }
    let elements = match ty.shape() {
        Shape::Vector { length, .. } => length,
        _ => layout.size(ty) / layout.size(element),
    };
    if !accesses.iter().all(|access| vector.admits(access)) {
        return None;
    }
    let is_indexed_behind_cast = accesses.iter().any(|access| access.is_behind_cast && is_variable(access));
    let temporary = temporaries::for_chain(layout.size(element), elements, layout.size(ty));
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
        of_kind(Opcode::Store).filter(|access| is_variable(access)).map(|access| access.user).collect();
    let loads: FxHashSet<Value<'m>> = of_kind(Opcode::Load).map(|access| access.user).collect();
    let next_in_run = |store: Value<'m>| {
        let later = successors(store.next(), |step| step.next()).take(temporaries::LONGEST_RUN);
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

/// An alloca seen as a vector, and the capabilities that its uses have called for so far.
struct Vector<'a, 'm> {
    layout: &'a Layout<'m>,
    ty: Type<'m>,
    element: Type<'m>,
    element_bytes: i64,
    needs: Vec<PromoteCapability>,
}

impl<'m> Vector<'_, 'm> {
    fn require(&mut self, capability: PromoteCapability) {
        if !self.needs.contains(&capability) {
            self.needs.push(capability);
        }
    }

    /// False if no release can rewrite this use.
    fn admits(&mut self, access: &Access<'m>) -> bool {
        let user = access.user;
        if access.is_behind_cast {
            self.require(PromoteCapability::Casts);
        }
        if let Some(accessed) = accessed_type(access) {
            return self.admits_type(accessed, access.steps == 0) && user.is_simple_access();
        }
        let Some(offset) = &access.offset else { return false };
        if user.is(Opcode::GetElementPtr) {
            return self.admits_offset(access, offset);
        }
        if user.is_intrinsic_among(&["memset.", "memcpy.", "memmove."]) {
            return offset.variables.is_empty() && self.admits_copy_or_fill(access);
        }
        if user.is_intrinsic_among(&["objectsize."]) {
            self.require(PromoteCapability::Subvectors);
            return true;
        }
        (user.is_marker() && user.is_unused())
            || (user.is(Opcode::ICmp) && user.users().all(Value::is_marker))
    }

    fn admits_copy_or_fill(&mut self, access: &Access<'m>) -> bool {
        let user = access.user;
        let argument = |position| user.operand(position).and_then(Value::integer);
        // The arguments after the two addresses are the length, and whether it is volatile.
        let (Some(length), Some(0)) = (argument(2), argument(3)) else { return false };
        let capability = if user.is_intrinsic_among(&["memset."]) {
            let is_whole = access.steps == 0 && length == self.layout.store_size(self.ty) as i64;
            if is_whole && !access.is_behind_cast {
                PromoteCapability::Memset
            } else {
                PromoteCapability::AnyCopy
            }
        } else {
            let is_within = user.operand(0).map(underlying_object) == user.operand(1).map(underlying_object);
            if is_within && length % self.element_bytes == 0 {
                PromoteCapability::Memcpy
            } else {
                PromoteCapability::AnyCopy
            }
        };
        self.require(capability);
        true
    }

    fn admits_type(&mut self, accessed: Type<'m>, at_start: bool) -> bool {
        let layout = self.layout;
        let is_whole = at_start && layout.store_size(accessed) == layout.store_size(self.ty);
        let bits = layout.bits(accessed);
        let element_bits = layout.bits(self.element);
        match accessed.shape() {
            _ if accessed == self.element => true,
            Shape::Array { .. } | Shape::Struct => {
                self.require(PromoteCapability::AggregateAccess);
                is_whole
            }
            Shape::Other => false,
            _ if is_whole => true,
            Shape::Vector { .. } if bits != element_bits => {
                self.require(PromoteCapability::Subvectors);
                let bytes = layout.store_size(accessed);
                bits == 8 * bytes && bytes.is_multiple_of(layout.store_size(self.element))
            }
            Shape::Integer | Shape::Float if bits > element_bits => {
                self.require(PromoteCapability::WideScalars);
                bits.is_multiple_of(element_bits)
            }
            shape => bits == element_bits && converts(shape, self.element.shape()),
        }
    }

    fn admits_offset(&mut self, access: &Access<'m>, before: &Offset<'m>) -> bool {
        let gep = access.user;
        let Some(Offset { constant, variables }) = before.clone().plus(self.layout, gep) else {
            return false;
        };
        // A vector of pointers has no address space of its own.
        if gep.ty().address_space().is_none() || constant % self.element_bytes != 0 {
            return false;
        }
        match variables[..] {
            [] => {}
            [(_, scale)] if scale == self.element_bytes && constant == 0 => {}
            [(_, scale)] if scale > 0 && scale % self.element_bytes == 0 => {
                self.require(PromoteCapability::ComputedIndex)
            }
            [(index, 1)] if self.is_shifted_by_whole_elements(index) => {
                self.require(PromoteCapability::ShiftedIndex)
            }
            _ => return false,
        }
        let names_element = gep.operand_count() == 3 && gep.operand(1).and_then(Value::integer) == Some(0);
        if !names_element && !variables.is_empty() {
            self.require(PromoteCapability::ByteOffsets);
        }
        if access.steps > 0 {
            self.require(PromoteCapability::ChainedOffsets);
        }
        true
    }

    fn is_shifted_by_whole_elements(&self, index: Value<'m>) -> bool {
        index.is(Opcode::Shl)
            && index.operand(1).and_then(Value::integer) >= Some(self.element_bytes.ilog2().into())
    }
}

/// Whether a value and an element of the same width can be cast to each other.
fn converts(accessed: Shape<'_>, element: Shape<'_>) -> bool {
    match (accessed, element) {
        (Shape::Pointer { .. }, element) => element == Shape::Integer,
        (accessed, Shape::Pointer { .. }) => matches!(accessed, Shape::Integer | Shape::Vector { .. }),
        _ => true,
    }
}

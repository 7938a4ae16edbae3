//! How an alloca is used, in the terms that decide whether the back end promotes it.

use std::iter::successors;

use rustc_hash::FxHashSet;

use super::calls;
use super::flow::Flow;
use super::offsets::Offset;
use crate::llvm::ir::{AttributeSlot, Layout, Opcode, Shape, Type, Value};
use crate::program::{ObjectUse, VectorForm};
use crate::target::Skill;

/// No release keeps more than this in registers, or can fit it in LDS for a work-group.
const LARGEST_PROMOTED: u64 = 1 << 16;
const WEIGHT_PER_LOOP: u64 = 4;
/// How far LLVM looks for the object under a pointer.
const UNDERLYING_OBJECT_DEPTH: usize = 10;

/// A lifetime marker or the like, which says something about an address and does nothing with it.
pub fn is_marker(instruction: Value<'_>) -> bool {
    let is_one = |name: &str| {
        ["lifetime.", "invariant.", "assume", "dbg."].iter().any(|prefix| name.starts_with(prefix))
    };
    instruction.intrinsic().is_some_and(is_one)
}

/// An instruction that takes the alloca's address, or one computed from it by offsets.
struct Access<'m> {
    user: Value<'m>,
    pointer: Value<'m>,
    /// Of `pointer`; `None` if it cannot be computed.
    offset: Option<Offset<'m>>,
    /// How many `getelementptr`s lead to `pointer`.
    steps: usize,
    is_behind_cast: bool,
}

pub fn usage<'m>(layout: &Layout<'m>, flow: &Flow<'m>, alloca: Value<'m>, rank: Option<usize>) -> ObjectUse {
    let Some(ty) = alloca.content_type() else { return ObjectUse::default() };
    let accesses = accesses(layout, alloca);
    let rank = rank.filter(|_| layout.size(ty) <= LARGEST_PROMOTED);
    let is_candidate = rank.is_some();
    let as_vector = is_candidate.then(|| vector_form(layout, ty, &accesses)).flatten();
    let in_lds = is_candidate.then(|| lds_needs(alloca)).flatten();
    let weigh =
        |access: &Access<'m>| 1 + WEIGHT_PER_LOOP * u64::from(flow.loop_depth(flow.block_of(access.user)));
    let counted = accesses.iter().filter(|access| !access.user.is(Opcode::LLVMGetElementPtr));
    let weight = if is_candidate { counted.map(weigh).sum() } else { 0 };

    let mut far_offsets = [None; 2];
    for access in accesses.iter().filter(|access| accessed_type(access).is_some()) {
        let offset = access.offset.as_ref().filter(|offset| offset.variables.is_empty());
        let offset = offset.and_then(|offset| u64::try_from(offset.constant).ok());
        far_offsets = [far_offsets[0].max(offset), far_offsets[1].max(far_offsets[0].min(offset))];
    }
    let users = || accesses.iter().map(|access| access.user);
    ObjectUse {
        rank,
        as_vector,
        in_lds,
        weight,
        is_pinned: users().any(pins),
        is_accessed: users().any(|user| !is_marker(user) && !user.is(Opcode::LLVMGetElementPtr)),
        has_markers: users().any(is_marker),
        is_temporary: false,
        preferred_align: layout.preferred_align(ty),
        far_offsets,
    }
}

fn accesses<'m>(layout: &Layout<'m>, alloca: Value<'m>) -> Vec<Access<'m>> {
    let mut found = Vec::new();
    let mut pending = vec![(alloca, Some(Offset::default()), 0, false)];
    while let Some((pointer, offset, steps, is_behind_cast)) = pending.pop() {
        for user in pointer.users() {
            match user.opcode() {
                // Typed pointers leave casts that change nothing.
                Some(Opcode::LLVMBitCast) if user.ty() == pointer.ty() => {
                    pending.push((user, offset.clone(), steps, true));
                    continue;
                }
                Some(Opcode::LLVMGetElementPtr) => {
                    // Sums of many variables are never promoted, and would make a long chain quadratic.
                    let sum = offset.clone().and_then(|offset| offset.plus(layout, user));
                    pending.push((
                        user,
                        sum.filter(|sum| sum.variables.len() <= 2),
                        steps + 1,
                        is_behind_cast,
                    ));
                }
                _ => {}
            }
            found.push(Access { user, pointer, offset: offset.clone(), steps, is_behind_cast });
        }
    }
    found
}

/// What is loaded or stored through the pointer, if that is what its user does.
fn accessed_type<'m>(access: &Access<'m>) -> Option<Type<'m>> {
    match access.user.opcode()? {
        Opcode::LLVMLoad => Some(access.user.ty()),
        Opcode::LLVMStore => access.user.operand(0).filter(|&stored| stored != access.pointer).map(Value::ty),
        _ => None,
    }
}

fn pins(user: Value<'_>) -> bool {
    match user.opcode() {
        Some(Opcode::LLVMAddrSpaceCast) => {
            user.users().any(|next| !next.is(Opcode::LLVMAddrSpaceCast) && pins(next))
        }
        Some(Opcode::LLVMCall) => user.intrinsic().is_none() && !calls::is_pure(user),
        _ => user.is_volatile(),
    }
}

fn vector_form<'m>(layout: &Layout<'m>, ty: Type<'m>, accesses: &[Access<'m>]) -> Option<VectorForm> {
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
    Some(VectorForm { elements, needs: vector.needs })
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
                self.needs_if(true, if access.steps == 0 && fills { Skill::Memset } else { Skill::AnyCopy });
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

fn underlying_object<'m>(pointer: Value<'m>) -> Value<'m> {
    let inner = |value: &Value<'m>| match value.opcode()? {
        Opcode::LLVMGetElementPtr | Opcode::LLVMBitCast | Opcode::LLVMAddrSpaceCast => value.operand(0),
        _ => None,
    };
    successors(Some(pointer), inner).take(UNDERLYING_OBJECT_DEPTH + 1).last().unwrap_or(pointer)
}

/// Whether a call promises, for each argument that is `pointer`, not to keep it.
fn is_only_borrowed<'m>(pointer: Value<'m>, call: Value<'m>) -> bool {
    let mut positions = call.arguments().enumerate().filter(|&(_, argument)| argument == pointer);
    positions
        .all(|(position, _)| calls::number(call, AttributeSlot::Parameter(position), "captures") == Some(0))
}

/// The skills that moving the alloca to LDS takes; `None` if its address is observed.
fn lds_needs<'m>(alloca: Value<'m>) -> Option<Vec<Skill>> {
    const MOVABLE: [&str; 8] =
        ["memcpy", "memmove", "memset", "lifetime", "invariant", "launder", "strip.invariant", "objectsize"];
    let mut needs = Vec::new();
    let (mut pending, mut seen) = (vec![(alloca, false)], FxHashSet::default());
    while let Some((pointer, is_flat)) = pending.pop() {
        for user in pointer.users() {
            let is_own = |other: Value<'m>| {
                other == pointer || other.is_null_pointer() || underlying_object(other) == alloca
            };
            let is_allowed = match user.opcode()? {
                _ if user.is_volatile() => false,
                Opcode::LLVMCall if is_flat => is_only_borrowed(pointer, user),
                Opcode::LLVMCall => {
                    user.intrinsic().is_some_and(|name| MOVABLE.iter().any(|prefix| name.starts_with(prefix)))
                }
                Opcode::LLVMStore => user.operand(0) != Some(pointer),
                Opcode::LLVMLoad | Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg => true,
                Opcode::LLVMGetElementPtr | Opcode::LLVMBitCast | Opcode::LLVMAddrSpaceCast => true,
                // Behind a cast to a flat pointer, all that matters is that the address is not kept.
                Opcode::LLVMSelect | Opcode::LLVMPHI if is_flat => true,
                Opcode::LLVMICmp => !is_flat && user.operands().all(is_own),
                Opcode::LLVMSelect => user.operands().skip(1).all(is_own),
                Opcode::LLVMPHI => user.operand_count() <= 2 && user.operands().all(is_own),
                _ => false,
            };
            is_allowed.then_some(())?;
            (is_flat || !user.is(Opcode::LLVMGetElementPtr) || user.is_in_bounds()).then_some(())?;
            if matches!(user.opcode()?, Opcode::LLVMBitCast | Opcode::LLVMAddrSpaceCast) {
                needs = vec![Skill::CastsInLds];
            }
            let derives =
                user.ty().address_space().is_some() && !user.is(Opcode::LLVMLoad) && !user.is_call();
            if derives && seen.insert(user) {
                pending.push((user, is_flat || user.is(Opcode::LLVMAddrSpaceCast)));
            }
        }
    }
    Some(needs)
}

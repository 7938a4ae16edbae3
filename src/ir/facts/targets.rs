//! What an indirect call can reach, where constants or vtables tell.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::offsets;
use crate::ir::llvm::ir::{Layout, Module, Opcode, Shape, Type, Value};
use crate::names;
use crate::program::{FunctionId, Linkage, Targets};
use crate::support::number::greatest_divisor;

const POINTER_BYTES: i64 = 8;
/// A pointer that merges more values than this is left unresolved.
const MOST_SOURCES: usize = 4096;

type Ids<'m> = FxHashMap<Value<'m>, FunctionId>;
type Functions = Option<Arc<[FunctionId]>>;
/// Answers by where the pointer comes from and by the call's type.
type Answers<'m, Key, Answer> = RefCell<FxHashMap<(Key, Option<Type<'m>>), Answer>>;

/// The byte offsets in a table that a load can have: `first`, give or take any multiple of `stride`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Entries {
    first: i64,
    stride: i64,
}

impl Entries {
    const ANY: Self = Self { first: 0, stride: 1 };

    /// Those that `address` can have in whichever table it points into.
    fn at<'m>(layout: &Layout<'m>, address: Value<'m>) -> Self {
        let mut offset = offsets::Offset::default();
        let mut pointer = address.without_casts();
        for _ in 0..MOST_SOURCES {
            let is_table = |source: &Value<'m>| source.is_global();
            if sources(pointer, false).is_some_and(|sources| sources.iter().all(is_table)) {
                let stride =
                    offset.variables.iter().fold(0, |stride, &(_, scale)| greatest_divisor(stride, scale));
                return Self { first: offset.constant, stride };
            }
            let Some(base) = pointer.pointer_of(Opcode::GetElementPtr) else { break };
            let Some(further) = offset.plus(layout, pointer) else { break };
            (offset, pointer) = (further, base.without_casts());
        }
        Self::ANY
    }

    fn include(self, position: i64) -> bool {
        let distance = position.wrapping_sub(self.first);
        distance.checked_rem(self.stride).unwrap_or(distance) == 0
    }
}

pub struct TargetFinder<'m> {
    vtables: Vec<Value<'m>>,
    has_external_vtable: bool,
    /// The other variables, which may be tables of operations that are used in the same way.
    variables: Vec<Value<'m>>,
    /// The functions at each byte offset from a vtable's address points.
    slots: OnceCell<FxHashMap<i64, Vec<Value<'m>>>>,
    tables: Answers<'m, (Value<'m>, Entries), Targets>,
    virtual_calls: Answers<'m, i64, Functions>,
}

impl<'m> TargetFinder<'m> {
    pub fn new(module: Module<'m>) -> Self {
        let is_vtable = |variable: &Value<'_>| names::is_vtable(&variable.name());
        let (vtables, variables): (Vec<_>, _) = module.variables().partition(is_vtable);
        Self {
            has_external_vtable: vtables.iter().any(|vtable| vtable.initializer().is_none()),
            vtables,
            variables,
            slots: OnceCell::new(),
            tables: RefCell::default(),
            virtual_calls: RefCell::default(),
        }
    }

    /// What `pointer` can be for certain; failing that, what it can be if the call is virtual.
    pub fn of(&self, layout: &Layout<'m>, ids: &Ids<'m>, call: Value<'m>, pointer: Value<'m>) -> Targets {
        let ty = call.content_type();
        match self.known(layout, ids, pointer, ty) {
            Targets::Unknown => {
                self.in_vtables(layout, ids, pointer, ty).map_or(Targets::Unknown, Targets::Virtual)
            }
            known => known,
        }
    }

    fn known(&self, layout: &Layout<'m>, ids: &Ids<'m>, pointer: Value<'m>, ty: Option<Type<'m>>) -> Targets {
        let mut parts = Vec::new();
        for source in sources(pointer, false).unwrap_or_default() {
            if let Some(&id) = ids.get(&source) {
                parts.push(Targets::All(Arc::new([id])));
            } else if let Some(address) = source.pointer_of(Opcode::Load) {
                let entries = Entries::at(layout, address);
                let mut answers = self.tables.borrow_mut();
                for table in sources(address, true).unwrap_or_else(|| vec![address]) {
                    let answer = answers.entry(((table, entries), ty));
                    parts.push(answer.or_insert_with(|| in_table(layout, ids, table, entries, ty)).clone());
                }
            } else if !source.is_null_pointer() && !source.is_undefined() {
                parts.push(Targets::Unknown);
            }
        }
        if let [only] = &parts[..] {
            return only.clone();
        }
        let listed = parts.iter().flat_map(|part| match part {
            Targets::All(functions) | Targets::Some(functions) => &functions[..],
            Targets::Virtual(_) | Targets::Unknown => &[],
        });
        targets(listed.copied(), parts.iter().all(|part| matches!(part, Targets::All(_))))
    }

    /// A virtual call loads the vtable's address from an object, then a slot at a constant offset.
    fn in_vtables(
        &self,
        layout: &Layout<'m>,
        ids: &Ids<'m>,
        pointer: Value<'m>,
        ty: Option<Type<'m>>,
    ) -> Functions {
        let slot = pointer.pointer_of(Opcode::Load)?;
        let (table, offset) = offsets::base_and_constant(layout, slot)?;
        // An object that is made here with a vtable from elsewhere has functions that are not listed here.
        if !table.is(Opcode::Load) || self.has_external_vtable {
            return None;
        }
        let find = || {
            let functions = self.slots.get_or_init(|| self.find_slots(layout)).get(&offset)?;
            let matching = functions.iter().filter(|function| function.content_type() == ty);
            distinct(matching.filter_map(|function| ids.get(function).copied()))
        };
        self.virtual_calls.borrow_mut().entry((offset, ty)).or_insert_with(find).clone()
    }

    fn find_slots(&self, layout: &Layout<'m>) -> FxHashMap<i64, Vec<Value<'m>>> {
        let mut slots: FxHashMap<i64, Vec<Value<'m>>> = FxHashMap::default();
        for &vtable in &self.vtables {
            let arrays = vtable.initializer().into_iter().flat_map(Value::operands);
            let entries: Vec<Value<'m>> = arrays.flat_map(Value::operands).map(through_aliases).collect();
            // Constructors store the address points, as constant offsets into the table.
            let users = vtable.users().flat_map(|user| user.users().chain([user]));
            let points = users.filter_map(|user| offsets::base_and_constant(layout, user));
            let starts: FxHashSet<i64> =
                points.filter(|&(base, start)| base == vtable && start > 0).map(|(_, start)| start).collect();
            for start in starts {
                let following = entries.iter().skip((start / POINTER_BYTES) as usize).zip(0..);
                for (&entry, slot) in following.filter(|(entry, _)| entry.is_function()) {
                    slots.entry(slot * POINTER_BYTES).or_default().push(entry);
                }
            }
        }
        let is_only_read = |user: Value<'m>| user.is(Opcode::Load) || user.is(Opcode::GetElementPtr);
        for variable in self.variables.iter().filter(|variable| !variable.users().all(is_only_read)) {
            let entries = variable.initializer().into_iter().flat_map(|table| leaves(layout, table));
            for (entry, position) in entries.filter(|(entry, _)| entry.is_function()) {
                slots.entry(position).or_default().push(entry);
            }
        }
        slots
    }
}

/// The values that merge into `value`, through casts, selects, phis and, if asked, offsets.
pub fn sources(value: Value<'_>, through_offsets: bool) -> Option<Vec<Value<'_>>> {
    let mut pending = vec![value];
    let mut seen = FxHashSet::default();
    let mut found = Vec::new();
    while let Some(value) = pending.pop().map(through_aliases) {
        match value.opcode() {
            _ if !seen.insert(value) => {}
            _ if seen.len() > MOST_SOURCES => return None,
            Some(Opcode::Select) => pending.extend(value.operands().skip(1)),
            Some(Opcode::Phi | Opcode::Freeze) => pending.extend(value.operands()),
            Some(Opcode::GetElementPtr) if through_offsets => pending.extend(value.operand(0)),
            _ => found.push(value),
        }
    }
    Some(found)
}

/// The functions at these entries of a table that nothing can change.
fn in_table<'m>(
    layout: &Layout<'m>,
    ids: &Ids<'m>,
    table: Value<'m>,
    entries: Entries,
    ty: Option<Type<'m>>,
) -> Targets {
    if !table.is_constant_variable() || table.linkage() == Linkage::Replaceable {
        return Targets::Unknown;
    }
    let Some(contents) = table.initializer() else { return Targets::Unknown };
    let mut functions = Vec::new();
    let mut is_complete = true;
    for (value, _) in leaves(layout, contents).into_iter().filter(|&(_, position)| entries.include(position))
    {
        if ids.contains_key(&value) {
            functions.push(value);
        } else {
            is_complete &= cannot_be_called(value, entries);
        }
    }
    // Where the offset tells nothing, only the call's type could tell the fields apart, and that is a guess.
    if entries == Entries::ANY && functions.iter().any(|function| function.content_type() != ty) {
        return Targets::Unknown;
    }
    targets(functions.iter().map(|function| ids[function]), is_complete)
}

/// Only what is known to be no function is passed over. Any other kind of entry may be one.
fn cannot_be_called(entry: Value<'_>, entries: Entries) -> bool {
    let is_number = entry.ty().address_space().is_none() && !entry.is_constant_expression();
    let is_other_field = entries == Entries::ANY && (is_number || entry.initializer().is_some());
    entry.is_null_pointer() || entry.is_undefined() || entry.unsigned() == Some(0) || is_other_field
}

fn targets(functions: impl Iterator<Item = FunctionId>, is_complete: bool) -> Targets {
    distinct(functions).map_or(Targets::Unknown, if is_complete { Targets::All } else { Targets::Some })
}

/// The pointers and scalars in a constant, each with its byte offset.
fn leaves<'m>(layout: &Layout<'m>, constant: Value<'m>) -> Vec<(Value<'m>, i64)> {
    let mut pending = vec![(constant, 0_u64)];
    let mut leaves = Vec::new();
    while let Some((value, position)) = pending.pop() {
        let value = through_aliases(value);
        if !matches!(value.ty().shape(), Shape::Array { .. } | Shape::Vector { .. } | Shape::Struct) {
            leaves.push((value, position as i64));
            continue;
        }
        for (part, index) in value.operands().zip(0_u32..) {
            let field = layout.field(value.ty(), index);
            let within =
                field.map_or_else(|| layout.size_of_many(part.ty(), index.into()), |(_, offset)| offset);
            pending.push((part, position.saturating_add(within)));
        }
    }
    leaves
}

fn through_aliases(value: Value<'_>) -> Value<'_> {
    let value = value.without_casts();
    if !value.is_alias() || value.linkage() == Linkage::Replaceable {
        return value;
    }
    value.operand(0).map_or(value, Value::without_casts)
}

fn distinct(ids: impl Iterator<Item = FunctionId>) -> Functions {
    let mut ids: Vec<FunctionId> = ids.collect();
    ids.sort_unstable();
    ids.dedup();
    (!ids.is_empty()).then(|| ids.into())
}

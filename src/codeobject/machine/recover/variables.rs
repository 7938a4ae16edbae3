//! The variables in a function's frame, from DWARF.

use std::ops::Range;

use addr2line::gimli::{
    self, AttributeValue, DebuggingInformationEntry, Expression, Operation, UnitOffset, UnitRef,
};
use memchr::memmem;

use super::lines::{Bytes, Lines, source_file};
use crate::codeobject::instruction::Address;
use crate::program::{Location, StackObject};
use crate::target::address_space::PRIVATE;

/// How AMD's fork ends the address of a variable in scratch: `DW_OP_lit5`, `DW_OP_LLVM_form_aspace_address`.
const IN_PRIVATE_SPACE: [u8; 3] = [0x35, 0xe9, 0x02];
/// How many references are followed from one entry. Damaged ones can form a ring.
const LONGEST_CHAIN: usize = 32;

type Unit<'a, 'b> = UnitRef<'a, Bytes<'b>>;
type Entry<'b> = DebuggingInformationEntry<Bytes<'b>>;

/// Each with the bytes of the frame that it takes. Of those that share a slot, the largest is given.
pub fn in_frame(lines: &Lines<'_>, entry: Address) -> Vec<(Range<i64>, StackObject)> {
    let mut found = lines
        .subprogram(entry)
        .and_then(|(unit, function)| within_function(unit, function).ok())
        .unwrap_or_default();
    found.sort_by_key(|(place, _)| (place.start, std::cmp::Reverse(place.end)));
    found.dedup_by(|(later, _), (kept, _)| later.start < kept.end);
    found
}

fn within_function(
    unit: Unit<'_, '_>,
    function: UnitOffset,
) -> gimli::Result<Vec<(Range<i64>, StackObject)>> {
    let mut found = Vec::new();
    let mut entries = unit.entries_raw(Some(function))?;
    loop {
        let offset = entries.next_offset();
        if let Some(abbreviation) = entries.read_abbreviation()? {
            entries.skip_attributes(abbreviation.attributes())?;
            if matches!(abbreviation.tag(), gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter) {
                found.extend(variable(unit, &unit.entry(offset)?));
            }
        }
        if entries.next_depth() <= 0 || entries.is_empty() {
            return Ok(found);
        }
    }
}

fn variable<'b>(unit: Unit<'_, 'b>, entry: &Entry<'b>) -> Option<(Range<i64>, StackObject)> {
    let location = entry.attr_value(gimli::DW_AT_location)?;
    let (offset, piece) = match location.exprloc_value() {
        Some(expression) => frame_offset(unit, expression)?,
        None => {
            let mut list = unit.attr_locations(location).ok()??;
            std::iter::from_fn(|| list.next().ok()?).find_map(|place| frame_offset(unit, place.data))?
        }
    };
    let declared = Type::of(unit, inherited(unit, entry, gimli::DW_AT_type));
    let bytes = piece.or(declared.bytes)?;
    let object = StackObject {
        name: text(unit, inherited(unit, entry, gimli::DW_AT_name)).unwrap_or_default(),
        location: declaration(unit, entry),
        bytes: Some(bytes),
        align: 1,
        address_space: PRIVATE,
        type_name: declared.name,
        ..StackObject::default()
    };
    Some((offset..offset.checked_add(bytes.try_into().ok()?)?, object))
}

/// Also its size, if only a piece of the variable is there.
fn frame_offset(unit: Unit<'_, '_>, expression: Expression<Bytes<'_>>) -> Option<(i64, Option<u64>)> {
    let mut operations = expression.operations(unit.encoding());
    let operations: Vec<_> = std::iter::from_fn(|| operations.next().ok()?).collect();
    let from_frame =
        operations.iter().position(|operation| matches!(operation, Operation::FrameOffset { .. }));
    if let Some([Operation::FrameOffset { offset }, rest @ ..]) = from_frame.map(|start| &operations[start..])
    {
        let end = rest.iter().position(|operation| matches!(operation, Operation::Piece { .. }));
        let piece = match end.map(|end| &rest[end]) {
            Some(Operation::Piece { size_in_bits, .. }) => Some(size_in_bits / 8),
            _ => None,
        };
        // The slot may only hold the variable's address, or be what the variable points to.
        let is_elsewhere = |operation: &Operation<_>| {
            matches!(operation, Operation::StackValue | Operation::Deref { space: false, .. })
        };
        return (!rest[..end.unwrap_or(rest.len())].iter().any(is_elsewhere)).then_some((*offset, piece));
    }
    // The fork computes a lane's address from the frame's register, and adds the offset last.
    memmem::find(expression.0.slice(), &IN_PRIVATE_SPACE)?;
    let added = operations.windows(2).rev().find_map(|pair| match pair {
        [Operation::UnsignedConstant { value }, Operation::Plus] | [_, Operation::PlusConstant { value }] => {
            Some(*value)
        }
        _ => None,
    });
    let is_from_frame = match operations.first()? {
        Operation::UnsignedConstant { value } => *value == 0,
        Operation::Register { register } | Operation::RegisterOffset { register, .. } => {
            FRAME_REGISTERS.contains(&register.0)
        }
        _ => false,
    };
    is_from_frame.then_some((added.unwrap_or(0).try_into().ok()?, None))
}

/// ABI: the numbers that DWARF has for s32 and s33.
const FRAME_REGISTERS: [u16; 2] = [64, 65];

/// An attribute of the entry, or of the one that it is an inlined copy of.
fn inherited<'b>(
    unit: Unit<'_, 'b>,
    entry: &Entry<'b>,
    name: gimli::DwAt,
) -> Option<AttributeValue<Bytes<'b>>> {
    let origin =
        || unit.entry(reference(entry.attr_value(gimli::DW_AT_abstract_origin))?).ok()?.attr_value(name);
    entry.attr_value(name).or_else(origin)
}

fn reference(value: Option<AttributeValue<Bytes<'_>>>) -> Option<UnitOffset> {
    if let AttributeValue::UnitRef(offset) = value? { Some(offset) } else { None }
}

fn text<'b>(unit: Unit<'_, 'b>, value: Option<AttributeValue<Bytes<'b>>>) -> Option<String> {
    Some(unit.attr_string(value?).ok()?.to_string_lossy().into_owned())
}

fn declaration<'b>(unit: Unit<'_, 'b>, entry: &Entry<'b>) -> Option<Location> {
    let AttributeValue::FileIndex(index) = inherited(unit, entry, gimli::DW_AT_decl_file)? else {
        return None;
    };
    let file = source_file(unit, unit.line_program.as_ref()?.header().file(index)?)?;
    let line = inherited(unit, entry, gimli::DW_AT_decl_line)?.udata_value()?.try_into().ok()?;
    Some(Location { line, ..file })
}

struct Type {
    name: Option<String>,
    bytes: Option<u64>,
}

impl Type {
    /// Goes down through arrays, qualifiers and typedefs to the first entry that has a size.
    fn of<'b>(unit: Unit<'_, 'b>, start: Option<AttributeValue<Bytes<'b>>>) -> Self {
        let entry = |value| unit.entry(reference(value)?).ok();
        let chain = std::iter::successors(entry(start), |outer| entry(outer.attr_value(gimli::DW_AT_type)));
        let mut name = None;
        let mut lengths = Vec::new();
        let mut element_bytes = None;
        let mut dimensions = String::new();
        for entry in chain.take(LONGEST_CHAIN) {
            let is_pointer = matches!(entry.tag(), gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type);
            name = name.or_else(|| text(unit, entry.attr_value(gimli::DW_AT_name)));
            if is_pointer {
                name.get_or_insert_with(|| "pointer".into());
            }
            if entry.tag() == gimli::DW_TAG_array_type {
                let own = lengths_of(unit, entry.offset()).unwrap_or_default();
                if name.is_none() {
                    dimensions.extend(own.iter().map(|length| format!("[{length}]")));
                }
                lengths.extend(own);
                continue;
            }
            let stated = entry.attr_value(gimli::DW_AT_byte_size).and_then(|size| size.udata_value());
            element_bytes = stated.or(is_pointer.then_some(unit.encoding().address_size.into()));
            if element_bytes.is_some() {
                break;
            }
        }
        let bytes = element_bytes.and_then(|bytes| lengths.into_iter().try_fold(bytes, u64::checked_mul));
        Self { name: name.map(|name| name + &dimensions), bytes }
    }
}

fn lengths_of(unit: Unit<'_, '_>, array: UnitOffset) -> Option<Vec<u64>> {
    let mut tree = unit.entries_tree(Some(array)).ok()?;
    let mut children = tree.root().ok()?.children();
    let mut lengths = Vec::new();
    while let Some(child) = children.next().ok()? {
        let number = |name| child.entry().attr_value(name)?.udata_value();
        lengths.push(number(gimli::DW_AT_count).or_else(|| number(gimli::DW_AT_upper_bound))?);
    }
    Some(lengths)
}

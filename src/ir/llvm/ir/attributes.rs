//! Attributes of functions and calls.

use std::borrow::Cow;
use std::ptr;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMAttributeRef;
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMAttributeIndex};

use super::{Type, Value, bytes};

#[derive(Clone, Copy)]
pub enum AttributeSlot {
    Function,
    Result,
    Parameter(usize),
}

impl AttributeSlot {
    fn index(self) -> LLVMAttributeIndex {
        match self {
            Self::Function => LLVMAttributeFunctionIndex,
            Self::Result => 0,
            Self::Parameter(position) => position as u32 + 1,
        }
    }
}

/// Stands for all of a function's attributes. LLVM interns attributes, so equal sets compare equal.
#[derive(PartialEq, Eq, Hash)]
pub struct AttributeSet(Vec<LLVMAttributeRef>);

fn kind(name: &str) -> u32 {
    // SAFETY: the pointer and the length are one string's.
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

/// Whether this LLVM has a built-in attribute of that name.
pub fn is_attribute(name: &str) -> bool {
    kind(name) != 0
}

impl<'m> Value<'m> {
    fn built_in(self, slot: AttributeSlot, name: &str) -> Option<LLVMAttributeRef> {
        // SAFETY: each call is made on the kind that it takes.
        let attribute = unsafe {
            if self.is_function() {
                LLVMGetEnumAttributeAtIndex(self.raw(), slot.index(), kind(name))
            } else if self.is_call() {
                LLVMGetCallSiteEnumAttribute(self.raw(), slot.index(), kind(name))
            } else {
                ptr::null_mut()
            }
        };
        (!attribute.is_null()).then_some(attribute)
    }

    /// Whether a function, or a call itself, has the built-in attribute `name`.
    pub fn has(self, name: &str) -> bool {
        self.has_at(AttributeSlot::Function, name)
    }

    pub fn has_at(self, slot: AttributeSlot, name: &str) -> bool {
        self.built_in(slot, name).is_some()
    }

    /// The number that an attribute such as `align` holds.
    pub fn attribute_number(self, slot: AttributeSlot, name: &str) -> Option<u64> {
        // SAFETY: the attribute's kind is checked before its value is read.
        self.built_in(slot, name).and_then(|found| unsafe {
            (LLVMIsEnumAttribute(found) != 0).then(|| LLVMGetEnumAttributeValue(found))
        })
    }

    /// Whether a function has the attribute, or a call or its callee does.
    pub fn has_here_or_on_callee(self, slot: AttributeSlot, name: &str) -> bool {
        self.has_at(slot, name) || self.called_function().is_some_and(|callee| callee.has_at(slot, name))
    }

    /// The number in an attribute of a call, or else of its callee.
    pub fn number_here_or_on_callee(self, slot: AttributeSlot, name: &str) -> Option<u64> {
        self.attribute_number(slot, name).or_else(|| self.called_function()?.attribute_number(slot, name))
    }

    /// Whether a call returns and writes nothing, so that it goes if its result is not needed.
    pub fn is_pure_call(self) -> bool {
        /// `memory` has two bits for each kind of location, and the upper one says that it is written.
        const WRITES: u64 = 0xAAAA_AAAA;
        let effects = self.number_here_or_on_callee(AttributeSlot::Function, "memory");
        effects.is_some_and(|effects| effects & WRITES == 0)
            && self.has_here_or_on_callee(AttributeSlot::Function, "willreturn")
    }

    /// The type that an attribute such as `byval` holds.
    pub fn attribute_type(self, slot: AttributeSlot, name: &str) -> Option<Type<'m>> {
        // SAFETY: the attribute's kind is checked before its value is read.
        self.built_in(slot, name).and_then(|found| unsafe {
            (LLVMIsTypeAttribute(found) != 0).then(|| Type::new(LLVMGetTypeAttributeValue(found)))
        })
    }

    pub fn attribute_set(self) -> AttributeSet {
        AttributeSet(self.attribute_handles())
    }

    fn attribute_handles(self) -> Vec<LLVMAttributeRef> {
        if !self.is_function() {
            return Vec::new();
        }
        // SAFETY: it is a function, and the buffer has the length that LLVM asks for.
        unsafe {
            let count = LLVMGetAttributeCountAtIndex(self.raw(), LLVMAttributeFunctionIndex);
            let mut handles = vec![ptr::null_mut(); count as usize];
            LLVMGetAttributesAtIndex(self.raw(), LLVMAttributeFunctionIndex, handles.as_mut_ptr());
            handles
        }
    }

    /// A function's quoted attributes, with their values.
    pub fn string_attributes(self) -> impl Iterator<Item = (Cow<'m, str>, Cow<'m, str>)> {
        // SAFETY: only string attributes are read as strings, and the context keeps their text.
        self.attribute_handles().into_iter().filter_map(|handle| unsafe {
            (LLVMIsStringAttribute(handle) != 0).then(|| {
                let mut key = 0;
                let mut value = 0;
                (
                    String::from_utf8_lossy(bytes(
                        LLVMGetStringAttributeKind(handle, &mut key),
                        key as usize,
                    )),
                    String::from_utf8_lossy(bytes(
                        LLVMGetStringAttributeValue(handle, &mut value),
                        value as usize,
                    )),
                )
            })
        })
    }

    pub fn string_attribute(self, name: &str) -> Option<Cow<'m, str>> {
        self.string_attributes().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// Gives a function a built-in attribute that holds no value, or takes it away.
    pub fn set(self, name: &str, present: bool) {
        if !self.is_function() {
            return;
        }
        // SAFETY: it is a function, and the attribute is made in its context.
        unsafe {
            if present {
                let attribute = LLVMCreateEnumAttribute(LLVMGetValueContext(self.raw()), kind(name), 0);
                LLVMAddAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, attribute);
            } else {
                LLVMRemoveEnumAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, kind(name));
            }
        }
    }

    /// Marks an instruction with a number that survives passes, as a handle to it may not.
    pub fn set_tag(self, tag: usize) {
        if !self.is_instruction() {
            return;
        }
        // SAFETY: it is an instruction, and the node is made in its context.
        unsafe {
            let context = LLVMGetValueContext(self.raw());
            let mut number =
                LLVMValueAsMetadata(LLVMConstInt(LLVMInt64TypeInContext(context), tag as u64, 0));
            let node = LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, &mut number, 1));
            LLVMSetMetadata(self.raw(), self.metadata_kind(TAG), node);
        }
    }

    pub fn tag(self) -> Option<usize> {
        Some(self.metadata(TAG)?.operand(0)?.unsigned()? as usize)
    }

    /// The node attached to an instruction or a global under `name`.
    pub fn metadata(self, name: &str) -> Option<Self> {
        let kind = self.metadata_kind(name);
        if self.is_instruction() {
            // SAFETY: it is an instruction.
            return unsafe { Self::new(LLVMGetMetadata(self.raw(), kind)) };
        }
        if !self.is_variable() && !self.is_function() {
            return None;
        }
        // SAFETY: it is a global object; entries are read in range, and freed once.
        unsafe {
            let mut count = 0;
            let entries = LLVMGlobalCopyAllMetadata(self.raw(), &mut count);
            let position =
                (0..count as u32).find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == kind);
            let node = position.map(|index| LLVMValueMetadataEntriesGetMetadata(entries, index));
            LLVMDisposeValueMetadataEntries(entries);
            Self::new(LLVMMetadataAsValue(LLVMGetValueContext(self.raw()), node?))
        }
    }

    fn metadata_kind(self, name: &str) -> u32 {
        // SAFETY: the pointer and the length are one string's.
        unsafe {
            LLVMGetMDKindIDInContext(LLVMGetValueContext(self.raw()), name.as_ptr().cast(), name.len() as u32)
        }
    }
}

const TAG: &str = "scratchlint.object";

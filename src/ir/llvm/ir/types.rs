//! Types and their sizes.

use std::cell::RefCell;
use std::marker::PhantomData;

use inkwell::llvm_sys::LLVMTypeKind;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMTypeRef;
use inkwell::llvm_sys::target::*;
use inkwell::targets::TargetData;
use rustc_hash::FxHashMap;

use crate::ir::llvm::instance;
use crate::support::problem::Problem;

/// Sizes are capped here, far above any limit of the hardware, so that sums of them cannot wrap.
const HUGE: u64 = 1 << 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type<'m>(LLVMTypeRef, PhantomData<&'m ()>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape<'m> {
    Integer,
    Float,
    Pointer { address_space: u32 },
    Vector { element: Type<'m>, length: u64 },
    Array { element: Type<'m>, length: u64 },
    Struct,
    Other,
}

impl<'m> Type<'m> {
    /// # Safety
    /// `raw` is a type that lives for `'m`.
    pub(super) unsafe fn new(raw: LLVMTypeRef) -> Self {
        Self(raw, PhantomData)
    }

    fn kind(self) -> LLVMTypeKind {
        // SAFETY: takes any type.
        unsafe { LLVMGetTypeKind(self.0) }
    }

    pub fn shape(self) -> Shape<'m> {
        use LLVMTypeKind::*;
        // SAFETY: each arm calls only what its kind allows.
        unsafe {
            match self.kind() {
                LLVMIntegerTypeKind => Shape::Integer,
                LLVMHalfTypeKind | LLVMBFloatTypeKind | LLVMFloatTypeKind | LLVMDoubleTypeKind
                | LLVMFP128TypeKind => Shape::Float,
                LLVMPointerTypeKind => Shape::Pointer { address_space: LLVMGetPointerAddressSpace(self.0) },
                LLVMVectorTypeKind => Shape::Vector {
                    element: Self::new(LLVMGetElementType(self.0)),
                    length: LLVMGetVectorSize(self.0).into(),
                },
                LLVMArrayTypeKind => Shape::Array {
                    element: Self::new(LLVMGetElementType(self.0)),
                    length: LLVMGetArrayLength2(self.0),
                },
                LLVMStructTypeKind => Shape::Struct,
                _ => Shape::Other,
            }
        }
    }

    /// Near to how its source writes it: `Block`, `float[8][4]`.
    pub fn source_name(self) -> String {
        let mut element = self;
        let mut dimensions = String::new();
        while let Shape::Array { element: inner, length } | Shape::Vector { element: inner, length } =
            element.shape()
        {
            dimensions += &format!("[{length}]");
            element = inner;
        }
        let name = match element.shape() {
            Shape::Struct => element.struct_name().unwrap_or_else(|| "struct".into()),
            Shape::Integer => format!("i{}", element.integer_bits()),
            Shape::Pointer { .. } => "pointer".into(),
            Shape::Float if element.is_double() => "double".into(),
            Shape::Float if element.kind() == LLVMTypeKind::LLVMFloatTypeKind => "float".into(),
            Shape::Float => "half".into(),
            _ => "value".into(),
        };
        name + &dimensions
    }

    /// Clang puts the keyword before the name, and a number after it where names repeat.
    fn struct_name(self) -> Option<String> {
        let raw = given!(self.shape() == Shape::Struct, LLVMGetStructName(self.0))?;
        let name = given!(!raw.is_null(), std::ffi::CStr::from_ptr(raw))?.to_string_lossy();
        Some(name.split('.').nth(1).unwrap_or(&name).to_owned())
    }

    /// A vector's element. Any other type is its own.
    pub fn element(self) -> Self {
        given!(self.kind() == LLVMTypeKind::LLVMVectorTypeKind, Self::new(LLVMGetElementType(self.0)))
            .unwrap_or(self)
    }

    /// The type as LLVM prints it.
    pub fn to_text(self) -> String {
        // SAFETY: this takes any type, and gives a message.
        unsafe { super::take_message(LLVMPrintTypeToString(self.0)) }
    }

    pub fn is_void(self) -> bool {
        self.kind() == LLVMTypeKind::LLVMVoidTypeKind
    }

    pub fn is_double(self) -> bool {
        self.kind() == LLVMTypeKind::LLVMDoubleTypeKind
    }

    pub fn is_target_specific(self) -> bool {
        self.kind() == LLVMTypeKind::LLVMTargetExtTypeKind
    }

    pub fn address_space(self) -> Option<u32> {
        match self.shape() {
            Shape::Pointer { address_space } => Some(address_space),
            _ => None,
        }
    }

    /// 0 for anything but an integer.
    pub fn integer_bits(self) -> u32 {
        given!(self.kind() == LLVMTypeKind::LLVMIntegerTypeKind, LLVMGetIntTypeWidth(self.0)).unwrap_or(0)
    }

    pub fn fields(self) -> impl Iterator<Item = Self> {
        let is_struct = self.shape() == Shape::Struct;
        // SAFETY: the kind is checked.
        let count = if is_struct { unsafe { LLVMCountStructElementTypes(self.0) } } else { 0 };
        // SAFETY: the index is in range.
        (0..count).map(move |index| unsafe { Self::new(LLVMStructGetTypeAtIndex(self.0, index)) })
    }

    /// What a function type returns.
    pub fn result(self) -> Option<Self> {
        // SAFETY: the kind is checked.
        (self.kind() == LLVMTypeKind::LLVMFunctionTypeKind)
            .then(|| unsafe { Self::new(LLVMGetReturnType(self.0)) })
    }

    /// For a variadic function type, how many parameters it names.
    pub fn fixed_parameters_if_variadic(self) -> Option<usize> {
        self.result()?;
        // SAFETY: it is a function type.
        unsafe { (LLVMIsFunctionVarArg(self.0) != 0).then(|| LLVMCountParamTypes(self.0) as usize) }
    }

    fn is_sized(self) -> bool {
        // SAFETY: takes any type.
        unsafe { LLVMTypeIsSized(self.0) != 0 && self.kind() != LLVMTypeKind::LLVMScalableVectorTypeKind }
    }
}

/// The target's data layout, whatever the module claims. An unsized type has size 0.
pub struct Layout<'m> {
    data: TargetData,
    sizes: RefCell<FxHashMap<Type<'m>, u64>>,
}

impl<'m> Layout<'m> {
    pub fn of_target() -> Result<Self, Problem> {
        Ok(Self { data: instance::data_layout()?, sizes: RefCell::default() })
    }

    /// The bytes between elements of an array of `ty`. LLVM's own arithmetic wraps on huge types.
    pub fn size(&self, ty: Type<'m>) -> u64 {
        if let Some(&size) = self.sizes.borrow().get(&ty) {
            return size;
        }
        let size = match ty.shape() {
            Shape::Array { element, length } => self.size(element).saturating_mul(length),
            Shape::Struct if ty.fields().any(|field| self.size(field) == HUGE) => HUGE,
            _ => self.ask(ty, LLVMABISizeOfType),
        }
        .min(HUGE);
        self.sizes.borrow_mut().insert(ty, size);
        size
    }

    pub fn size_of_many(&self, ty: Type<'m>, count: u64) -> u64 {
        self.size(ty).saturating_mul(count).min(HUGE)
    }

    pub fn bits(&self, ty: Type<'m>) -> u64 {
        // Most values are numbers, for which the layout is slow to say what their type does.
        match ty.kind() {
            LLVMTypeKind::LLVMVoidTypeKind => 0,
            LLVMTypeKind::LLVMFloatTypeKind => 32,
            LLVMTypeKind::LLVMDoubleTypeKind => 64,
            LLVMTypeKind::LLVMIntegerTypeKind => ty.integer_bits().into(),
            _ => self.ask(ty, LLVMSizeOfTypeInBits),
        }
    }

    pub fn store_size(&self, ty: Type<'m>) -> u64 {
        self.ask(ty, LLVMStoreSizeOfType)
    }

    pub fn align(&self, ty: Type<'m>) -> u64 {
        u64::from(self.ask(ty, LLVMABIAlignmentOfType)).max(1)
    }

    pub fn preferred_align(&self, ty: Type<'m>) -> u64 {
        u64::from(self.ask(ty, LLVMPreferredAlignmentOfType)).max(1)
    }

    /// The type and the offset of a struct's field.
    pub fn field(&self, ty: Type<'m>, index: u32) -> Option<(Type<'m>, u64)> {
        // SAFETY: each call follows the check that it is a sized struct that has this field.
        unsafe {
            let has_field =
                ty.shape() == Shape::Struct && ty.is_sized() && index < LLVMCountStructElementTypes(ty.0);
            has_field.then(|| {
                (
                    Type::new(LLVMStructGetTypeAtIndex(ty.0, index)),
                    LLVMOffsetOfElement(self.data.as_mut_ptr(), ty.0, index),
                )
            })
        }
    }

    fn ask<T: Default>(
        &self,
        ty: Type<'m>,
        query: unsafe extern "C" fn(LLVMTargetDataRef, LLVMTypeRef) -> T,
    ) -> T {
        // SAFETY: the layout's queries take any sized type.
        if ty.is_sized() { unsafe { query(self.data.as_mut_ptr(), ty.0) } } else { T::default() }
    }
}

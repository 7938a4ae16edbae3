//! Source locations and variable names. The module is verified, so its nodes have their stated kinds.

use std::cell::RefCell;
use std::iter::successors;
use std::ptr::NonNull;

use inkwell::llvm_sys::LLVMDbgRecordKind;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::*;
use inkwell::llvm_sys::prelude::LLVMMetadataRef;
use rustc_hash::FxHashMap;

use super::{Opcode, Value};
use crate::program::Location;

/// A variable or a function as the source declares it.
pub struct Declaration {
    pub name: String,
    pub location: Option<Location>,
}

#[derive(Default)]
pub struct DebugInfo {
    /// Each file, as a location with no line.
    files: RefCell<FxHashMap<LLVMMetadataRef, Location>>,
}

impl DebugInfo {
    /// Where an instruction is, then each place where its function was inlined.
    pub fn of_instruction(&self, instruction: Value<'_>) -> Vec<Location> {
        if !instruction.is_instruction() {
            return Vec::new();
        }
        // SAFETY: it is an instruction, and every node of the chain is a location.
        unsafe {
            let first = NonNull::new(LLVMInstructionGetDebugLoc(instruction.raw()));
            // Distinct nodes can form a ring, which the verifier does not always notice.
            let chain =
                successors(first, |at| NonNull::new(LLVMDILocationGetInlinedAt(at.as_ptr()))).take(256);
            let located = chain.map(NonNull::as_ptr).filter_map(|at| {
                let file = LLVMDIScopeGetFile(LLVMDILocationGetScope(at));
                self.location(instruction, file, LLVMDILocationGetLine(at), LLVMDILocationGetColumn(at))
            });
            located.collect()
        }
    }

    /// The symbol of the outermost function that was inlined to give this instruction, if any was.
    pub fn inlined_function(&self, instruction: Value<'_>) -> Option<String> {
        self.inlined_functions(instruction).pop().map(|function| function.name)
    }

    /// The functions that were inlined to give this instruction, innermost first, by symbol where they have one.
    pub fn inlined_functions(&self, instruction: Value<'_>) -> Vec<Declaration> {
        if !instruction.is_instruction() {
            return Vec::new();
        }
        // SAFETY: it is an instruction, and every node of the chain is a location.
        unsafe {
            let first = NonNull::new(LLVMInstructionGetDebugLoc(instruction.raw()));
            let outer = |at: &NonNull<_>| NonNull::new(LLVMDILocationGetInlinedAt(at.as_ptr()));
            let inlined = successors(first, outer).take(256).filter(|at| outer(at).is_some());
            inlined
                .filter_map(|at| self.function_of(instruction, LLVMDILocationGetScope(at.as_ptr())))
                .collect()
        }
    }

    /// # Safety
    /// `scope` is a local scope in the context of `neighbour`.
    unsafe fn function_of(&self, neighbour: Value<'_>, scope: LLVMMetadataRef) -> Option<Declaration> {
        const SCOPE_OPERAND: u32 = 1;
        const NAME_OPERAND: u32 = 2;
        const SYMBOL_OPERAND: u32 = 3;
        // SAFETY: the caller's promise, and only a subprogram is read as one.
        unsafe {
            let scope = Value::new(LLVMMetadataAsValue(LLVMGetValueContext(neighbour.raw()), scope));
            let is_function = |node: &Value<'_>| {
                matches!(
                    LLVMGetMetadataKind(LLVMValueAsMetadata(node.raw())),
                    LLVMMetadataKind::LLVMDISubprogramMetadataKind
                )
            };
            let function =
                successors(scope, |block| block.operand(SCOPE_OPERAND)).take(256).find(is_function)?;
            let text = |position| function.operand(position)?.metadata_text();
            let name = text(SYMBOL_OPERAND).or_else(|| text(NAME_OPERAND))?.into_owned();
            let subprogram = LLVMValueAsMetadata(function.raw());
            let line = LLVMDISubprogramGetLine(subprogram);
            Some(Declaration {
                name,
                location: self.location(neighbour, LLVMDIScopeGetFile(subprogram), line, 0),
            })
        }
    }

    pub fn of_function(&self, function: Value<'_>) -> Option<Location> {
        // SAFETY: it is a function, and its subprogram is a scope.
        unsafe {
            let subprogram =
                NonNull::new(function.is_function().then(|| LLVMGetSubprogram(function.raw()))?)?.as_ptr();
            self.location(function, LLVMDIScopeGetFile(subprogram), LLVMDISubprogramGetLine(subprogram), 0)
        }
    }

    pub fn of_variable(&self, variable: Value<'_>) -> Option<Location> {
        if !variable.is_variable() {
            return None;
        }
        let expression = variable.metadata("dbg")?;
        // SAFETY: a global variable's `!dbg` is a variable expression.
        unsafe {
            let node = NonNull::new(LLVMDIGlobalVariableExpressionGetVariable(LLVMValueAsMetadata(
                expression.raw(),
            )))?;
            self.declaration(variable, node.as_ptr()).location
        }
    }

    /// The source variable behind each alloca of `function` that has one.
    pub fn locals<'m>(&self, function: Value<'m>) -> FxHashMap<Value<'m>, Declaration> {
        let mut locals = FxHashMap::default();
        let mut tracked_alloca = None;
        if self.of_function(function).is_none() {
            return locals;
        }
        for instruction in function.instructions() {
            // SAFETY: each step is given a record of the instruction, and only variable records are read as such.
            unsafe {
                let first = NonNull::new(LLVMGetFirstDbgRecord(instruction.raw()));
                for record in successors(first, |record| NonNull::new(LLVMGetNextDbgRecord(record.as_ptr())))
                {
                    let record = record.as_ptr();
                    let storage = match LLVMDbgRecordGetKind(record) {
                        LLVMDbgRecordKind::LLVMDbgRecordDeclare => {
                            Value::new(LLVMDbgVariableRecordGetValue(record, 0))
                        }
                        // The C API has no accessor for the address of an assignment record. The first
                        // such record after an alloca is the one that the optimizer made for it.
                        LLVMDbgRecordKind::LLVMDbgRecordAssign => tracked_alloca.take(),
                        _ => None,
                    };
                    if let Some(storage) = storage.map(Value::without_casts) {
                        let variable = LLVMDbgVariableRecordGetVariable(record);
                        locals.entry(storage).or_insert_with(|| self.declaration(function, variable));
                    }
                }
            }
            let is_tracked = instruction.is(Opcode::Alloca) && instruction.metadata("DIAssignID").is_some();
            tracked_alloca = is_tracked.then_some(instruction);
        }
        locals
    }

    /// # Safety
    /// `variable` is a variable node in the context of `neighbour`.
    unsafe fn declaration(&self, neighbour: Value<'_>, variable: LLVMMetadataRef) -> Declaration {
        const NAME_OPERAND: u32 = 1;
        // SAFETY: the caller's promise.
        unsafe {
            let node = Value::new(LLVMMetadataAsValue(LLVMGetValueContext(neighbour.raw()), variable));
            let name = node.and_then(|node| node.operand(NAME_OPERAND)?.metadata_text());
            let location =
                self.location(neighbour, LLVMDIVariableGetFile(variable), LLVMDIVariableGetLine(variable), 0);
            Declaration { name: name.unwrap_or_default().into_owned(), location }
        }
    }

    /// # Safety
    /// `file` is null, or a file node in the context of `neighbour`.
    unsafe fn location(
        &self,
        neighbour: Value<'_>,
        file: LLVMMetadataRef,
        line: u32,
        column: u32,
    ) -> Option<Location> {
        const NAME_OPERAND: u32 = 0;
        const DIRECTORY_OPERAND: u32 = 1;
        const CHECKSUM_OPERAND: u32 = 2;
        if file.is_null() || line == 0 {
            return None;
        }
        let mut files = self.files.borrow_mut();
        let known = files.entry(file).or_insert_with(|| {
            // SAFETY: the caller's promise.
            let node = unsafe { Value::new(LLVMMetadataAsValue(LLVMGetValueContext(neighbour.raw()), file)) };
            let text = |position| Some(node?.operand(position)?.metadata_text()?.into());
            Location {
                file: text(NAME_OPERAND).unwrap_or_default(),
                directory: text(DIRECTORY_OPERAND).unwrap_or_default(),
                checksum: text(CHECKSUM_OPERAND),
                line: 0,
                column: 0,
            }
        });
        Some(Location { line, column, ..known.clone() })
    }
}

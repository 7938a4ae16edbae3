//! The kinds of instruction. LLVM renumbers and splits its own from release to release.

use inkwell::llvm_sys::LLVMOpcode;

macro_rules! opcodes {
    ($($ours:ident = $theirs:ident,)*) => {
        /// Named as in LLVM's `Instruction.def`.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Opcode {
            $($ours,)*
            Other,
        }

        impl Opcode {
            #[inline]
            pub(super) fn of(opcode: LLVMOpcode) -> Self {
                match opcode {
                    $(LLVMOpcode::$theirs => Self::$ours,)*
                    _ => Self::Other,
                }
            }
        }
    };
}

opcodes! {
    Ret = LLVMRet, Br = LLVMBr, Switch = LLVMSwitch, Invoke = LLVMInvoke, Unreachable = LLVMUnreachable,
    CallBr = LLVMCallBr, Add = LLVMAdd, FAdd = LLVMFAdd, Sub = LLVMSub, FSub = LLVMFSub, Mul = LLVMMul,
    FMul = LLVMFMul, UDiv = LLVMUDiv, SDiv = LLVMSDiv, FDiv = LLVMFDiv, URem = LLVMURem, SRem = LLVMSRem,
    FRem = LLVMFRem, Shl = LLVMShl, LShr = LLVMLShr, AShr = LLVMAShr, And = LLVMAnd, Or = LLVMOr,
    Xor = LLVMXor, FNeg = LLVMFNeg, Alloca = LLVMAlloca, Load = LLVMLoad, Store = LLVMStore,
    GetElementPtr = LLVMGetElementPtr, Trunc = LLVMTrunc, ZExt = LLVMZExt, SExt = LLVMSExt,
    FPToUI = LLVMFPToUI, FPToSI = LLVMFPToSI, UIToFP = LLVMUIToFP, SIToFP = LLVMSIToFP,
    FPTrunc = LLVMFPTrunc, FPExt = LLVMFPExt, PtrToInt = LLVMPtrToInt, IntToPtr = LLVMIntToPtr,
    BitCast = LLVMBitCast, AddrSpaceCast = LLVMAddrSpaceCast, ICmp = LLVMICmp, FCmp = LLVMFCmp,
    Phi = LLVMPHI, Call = LLVMCall, Select = LLVMSelect, ExtractElement = LLVMExtractElement,
    InsertElement = LLVMInsertElement, ShuffleVector = LLVMShuffleVector, ExtractValue = LLVMExtractValue,
    InsertValue = LLVMInsertValue, Freeze = LLVMFreeze, Fence = LLVMFence,
    AtomicCmpXchg = LLVMAtomicCmpXchg, AtomicRMW = LLVMAtomicRMW,
}

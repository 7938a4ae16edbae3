//! The kernels that the back end makes to run a module's global constructors and destructors.
//!
//! Upstream: `AMDGPUCtorDtorLowering`.

use crate::ir::facts::Reader;
use crate::ir::llvm::ir::Value;
use crate::model::inputs::{CallSite, FunctionScan};
use crate::program::{Call, Callee, Function, FunctionId, Program, Targets};
use crate::target::{Constructors, Release};

/// Upstream: each list, and the kernel that runs it.
const LISTS: [(&str, &str); 2] =
    [("llvm.global_ctors", "amdgcn.device.init"), ("llvm.global_dtors", "amdgcn.device.fini")];

pub fn kernels(reader: &Reader<'_>, program: &Program, release: &Release) -> Vec<(Function, FunctionScan)> {
    let mut kernels = Vec::new();
    for (list, name) in LISTS {
        let listed = functions_in(reader, list);
        if listed.is_empty() || program.functions.iter().any(|function| function.name == name) {
            continue;
        }
        let callees = match release.constructors {
            Constructors::Ignored => continue,
            Constructors::Called => listed.into_iter().map(Callee::Direct).collect(),
            Constructors::Looped => vec![Callee::pointer(Targets::All(listed.into()))],
        };
        let scan = FunctionScan {
            sites: vec![CallSite::default(); callees.len()],
            has_call_before_codegenprepare: true,
            ..FunctionScan::default()
        };
        let kernel = Function {
            name: name.to_owned(),
            is_kernel: true,
            is_defined: true,
            norecurse: Some(false),
            calls: callees.into_iter().map(Call::to).collect(),
            ..Function::default()
        };
        kernels.push((kernel, scan));
    }
    kernels
}

fn functions_in(reader: &Reader<'_>, list: &str) -> Vec<FunctionId> {
    let list = reader.module.variables().find(|variable| variable.name_bytes() == list.as_bytes());
    let entries = list.and_then(Value::initializer).into_iter().flat_map(Value::operands);
    entries.filter_map(|entry| reader.ids.get(&entry.operand(1)?.without_casts()).copied()).collect()
}

//! The attributes that the AMDGPU attributor infers.

use crate::program::{Attributes, Program};
use crate::target::Toolchain;

/// The attributes that this release's attributor infers, by function id.
pub fn infer_attributes(program: &Program, _toolchain: &Toolchain) -> Vec<Attributes> {
    vec![Attributes::new(); program.functions.len()]
}

/// The `amdgpu-no-*` attribute that a call to this intrinsic contradicts.
pub fn attribute_ruled_out_by(intrinsic: &str) -> Option<&'static str> {
    Some(match intrinsic.strip_prefix("llvm.amdgcn.")? {
        "workitem.id.x" => "amdgpu-no-workitem-id-x",
        "workitem.id.y" => "amdgpu-no-workitem-id-y",
        "workitem.id.z" => "amdgpu-no-workitem-id-z",
        "workgroup.id.x" => "amdgpu-no-workgroup-id-x",
        "workgroup.id.y" => "amdgpu-no-workgroup-id-y",
        "workgroup.id.z" => "amdgpu-no-workgroup-id-z",
        "dispatch.ptr" => "amdgpu-no-dispatch-ptr",
        "dispatch.id" => "amdgpu-no-dispatch-id",
        "queue.ptr" => "amdgpu-no-queue-ptr",
        "implicitarg.ptr" => "amdgpu-no-implicitarg-ptr",
        "lds.kernel.id" => "amdgpu-no-lds-kernel-id",
        _ => return None,
    })
}

// A kernel for rustc's amdgcn target. It does without `core`, which rustup does not ship for it.
#![feature(no_core, lang_items, abi_gpu_kernel)]
#![allow(internal_features)]
#![no_core]

#[lang = "pointee_sized"]
pub trait PointeeSized {}
#[lang = "meta_sized"]
pub trait MetaSized: PointeeSized {}
#[lang = "sized"]
pub trait Sized: MetaSized {}
#[lang = "copy"]
pub trait Copy {}
impl Copy for u32 {}

unsafe extern "C" {
    fn consume(table: &[u32; 100]);
}

#[inline(never)]
fn fill(value: u32) {
    unsafe { consume(&[value; 100]) }
}

#[unsafe(no_mangle)]
pub extern "gpu-kernel" fn entry(value: u32) {
    fill(value)
}

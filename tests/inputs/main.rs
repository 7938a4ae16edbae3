//! Every form of input, made by the real compilers and checked against `llvm-readelf`.

mod archives;
mod assembly;
mod bundles;
mod code_objects;
mod damage;
mod embedded;
mod fixtures;
mod folders;
mod hosts;
mod ir;
mod kpack;
mod limits;
#[path = "../support/mod.rs"]
mod support;
mod unread;

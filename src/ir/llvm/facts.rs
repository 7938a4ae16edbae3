//! What a module says about its producer and its target.

use std::collections::BTreeSet;

use super::ir::{self, Value};
use super::load::{self, Loaded};
use crate::support::note::{Note, NoteKind};
use crate::target::{COV_FLAG, Language, ModuleFacts, Producer, Target, feature_in};

pub fn facts(loaded: &Loaded<'_>, notes: &mut Vec<Note>) -> ModuleFacts {
    let module = &loaded.module;
    let defined: Vec<Value<'_>> =
        ir::Module::of(module).functions().filter(|function| !function.is_declaration()).collect();
    let kernels: Vec<Value<'_>> = defined.iter().copied().filter(|function| function.is_kernel()).collect();
    // Linked device libraries keep their own settings, so the kernels speak for the module.
    let speakers = if kernels.is_empty() { &defined } else { &kernels };
    let attribute = |name| speakers.iter().filter_map(move |function| function.string_attribute(name));
    let flag = |name: &str| load::module_flag(module, name)?.operand(2)?.unsigned();

    let processors: BTreeSet<_> = attribute("target-cpu").collect();
    let mut target =
        attribute("target-cpu").find_map(|name| name.parse::<Target>().ok()).or(loaded.triple_target.clone());
    if let (Some(target), 2..) = (&target, processors.len()) {
        let names = processors.into_iter().collect::<Vec<_>>().join(", ");
        notes.push(NoteKind::Assumption.note(format!(
            "its kernels name different processors ({names}); each is modelled for its own, and shown under {target}"
        )));
    }
    let features = attribute("target-features").next().unwrap_or_default();
    let feature = |name: &str| feature_in(&features, name);
    if let Some(target) = &mut target {
        // LLVM 24 has these two as module flags.
        let setting = |name: &str| flag(&format!("amdgpu.{name}")).map(|value| value != 0).or(feature(name));
        (target.sramecc, target.xnack) = (setting("sramecc"), setting("xnack"));
    }

    let front_end = front_end(loaded, &kernels);
    ModuleFacts {
        producer: producer(loaded, front_end),
        target,
        cov: flag(COV_FLAG).and_then(|value| u32::try_from(value / 100).ok()).filter(|&version| version > 0),
        cov_has_old_name: loaded.cov_has_old_name,
        wave_size: [64, 32].into_iter().find(|size| feature(&format!("wavefrontsize{size}")) == Some(true)),
        unoptimized: !speakers.is_empty() && speakers.iter().all(|function| function.has("optnone")),
        has_debug_info: loaded.has_debug_info,
        front_end,
    }
}

fn front_end(loaded: &Loaded<'_>, kernels: &[Value<'_>]) -> Option<Language> {
    let is_from_mlir = loaded.module.get_source_file_name().to_bytes() == b"LLVMDialectModule";
    if loaded.is_from_julia() {
        Some(Language::Julia)
    } else if kernels.iter().any(|kernel| kernel.metadata("kernel_arg_addr_space").is_some()) {
        Some(Language::OpenCl)
    } else if is_from_mlir
        && (loaded.view().variables().any(|variable| variable.name() == "global_smem")
            || loaded.has_compile_unit_with("producer: \"triton\""))
    {
        Some(Language::Triton)
    } else {
        None
    }
}

/// Only the first `llvm.ident` counts: later ones come from linked device libraries. So does clang's in Triton's IR.
fn producer(loaded: &Loaded<'_>, front_end: Option<Language>) -> Option<Producer> {
    if front_end == Some(Language::Julia) {
        return Some(Producer::julia());
    }
    let idents = loaded.view().named_metadata(c"llvm.ident");
    let ident = idents.first().and_then(|node| node.operand(0)?.metadata_text());
    let mut ident = ident.map(|text| Producer::parse(&text));
    if front_end == Some(Language::Triton) {
        ident.take_if(|ident| ident.is_llvm_front_end());
    }
    let named = match (ident, loaded.writer.clone()) {
        (Some(named), Some(writer)) => Some(named.written_by(writer)),
        (named, writer) => named.or(writer),
    };
    match (named, loaded.dialect.clone()) {
        (Some(named), Some(dialect)) => {
            Some(Producer { compiler: named.compiler.or(dialect.compiler), ..named })
        }
        (named, dialect) => named.or(dialect),
    }
}

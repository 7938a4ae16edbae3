//! Joins each kernel's two records, the descriptor and the metadata, and says where they disagree.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::CompiledKernel;
use super::metadata::Entry;
use crate::program::Figures;
use crate::support::note::{Note, NoteKind};
use crate::support::problem::Problem;
use crate::target::{Agprs, Hardware};

/// The kernels in the order of their descriptors, each given as a kernel's name and figures.
pub fn join(
    descriptors: Vec<(&[u8], Figures)>,
    entries: &[Entry<'_>],
) -> Result<Vec<CompiledKernel>, Problem> {
    let mut by_name: FxHashMap<&[u8], Records<'_>> = FxHashMap::default();
    by_name.reserve(entries.len());
    for entry in entries {
        by_name.entry(entry.name()).or_default().entries.push_back(entry);
    }
    let mut kernels = Vec::with_capacity(descriptors.len());
    let mut all_have_entries = true;
    for (name, figures) in descriptors {
        // The metadata gives an unnamed kernel no name at all.
        let is_unnamed = name.starts_with(b"__unnamed_") && !by_name.contains_key(name);
        let entry = by_name
            .get_mut(if is_unnamed { &name[..0] } else { name })
            .and_then(|records| records.take_for(&figures));
        all_have_entries &= entry.is_some();
        kernels.push(kernel(name, figures, entry));
    }
    if by_name.values().any(|records| !records.has_descriptor) {
        for entry in entries.iter().filter(|entry| !by_name[entry.name()].has_descriptor) {
            // Stripping removes symbols, but only damage renames one.
            let stripped = if all_have_entries { from_metadata(entry) } else { None };
            let kernel = stripped.ok_or_else(|| {
                let name = String::from_utf8_lossy(entry.name());
                Problem::input(format!(
                    "it is damaged: the metadata lists the kernel `{name}`, which has no descriptor"
                ))
            })?;
            kernels.push(kernel);
        }
    }
    Ok(kernels)
}

/// Takes the AGPRs out of the VGPRs of the kernels that have any. `stated` is what the compiler's symbols say of one.
pub fn separate_agprs(
    kernels: &mut [CompiledKernel],
    hardware: &Hardware,
    mut stated: impl FnMut(&str) -> Option<u32>,
) {
    for CompiledKernel { name, figures, .. } in kernels {
        if let (Some(total), Some(agprs @ 1..)) = (figures.vgprs, figures.agprs) {
            // In one file the count is the sum; in two it is the larger.
            let most = if hardware.agprs == Agprs::Unified { total.saturating_sub(agprs) } else { total };
            figures.arch_vgprs = Some(stated(name).map_or(most, |vgprs| vgprs.min(most)));
        }
    }
}

fn from_metadata(entry: &Entry<'_>) -> Option<CompiledKernel> {
    let scratch_bytes = entry.scratch_bytes?;
    let figures = Figures {
        dynamic_stack: entry.dynamic_stack,
        private_segment_enabled: scratch_bytes > 0 || entry.dynamic_stack == Some(true),
        lds_bytes: entry.lds_bytes?,
        wave_size: entry.wave_size?,
        ..Figures::with_exact_scratch(scratch_bytes)
    };
    let mut kernel = kernel(entry.name(), figures, Some(entry));
    kernel.notes.push(NoteKind::Unknown.note(
        "no symbol leads to its descriptor, so its figures are the metadata's and flat scratch init is not known",
    ));
    Some(kernel)
}

/// The entries of one name. Linking keeps every object's note, even for the copies of a template that it drops.
#[derive(Default)]
struct Records<'a> {
    entries: VecDeque<&'a Entry<'a>>,
    has_descriptor: bool,
}

impl<'a> Records<'a> {
    fn take_for(&mut self, descriptor: &Figures) -> Option<&'a Entry<'a>> {
        // Only the first descriptor searches: more of one name are local kernels, which come in the order of their notes.
        let is_first = !std::mem::replace(&mut self.has_descriptor, true);
        let agrees = |entry: &&Entry<'_>| disagreements(descriptor, entry).is_empty();
        let position =
            if is_first && self.entries.len() > 1 { self.entries.iter().position(agrees) } else { None };
        self.entries.remove(position.unwrap_or(0))
    }
}

fn kernel(name: &[u8], descriptor: Figures, entry: Option<&Entry<'_>>) -> CompiledKernel {
    let name =
        str::from_utf8(name).map_or_else(|_| String::from_utf8_lossy(name).into_owned(), str::to_owned);
    let Some(entry) = entry else {
        let notes =
            vec![NoteKind::Unknown.note("it has no metadata, so its registers and spills are not known")];
        return CompiledKernel { name, figures: descriptor, notes, names_types: false, function: None };
    };
    let notes = disagreements(&descriptor, entry);
    let figures = Figures {
        dynamic_stack: descriptor.dynamic_stack.or(entry.dynamic_stack),
        vgprs: entry.vgprs,
        arch_vgprs: entry.vgprs,
        takes_dynamic_lds: entry.arguments.take_lds,
        needs_hostcall: Some(entry.arguments.take_hostcall),
        agprs: entry.agprs,
        sgprs: entry.sgprs,
        vgpr_spills: entry.vgpr_spills,
        sgpr_spills: entry.sgpr_spills,
        max_block_size: entry.max_block_size,
        min_block_size: entry
            .required_block
            .map_or(0, |sides| sides.into_iter().fold(1, u32::saturating_mul)),
        ..descriptor
    };
    CompiledKernel { name, figures, notes, names_types: entry.arguments.name_types, function: None }
}

fn disagreements(descriptor: &Figures, entry: &Entry<'_>) -> Vec<Note> {
    let sizes = [
        ("scratch size", descriptor.scratch_bytes, entry.scratch_bytes),
        ("LDS size", descriptor.lds_bytes, entry.lds_bytes),
        ("wave size", descriptor.wave_size.into(), entry.wave_size.map(u64::from)),
    ];
    let mut notes = Vec::new();
    for (figure, own, listed) in sizes {
        if let Some(listed) = listed.filter(|&listed| listed != own) {
            notes.push(format!(
                "the descriptor and the metadata disagree on the {figure}: {own} in the descriptor, \
                 which is shown, and {listed} in the metadata"
            ));
        }
    }
    let in_descriptor = descriptor.has_dynamic_stack();
    if entry.dynamic_stack == Some(!in_descriptor) {
        let setter = if in_descriptor { "descriptor" } else { "metadata" };
        notes.push(format!(
            "the descriptor and the metadata disagree on dynamic stack: only the {setter} sets it"
        ));
    }
    notes.into_iter().map(|text| NoteKind::Inconsistent.note(text)).collect()
}

//! Where each kernel's code starts, and what the compiler recorded about it.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::image::Image;
use crate::codeobject::CodeObject;
use crate::codeobject::descriptor::{ENTRY_AT, PRIVATE_SEGMENT_BUFFER, PROPERTIES_AT};
use crate::codeobject::instruction::Address;
use crate::program::Figures;
use crate::support::le_reader::LeReader;
use crate::target::AssumedSizes;

pub struct Kernel {
    /// Among the object's kernels.
    pub position: usize,
    pub name: String,
    pub entry: Address,
    pub figures: Figures,
    pub mode: Mode,
    /// The resource symbols of LLVM 20 and later, callees included.
    pub has_recursion: Option<bool>,
    pub has_dyn_sized_stack: Option<bool>,
    pub assumed_sizes: AssumedSizes,
}

/// How a kernel, and so all that it calls, was compiled to run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mode {
    pub wave_size: u32,
    /// What the stack pointer moves by for one byte of each lane.
    pub stack_scale: u32,
}

impl Mode {
    pub fn new(wave_size: u32, flat_scratch: bool) -> Self {
        Self { wave_size, stack_scale: if flat_scratch { 1 } else { wave_size } }
    }
}

/// The kernels that have code, in the order of their descriptors.
pub fn find(image: &Image<'_>, object: &CodeObject) -> Vec<Kernel> {
    let mut descriptors: FxHashMap<&str, VecDeque<Address>> = FxHashMap::default();
    for symbol in &image.variables {
        let name = if symbol.is_code_header { Some(symbol.name) } else { symbol.name.strip_suffix(".kd") };
        if let Some(name) = name {
            descriptors.entry(name).or_default().push_back(symbol.address);
        }
    }
    let architected = object.target.hardware().architected_flat_scratch;
    let found = object.kernels.iter().enumerate().filter_map(|(position, kernel)| {
        let descriptor = descriptors.get_mut(kernel.name.as_str())?.pop_front()?;
        let word = |offset| LeReader::at(image.bytes(descriptor), offset).u32();
        let flag = |suffix| Some((*image.numbers.get(format!("{}.{suffix}", kernel.name).as_str())?)? != 0);
        let flat_scratch = architected || word(PROPERTIES_AT)? & PRIVATE_SEGMENT_BUFFER == 0;
        Some(Kernel {
            position,
            name: kernel.name.clone(),
            entry: descriptor.wrapping_add(word(ENTRY_AT)?),
            figures: kernel.figures.clone(),
            mode: Mode::new(kernel.figures.wave_size, flat_scratch),
            has_recursion: flag("has_recursion"),
            has_dyn_sized_stack: flag("has_dyn_sized_stack"),
            assumed_sizes: match flag("has_recursion") {
                Some(_) => AssumedSizes::with_resource_symbols(object.version),
                // The compiler that an object names is that of its IR, so it proves nothing here.
                None => AssumedSizes::of(None, object.version, kernel.figures.dynamic_stack.is_some()),
            },
        })
    });
    found.filter(|kernel| !image.code(kernel.entry).is_empty()).collect()
}

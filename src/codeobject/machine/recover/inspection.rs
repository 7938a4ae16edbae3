//! Has chosen functions of a code object inspected. No others are decoded.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::decode::{self, Decoder};
use super::image::Image;
use super::kernels::{self, Kernel};
use super::lines::Lines;
use super::{Open, variables};
use crate::codeobject::flow::{Address, Setting};
use crate::codeobject::inspect::{self, Code, Subject, Text};
use crate::codeobject::machine::{Inspected, Wanted};
use crate::codeobject::{self};
use crate::program::{Inspection, Location};
use crate::support::problem::Problem;

/// One answer for each of `wanted`.
pub fn inspect(
    bytes: &[u8],
    wanted: &[Wanted],
    wants_pressure: bool,
    open: &Open,
) -> Result<Vec<Inspected>, Problem> {
    let object = codeobject::read(bytes)?;
    let image = Image::load(bytes)?;
    let kernels = kernels::find(&image, &object);
    let by_name: FxHashMap<&str, &Kernel> =
        kernels.iter().rev().map(|kernel| (&*kernel.name, kernel)).collect();
    let by_entry: FxHashMap<Address, &Kernel> = kernels.iter().map(|kernel| (kernel.entry, kernel)).collect();
    let entries = image.functions.iter().map(|symbol| symbol.address).chain(by_entry.keys().copied());
    let inspector = Inspector {
        image: &image,
        lines: Lines::of(&image).ok().flatten(),
        entries: entries.chain(wanted.iter().filter_map(|function| function.entry)).collect(),
        wants_pressure,
    };
    let mut decoders = FxHashMap::default();
    let mut answers = Vec::new();
    for function in wanted {
        let caller = by_name
            .get(&*function.kernel)
            .ok_or_else(|| Problem::input(format!("`{}` has no code", function.kernel)))?;
        let entry = function.entry.or(by_name.get(&*function.name).map(|kernel| kernel.entry)).unwrap_or(0);
        let lines = inspector.lines.as_ref();
        let variables = lines.filter(|_| function.needs_code).map(|lines| variables::in_frame(lines, entry));
        let (places, variables): (Vec<_>, Vec<_>) = variables.unwrap_or_default().into_iter().unzip();
        let mut inspection = None;
        if function.needs_code {
            let decoder = match decoders.entry(caller.mode.wave_size) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => {
                    place.insert(Decoder::new(open(&object.target.processor, caller.mode.wave_size)?))
                }
            };
            let kernel = by_entry.get(&entry);
            // A kernel without scratch may use the same registers for a buffer of its own.
            let has_stack = kernel.is_none_or(|kernel| kernel.figures.private_segment_enabled);
            let subject = Subject {
                is_kernel: kernel.is_some(),
                stack_scale: if has_stack { caller.mode.stack_scale } else { 1 },
                stated_spills: kernel.and_then(|kernel| kernel.figures.vgpr_spills),
                variables: &places,
                wants_pressure: inspector.wants_pressure,
            };
            inspection = Some(inspector.read(entry, decoder, &subject));
        }
        answers.push(Inspected {
            location: lines.and_then(|lines| lines.at(entry).pop()),
            variables,
            inspection,
        });
    }
    Ok(answers)
}

struct Inspector<'a> {
    image: &'a Image<'a>,
    lines: Option<Lines<'a>>,
    entries: BTreeSet<Address>,
    wants_pressure: bool,
}

impl Inspector<'_> {
    fn read(
        &self,
        entry: Address,
        decoder: &mut Decoder,
        subject: &Subject<'_>,
    ) -> Result<Inspection, Problem> {
        let image = self.image;
        let room =
            image.names(entry).first().map(|symbol| symbol.size).filter(|&size| size > 0).unwrap_or(u32::MAX);
        let next = self.entries.range(entry.saturating_add(1)..).next().copied().unwrap_or(Address::MAX);
        let extent = entry..next.min(entry + room.min(image.code(entry).len() as Address));
        let setting = Setting { memory: &image.memory, stack_scale: subject.stack_scale };
        let placed = decode::instructions(image, &extent, decoder, setting, |target| target == entry)?;

        let (mut texts, mut end) = (FxHashMap::default(), 0);
        for instruction in
            placed.iter().filter(|placed| std::mem::replace(&mut end, placed.next) != placed.next)
        {
            texts.extend(
                decoder.text(image.code(instruction.address)).map(|text| (instruction.address, text)),
            );
        }
        inspect::inspect(placed, &Disassembly { texts, lines: self.lines.as_ref(), entry }, subject)
    }
}

struct Disassembly<'a, 'b> {
    texts: FxHashMap<Address, String>,
    lines: Option<&'a Lines<'b>>,
    entry: Address,
}

impl Code for Disassembly<'_, '_> {
    fn text(&self, address: Address) -> Option<Text<'_>> {
        let text = self.texts.get(&address)?;
        let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
        Some(Text { mnemonic, operands, is_marked_spill: None })
    }

    fn location(&self, address: Address) -> Option<Location> {
        self.lines?.innermost(address)
    }

    fn inlined_at(&self, address: Address) -> Option<Location> {
        self.lines?.at(address).into_iter().skip(1).last()
    }

    fn offset(&self, address: Address) -> Option<u32> {
        address.checked_sub(self.entry)
    }
}

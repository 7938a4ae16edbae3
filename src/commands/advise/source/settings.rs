//! A kernel's launch bound, waves and cap on registers, where its source states them.

use std::ops::Range;

use super::Written;
use super::file::SourceFile;
use super::functions::Definition;
use super::macros::Macros;
use crate::analysis::explain::edit::Edit;
use crate::program::Location;

const LAUNCH_BOUNDS: &str = "__launch_bounds__";
const BLOCK_SIZES: &str = "amdgpu_flat_work_group_size";
const WAVES: &str = "amdgpu_waves_per_eu";
const REGISTER_CAP: &str = "amdgpu_num_vgpr";
const THREAD_LIMIT: &str = "thread_limit";

/// Makes `edit` in the head of a kernel.
pub fn in_definition(kernel: &Definition<'_>, edit: &Edit, macros: &Macros) -> Option<Written> {
    let file = kernel.file;
    let setting = Setting::of(edit)?;
    if let Some(written) = setting.replaced_in(file, kernel.head.clone()) {
        return Some(written);
    }
    let mut written = Written::default();
    let holder = kernel.mark(&[setting.attribute], macros);
    if let Some(token) = holder
        && file.word(token) == LAUNCH_BOUNDS
        && macros.takes(LAUNCH_BOUNDS, 2)
    {
        written.patch.insert_before(file, file.partner(token + 1)?, format!(", {}", setting.value));
        return Some(written);
    }
    let text = match setting.attribute {
        BLOCK_SIZES if macros.takes(LAUNCH_BOUNDS, 1) => format!("{LAUNCH_BOUNDS}({}) ", setting.value),
        BLOCK_SIZES => format!("__attribute__(({BLOCK_SIZES}(1, {}))) ", setting.value),
        attribute => format!("__attribute__(({attribute}({}))) ", setting.value),
    };
    // Of two such attributes, clang takes the first.
    let place = holder.filter(|&token| !matches!(file.word_before(token), "(" | ","));
    written.patch.insert_before(file, place.unwrap_or(kernel.place_for_attribute()), text);
    written.remarks.extend(holder.map(|token| setting.remark(file.word(token))));
    Some(written)
}

/// Makes `edit` in the directive of an OpenMP region.
pub fn in_directive(file: &SourceFile, region: &Location, edit: &Edit) -> Option<Written> {
    let is_target = |&token: &usize| file.is_directive(token) && file.word(token).contains("target");
    let directive = file.within_directive(file.on_line(region.line).find(is_target)?);
    let setting = Setting::of(edit)?;
    if let Some(written) = setting.replaced_in(&directive, directive.all()) {
        return Some(written);
    }
    let clause = match setting.attribute {
        BLOCK_SIZES => format!(" {THREAD_LIMIT}({})", setting.value),
        attribute => format!(" ompx_attribute(__attribute__(({attribute}({}))))", setting.value),
    };
    let mut written = Written::default();
    written.patch.insert_after(&directive, directive.all().last()?, clause);
    Some(written)
}

struct Setting {
    attribute: &'static str,
    value: u32,
}

impl Setting {
    fn of(edit: &Edit) -> Option<Self> {
        match *edit {
            Edit::MaxBlockSize(threads) => Some(Self { attribute: BLOCK_SIZES, value: threads }),
            Edit::WavesPerEu { waves, .. } => Some(Self { attribute: WAVES, value: waves }),
            // Clang takes this for no cap.
            Edit::NoRegisterCap => Some(Self { attribute: REGISTER_CAP, value: 0 }),
            _ => None,
        }
    }

    /// The argument that holds it, if `token` is a way to write it.
    fn argument(&self, file: &SourceFile, token: usize) -> Option<Range<usize>> {
        let position = match (self.attribute, file.word(token)) {
            (BLOCK_SIZES, LAUNCH_BOUNDS | THREAD_LIMIT) | (WAVES, WAVES) | (REGISTER_CAP, REGISTER_CAP) => 0,
            (BLOCK_SIZES, BLOCK_SIZES) | (WAVES, LAUNCH_BOUNDS) => 1,
            _ => return None,
        };
        file.arguments(token + 1)?.get(position).cloned()
    }

    /// `None` if these tokens do not state it.
    fn replaced_in(&self, file: &SourceFile, tokens: Range<usize>) -> Option<Written> {
        let stated = Vec::from_iter(tokens.filter_map(|token| self.argument(file, token)));
        if stated.is_empty() {
            return None;
        }
        let mut written = Written::default();
        for argument in stated {
            let old = file.quote(argument.clone());
            if old.parse::<u32>().is_err() {
                written.remarks.push(self.remark(&old));
            }
            written.patch.replace(file, argument, self.value.to_string());
        }
        Some(written)
    }

    fn remark(&self, holder: &str) -> String {
        let what = match self.attribute {
            BLOCK_SIZES => "launch bound",
            WAVES => "number of waves",
            _ => "cap on registers",
        };
        format!("`{holder}` holds today's {what}, and the value to reach is {}", self.value)
    }
}

//! What an edit of the source comes to in IR.

use rustc_hash::FxHashMap;

use super::candidates::KEEP_OUT_OF_REGISTERS;
use crate::analysis::explain::edit::Edit;
use crate::analysis::{Kernel, Plan};
use crate::ir::text::{AttributeChange, change_attributes};
use crate::program::{Function, FunctionId, Linkage, Program};
use crate::support::graph;
use crate::target::attribute::{REGISTER_CAP, WAVES_PER_EU, WORK_GROUP_SIZE};

/// Some kernels, and the callees that the optimizer gives their launch settings to: those that no other kernel reaches.
pub struct Targets<'a> {
    kernels: Vec<&'a Function>,
    followers: Vec<&'a Function>,
}

impl<'a> Targets<'a> {
    pub fn of(program: &'a Program, kernels: &[FunctionId]) -> Self {
        let is_open = |id: &FunctionId| {
            !kernels.contains(id) && (program[*id].linkage != Linkage::Local || program[*id].address_taken)
        };
        let callees = |node: usize| program.functions[node].direct_callees().map(|callee| callee.0);
        let is_shared =
            graph::reached(program.functions.len(), program.ids().filter(is_open).map(|id| id.0), callees);
        let below = kernels.iter().flat_map(|&kernel| program.below(kernel, usize::MAX).into_iter().skip(1));
        Self {
            kernels: kernels.iter().map(|&id| &program[id]).collect(),
            followers: below.filter(|id| !is_shared[id.0]).map(|id| &program[id]).collect(),
        }
    }

    /// Changes `plan` for the edits that are options, and gives the text with the others made.
    pub fn apply(&self, edits: &[Edit], text: &[u8], plan: &mut Plan) -> Vec<u8> {
        let mut changes: FxHashMap<&str, AttributeChange> = FxHashMap::default();
        let all: Vec<&str> =
            self.kernels.iter().chain(&self.followers).map(|function| function.name.as_str()).collect();
        for edit in edits {
            let (names, removed, added) = match edit {
                // Waves that the optimizer derived from the old bound would still bind.
                Edit::MaxBlockSize(threads) => {
                    let sizes = self.kernels.iter().filter_map(|kernel| kernel.work_group_sizes());
                    let least = sizes.map(|(least, _)| least).min().unwrap_or(1).min(*threads);
                    (
                        all.clone(),
                        vec![WORK_GROUP_SIZE, WAVES_PER_EU],
                        format!(r#""{WORK_GROUP_SIZE}"="{least},{threads}""#),
                    )
                }
                Edit::WavesPerEu { waves, .. } => {
                    (all.clone(), vec![WAVES_PER_EU], format!(r#""{WAVES_PER_EU}"="{waves}""#))
                }
                Edit::NoRegisterCap => (all.clone(), vec![REGISTER_CAP], String::new()),
                Edit::Inline(names) => (
                    names.iter().map(String::as_str).collect(),
                    vec!["noinline", "optnone"],
                    "alwaysinline".into(),
                ),
                Edit::Norecurse(names) => {
                    (names.iter().map(String::as_str).collect(), Vec::new(), "norecurse".into())
                }
                // A worker can set an option back only if it has a value.
                Edit::LlvmOption(option) => {
                    let value = if option.contains('=') { "" } else { "=1" };
                    plan.llvm_options.push(format!("{option}{value}"));
                    continue;
                }
                _ => continue,
            };
            for name in names {
                let change = changes.entry(name).or_default();
                change.added.retain(|earlier| !removed.iter().any(|key| earlier.contains(key)));
                change.removed.extend(&removed);
                change.added.push(added.clone());
            }
        }
        change_attributes(text, &changes)
    }
}

/// Whether making it in IR shows what it does in the source, where the front end and the optimizer see it too.
pub fn holds_in_ir(edit: &Edit, kernel: &Kernel) -> bool {
    match edit {
        Edit::MaxBlockSize(_) | Edit::NoRegisterCap | Edit::Inline(_) | Edit::Norecurse(_) => true,
        // A tighter budget leaves no room for the optimizer to decide otherwise.
        Edit::WavesPerEu { waves, .. } => {
            kernel.occupancy.is_none_or(|now| now == 0 || *waves <= now) || kernel.spills_vgprs()
        }
        // The optimizer moves arrays to registers too.
        Edit::LlvmOption(_) => *edit != KEEP_OUT_OF_REGISTERS,
        _ => false,
    }
}

/// From 3.6 on, Triton writes `waves_per_eu` as both ends of the range.
pub fn with_most_waves(text: Vec<u8>, kernel: &str, edits: &[Edit]) -> Vec<u8> {
    for edit in edits {
        if let Edit::WavesPerEu { waves, .. } = edit {
            let added = vec![format!(r#""{WAVES_PER_EU}"="{waves},{waves}""#)];
            let change = AttributeChange { removed: vec![WAVES_PER_EU], added };
            return change_attributes(&text, &FxHashMap::from_iter([(kernel, change)]));
        }
    }
    text
}

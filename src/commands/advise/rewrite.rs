//! What an edit of the source comes to in IR.

use rustc_hash::FxHashMap;

use crate::analysis::Plan;
use crate::explain::edit::{Edit, PROMOTION_LIMIT};
use crate::ir::text::{AttributeChange, change_attributes};
use crate::program::{Function, FunctionId, Linkage, Program};
use crate::support::graph;
use crate::target::WORD;
use crate::target::attribute::{REGISTER_CAP, WAVES_PER_EU, WORK_GROUP_SIZE};

const ARRAY_REGISTERS: &str = "amdgpu-promote-alloca-to-vector-max-regs";

/// A kernel, and the callees that the optimizer gives its launch settings to: those that no other kernel reaches.
pub struct Targets<'a> {
    kernel: &'a Function,
    followers: Vec<&'a Function>,
}

impl<'a> Targets<'a> {
    pub fn of(program: &'a Program, kernel: FunctionId) -> Self {
        let is_open = |id: &FunctionId| {
            *id != kernel && (program[*id].linkage != Linkage::Local || program[*id].address_taken)
        };
        let callees = |node: usize| program.functions[node].direct_callees().map(|callee| callee.0);
        let is_shared =
            graph::reached(program.functions.len(), program.ids().filter(is_open).map(|id| id.0), callees);
        let followers = program.below(kernel, usize::MAX).into_iter().skip(1).filter(|id| !is_shared[id.0]);
        Self { kernel: &program[kernel], followers: followers.map(|id| &program[id]).collect() }
    }

    /// Changes `plan` for the edits that are options, and gives the text with the others made.
    pub fn apply(&self, edits: &[Edit], text: &[u8], plan: &mut Plan) -> Vec<u8> {
        let mut changes: FxHashMap<&str, AttributeChange> = FxHashMap::default();
        let all: Vec<&str> =
            [self.kernel].iter().chain(&self.followers).map(|function| function.name.as_str()).collect();
        let mut text = text.to_vec();
        for edit in edits {
            let (names, removed, added) = match edit {
                // Waves that the optimizer derived from the old bound would still bind.
                Edit::MaxBlockSize(threads) => {
                    let least = self.kernel.work_group_sizes().map_or(1, |(least, _)| least).min(*threads);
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
                Edit::PromoteArrays { bytes, .. } => {
                    plan.llvm_options.push(PROMOTION_LIMIT.into());
                    (
                        all.clone(),
                        vec![ARRAY_REGISTERS],
                        format!(r#""{ARRAY_REGISTERS}"="{}""#, bytes.div_ceil(WORD)),
                    )
                }
                Edit::LlvmOption(option) => {
                    plan.llvm_options.push((*option).to_owned());
                    continue;
                }
                Edit::NumWarps(_) | Edit::NumStages(_) => continue,
                Edit::WaveSize(lanes) => {
                    plan.options.wave_size = Some(*lanes);
                    let old = if *lanes == 64 { "+wavefrontsize32" } else { "+wavefrontsize64" };
                    text = String::from_utf8_lossy(&text)
                        .replace(old, &format!("+wavefrontsize{lanes}"))
                        .into_bytes();
                    continue;
                }
                Edit::NoInline(_) | Edit::ClangOption(_) => continue,
            };
            for name in names {
                let change = changes.entry(name).or_default();
                change.added.retain(|earlier| !removed.iter().any(|key| earlier.contains(key)));
                change.removed.extend(&removed);
                change.added.push(added.clone());
            }
        }
        change_attributes(&text, &changes)
    }
}

/// The options that make an edit in the front end, for those that can be made only there.
pub fn front_end_options(edit: &Edit) -> Option<Vec<String>> {
    let words = match edit {
        Edit::ClangOption(option) => (*option).to_owned(),
        Edit::NoInline(name) => format!(
            "-mllvm -force-remove-attribute={name}:alwaysinline -mllvm -force-attribute={name}:noinline"
        ),
        _ => return None,
    };
    Some(words.split(' ').map(String::from).collect())
}

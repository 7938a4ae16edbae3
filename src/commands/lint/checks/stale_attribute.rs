//! An attribute or module flag that the code contradicts, or that this release ignores.

use std::collections::{BTreeMap, BTreeSet};

use crate::commands::lint::context::{Context, Source};
use crate::commands::lint::draft::{Draft, Drafts};
use crate::names::{is_library_function, quoted};
use crate::needed::{Search, Trust};
use crate::program::{Function, FunctionId, Program};
use crate::target::attribute::{
    AGPR_ALLOC, NO_AGPR, NO_FLAT_SCRATCH_INIT, NO_LDS_KERNEL_ID, UNIFORM_GROUPS, WORK_GROUP_SIZE,
};
use crate::target::{
    AgprAttribute, Agprs, Basis, COV_FLAG, Codegen, CovFlag, FlatScratchRule, MAX_BLOCK_SIZE, OLD_COV_FLAG,
};

pub fn check<'a>(context: &Context<'a>) -> Drafts<'a> {
    let (Some(codegen), Some(source)) = (context.unit.codegen(), context.source()) else {
        return Vec::new();
    };
    let mut drafts = contradicted(context, source);
    drafts.extend(narrower_than_kernel(source));
    drafts.extend(context.each_source_path(
        |program, id| ignored(codegen, context, &program[id]).is_some(),
        |program, id| ignored(codegen, context, &program[id]),
    ));
    drafts.retain(|(_, draft)| !draft.subject().is_some_and(is_library_function));
    if let Some(draft) = ignored_version_flag(context, codegen) {
        drafts.extend(context.each_kernel(|_| Some(draft.clone())));
    }
    drafts
}

/// The attributes that a function's own instructions rule out, each with what does so.
fn ruled_out(function: &Function) -> Vec<(&'static str, String)> {
    let body = &function.ir;
    let mut found = Vec::new();
    for intrinsic in &body.intrinsics {
        found.extend(attribute_ruled_out_by(intrinsic).map(|name| (name, format!("calls `{intrinsic}`"))));
    }
    if body.agprs_needed > 0 {
        found.extend([NO_AGPR, AGPR_ALLOC].map(|name| (name, "uses AGPRs".into())));
    }
    if body.casts_private_to_flat {
        found.push((NO_FLAT_SCRATCH_INIT, "casts a stack address to a flat pointer".into()));
    }
    found
}

fn denies(function: &Function, attribute: &str) -> bool {
    match attribute {
        AGPR_ALLOC => function
            .range_attribute(AGPR_ALLOC)
            .is_some_and(|(least, most)| least == 0 && most.unwrap_or(0) == 0),
        // A kernel always gets these two, and the attributor leaves the attributes on it.
        "amdgpu-no-workitem-id-x" | "amdgpu-no-workgroup-id-x" if function.is_kernel => false,
        _ => function.attribute(attribute).is_some(),
    }
}

/// Only what the code visibly does counts: an unknown callee contradicts nothing.
fn contradicted<'a>(context: &Context<'a>, source: &Source<'a>) -> Drafts<'a> {
    let stacks = &source.stacks;
    let program = source.stacks.program;
    let attributes: BTreeSet<&str> =
        program.functions.iter().flat_map(ruled_out).map(|(name, _)| name).collect();
    let users = |attribute| {
        stacks.search(Trust::Direct, |id| ruled_out(&program[id]).iter().any(|(name, _)| *name == attribute))
    };
    let searches: Vec<(&str, Search)> =
        attributes.into_iter().map(|attribute| (attribute, users(attribute))).collect();
    let broken = |program: &Program, id: FunctionId| {
        searches.iter().find(|(attribute, users)| users.reaches(id) && denies(&program[id], attribute))
    };
    let describe = |program: &Program, id: FunctionId| {
        let (attribute, users) = broken(program, id)?;
        let user = stacks.nearest(users, id)?.last().function;
        let (_, deed) = ruled_out(&program[user]).into_iter().find(|(name, _)| name == attribute)?;
        let who =
            if user == id { "it".into() } else { format!("its callee {}", quoted(&program[user].name)) };
        let value = if *attribute == AGPR_ALLOC { "=\"0\"" } else { "" };
        let draft = Draft::of_variant(
            "missing input",
            format!("{} has \"{attribute}\"{value}, but {who} {deed}", quoted(&program[id].name)),
        )
        .note("the back end trusts the attribute, and does not set up what the code needs");
        Some(draft.remedy(
            "remove the attribute; if the IR was changed or linked after optimization, infer them all anew",
        ))
    };
    context.each_source_path(|program, id| broken(program, id).is_some(), describe)
}

/// What a function assumes about the work-groups that run it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Groups {
    largest: u32,
    are_uniform: bool,
}

impl Groups {
    fn of(function: &Function) -> Self {
        Self {
            largest: function.work_group_sizes().map_or(MAX_BLOCK_SIZE, |(_, most)| most),
            are_uniform: function.attribute(UNIFORM_GROUPS) == Some("true"),
        }
    }
}

fn narrower_than_kernel<'a>(source: &Source<'a>) -> Drafts<'a> {
    let stacks = &source.stacks;
    let program = source.stacks.program;
    let mut searches: BTreeMap<Groups, Search> = BTreeMap::new();
    let mut drafts = Vec::new();
    for &(kernel, id) in source.kernels.iter().filter(|&&(_, id)| !program[id].calls.is_empty()) {
        let groups = Groups::of(&program[id]);
        let assumes_more = |callee: FunctionId| {
            let own = Groups::of(&program[callee]);
            let is_callee = program[callee].is_defined && !program[callee].is_kernel;
            is_callee && (own.largest < groups.largest || (own.are_uniform && !groups.are_uniform))
        };
        let search = searches.entry(groups).or_insert_with(|| stacks.search(Trust::Listed, assumes_more));
        let Some(path) = stacks.nearest(search, id) else { continue };
        let callee = &program[path.last().function];
        let name = quoted(&callee.name);
        let assumed = Groups::of(callee).largest;
        let message = if assumed < groups.largest {
            format!(
                "{name} has \"{WORK_GROUP_SIZE}\" up to {assumed}, but the kernel allows {} threads",
                groups.largest
            )
        } else {
            format!("{name} has \"{UNIFORM_GROUPS}\"=\"true\", but the kernel does not")
        };
        let draft = Draft::of_variant("assumption", message)
            .along(program, &path)
            .at(callee.location.as_ref(), "compiled on that assumption")
            .remedy("remove the attribute from the function, or give the kernel the same");
        drafts.push((kernel.name.as_str(), draft.about(&callee.name)));
    }
    drafts
}

fn ignored(codegen: &Codegen, context: &Context<'_>, function: &Function) -> Option<Draft> {
    let (attribute, remedy) = ignored_attribute(codegen, context, function)?;
    let value = match function.attribute(attribute) {
        None | Some("") => String::new(),
        Some(value) => format!("={value:?}"),
    };
    let release = codegen.compiler.value.llvm;
    let message = format!("LLVM {release} ignores \"{attribute}\"{value} on {}", quoted(&function.name));
    Some(Draft::of_variant("ignored attribute", message).remedy(remedy))
}

/// An attribute of `function` that has no effect in this release, and what to do about it.
fn ignored_attribute(
    codegen: &Codegen,
    context: &Context<'_>,
    function: &Function,
) -> Option<(&'static str, &'static str)> {
    const REMOVE: &str = "remove it, or compile with the LLVM that wrote it";
    let release = codegen.release();
    if context.hardware.agprs != Agprs::None {
        let has_no_agpr = function.attribute(NO_AGPR).is_some();
        let has_alloc = function.attribute(AGPR_ALLOC).is_some();
        match (release.agpr_attribute, has_no_agpr, has_alloc) {
            (AgprAttribute::AllocZero | AgprAttribute::AllocCount, true, false) => {
                return Some((NO_AGPR, "write \"amdgpu-agpr-alloc\"=\"0\" instead"));
            }
            (AgprAttribute::NoAgpr, false, true) => {
                return Some((AGPR_ALLOC, "write \"amdgpu-no-agpr\" if it uses none"));
            }
            (AgprAttribute::AllocZero | AgprAttribute::AllocCount | AgprAttribute::NoAgpr, ..)
            | (_, false, false) => {}
            (_, true, _) => return Some((NO_AGPR, REMOVE)),
            (_, false, true) => return Some((AGPR_ALLOC, REMOVE)),
        }
    }
    if function.attribute(WORK_GROUP_SIZE).is_some() && function.work_group_sizes().is_none() {
        return Some((WORK_GROUP_SIZE, "write \"least,most\", with 1 ≤ least ≤ most ≤ 1024"));
    }
    let denies_flat_scratch_in_vain = function.is_kernel
        && function.attribute(NO_FLAT_SCRATCH_INIT).is_some()
        && release.flat_scratch_init != FlatScratchRule::UnlessDenied
        && !context.hardware.architected_flat_scratch
        && !is_from_this_release(context, codegen);
    denies_flat_scratch_in_vain.then_some((NO_FLAT_SCRATCH_INIT, REMOVE))
}

fn ignored_version_flag(context: &Context<'_>, codegen: &Codegen) -> Option<Draft> {
    let facts = &context.unit.ir()?.module;
    let asked = facts.cov?;
    let used = codegen.cov.value;
    let is_settled = codegen.cov.from == Basis::Option && asked == used;
    let remedy = match codegen.release().cov_flag {
        // A front end passes the version to its own back end as an option too.
        _ if is_settled || is_from_this_release(context, codegen) => return None,
        CovFlag::Ignored => {
            format!("pass `--amdhsa-code-object-version={asked}` to `llc`, and `--cov {asked}` here")
        }
        CovFlag::OldName if !facts.cov_has_old_name => format!("name the flag `{OLD_COV_FLAG}`"),
        CovFlag::OldName | CovFlag::EitherName => return None,
    };
    let flag = if facts.cov_has_old_name { OLD_COV_FLAG } else { COV_FLAG };
    let draft = Draft::of_variant(
        "ignored flag",
        format!("LLVM {} ignores the module flag `{flag}`", codegen.compiler.value.llvm),
    )
    .note(format!("the flag asks for code object version {asked}, and the code gets version {used}"));
    Some(draft.remedy(remedy).about_the_build())
}

fn is_from_this_release(context: &Context<'_>, codegen: &Codegen) -> bool {
    context
        .unit
        .producer
        .as_ref()
        .is_some_and(|producer| producer.llvm() == Some(codegen.compiler.value.llvm))
}

/// The `amdgpu-no-*` attribute that a call to this intrinsic contradicts.
fn attribute_ruled_out_by(intrinsic: &str) -> Option<&'static str> {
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
        "lds.kernel.id" => NO_LDS_KERNEL_ID,
        _ => return None,
    })
}

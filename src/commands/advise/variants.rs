//! Compiles a kernel with edits made: in its source where they have a place there, and else in its IR.

use std::sync::{Arc, OnceLock};

use super::rebuilder::Built;
use super::rewrite::{Targets, holds_in_ir, with_most_waves};
use super::source::Variation;
use super::trial::{Trial, TriedOn};
use super::{Subject, julia};
use crate::analysis::explain::edit::Edit;
use crate::analysis::{Filter, Kernel, Plan, Unit, optimized};
use crate::model::ModuleSplitter;
use crate::names::{Framework, NameGlob, short_name, without_template_arguments};
use crate::program::{Function, Program};
use crate::support::problem::Problem;
use crate::target::Language;

/// Some edits, and how they can be tried.
#[derive(Clone)]
pub struct Variant {
    pub edits: Vec<Edit>,
    pub tried_on: TriedOn,
    pub variation: Variation,
    /// What the user should know of its patch.
    pub remarks: Vec<String>,
}

pub struct VariantCompiler<'a> {
    subject: &'a Subject<'a>,
    kernel: &'a Kernel,
    /// The IR of the kernel, and of nothing that it does not need.
    excerpt: OnceLock<Result<Vec<u8>, Problem>>,
}

impl<'a> VariantCompiler<'a> {
    pub fn new(subject: &'a Subject<'a>, kernel: &'a Kernel) -> Self {
        Self { subject, kernel, excerpt: OnceLock::new() }
    }

    /// `None` if the user could not write these edits, or no compile would show what they give.
    pub fn variant(&self, edits: Vec<Edit>) -> Option<Variant> {
        let language = self.subject.unit.language_of(self.kernel);
        if edits.iter().any(|edit| edit.written_for(&self.kernel.name, language).is_none()) {
            return None;
        }
        let in_source = self.subject.source.as_ref().and_then(|source| source.variation(self.kernel, &edits));
        if let Some((variation, remarks)) = in_source {
            return Some(Variant { edits, tried_on: TriedOn::Source, variation, remarks });
        }
        if !edits.iter().all(|edit| holds_in_ir(edit, self.kernel)) {
            return None;
        }
        let mut variation = Variation::default();
        if matches!(language, Language::Hip | Language::OpenCl | Language::OpenMp | Language::Fortran) {
            variation.arguments.extend(edits.iter().flat_map(Edit::arguments));
        }
        let mut remarks = Vec::new();
        if self.subject.source.is_some() {
            remarks.push("it was tried on the IR, so there is no patch for it".into());
        }
        Some(Variant { edits, tried_on: TriedOn::Ir, variation, remarks })
    }

    /// `None` if the time is up.
    pub fn try_out(&self, variant: &Variant) -> Option<Result<Trial, Problem>> {
        let Subject { rebuilder, modules, unit, .. } = self.subject;
        let built: Built = match variant.tried_on {
            TriedOn::Source => rebuilder.build(modules, &variant.variation),
            TriedOn::Ir if rebuilder.has_time() => Some(self.edited_alone(&variant.edits).map(Arc::new)),
            TriedOn::Ir => None,
        };
        Some(built?.and_then(|after| {
            let position = counterpart(unit, self.kernel, &after)
                .ok_or_else(|| Problem::input("the kernel is then not among those that are made"))?;
            if !after.kernels[position].is_measured {
                return Err(Problem::input("it is then over a limit of the processor"));
            }
            Ok(Trial::of_variant(variant.clone(), after, position))
        }))
    }

    /// Whether it is another kernel that keeps the module from compiling.
    pub fn compiles_alone(&self) -> bool {
        !self.unneeded().is_empty()
            && self.edited_alone(&[]).is_ok_and(|unit| unit.kernels.iter().all(|kernel| kernel.is_measured))
    }

    /// The IR with the edits made for all instances of the kernel's template. `None` if they reach no other kernel.
    pub fn edited_together(&self, edits: &[Edit]) -> Option<Result<Arc<Unit>, Problem>> {
        let written = self.subject.unit.as_written()?;
        let instances = instances(written, &self.kernel.name);
        let is_local = edits.iter().all(Edit::is_launch_setting);
        let reached = if is_local { instances.len() } else { written.kernels().count() };
        if reached <= 1 {
            return None;
        }
        let compile = || {
            let shown = if is_local { &instances[..] } else { &[] };
            self.edited(&self.text(Vec::new())?, edits, &instances, shown).map(Arc::new)
        };
        let edited = if edits.iter().any(Edit::is_launch_setting) { instances.first() } else { None };
        let key = (edited.map(|name| name.to_string()), edits.to_vec());
        Some(self.subject.edited.get_or_make(&key, compile))
    }

    fn edited_alone(&self, edits: &[Edit]) -> Result<Unit, Problem> {
        let own = [self.kernel.name.as_str()];
        let excerpt = self.excerpt.get_or_init(|| self.text(self.unneeded()));
        match self.edited(excerpt.as_ref().map_err(Problem::clone)?, edits, &own, &own) {
            // A compiler can fail on a part of a module that it takes whole.
            Err(_) if !self.unneeded().is_empty() => self.edited(&self.text(Vec::new())?, edits, &own, &own),
            outcome => outcome,
        }
    }

    fn text(&self, dropped: Vec<String>) -> Result<Vec<u8>, Problem> {
        let Subject { rebuilder, modules, plan, unit, .. } = self.subject;
        let codegen = unit.codegen().ok_or_else(|| Problem::input("it has no IR"))?;
        modules.to_text(plan, codegen, dropped, rebuilder.tools)
    }

    /// Makes the edits for `kernels`, and measures those that are `shown`, or all if none is.
    fn edited(&self, text: &[u8], edits: &[Edit], kernels: &[&str], shown: &[&str]) -> Result<Unit, Problem> {
        let Subject { rebuilder, modules, plan, unit, .. } = self.subject;
        let (Some(written), Some(codegen)) = (unit.as_written(), unit.codegen()) else {
            return Err(Problem::tool("it has no IR"));
        };
        let ids = Vec::from_iter(written.kernels().filter(|&id| kernels.contains(&&*written[id].name)));
        if ids.is_empty() {
            return Err(Problem::input("the back end makes this kernel"));
        }

        // The text is linked already, and an excerpt could make another choice of what the module leaves open.
        let mut plan = Plan::clone(plan);
        plan.options.link = false;
        plan.options.cpu = Some(codegen.cpu.value.clone());
        plan.options.opt_level = Some(codegen.opt_level.value);
        let mut text = Targets::of(written, &ids).apply(edits, text, &mut plan);
        let inlines = edits.iter().any(|edit| matches!(edit, Edit::Inline(_)));
        let optimize = |text: &[u8]| optimized(text, &plan, codegen, rebuilder.tools);
        if inlines && unit.language_of(self.kernel) == Language::Julia {
            text = julia::optimized(&text, written, edits, optimize)?;
        } else if inlines {
            text = optimize(&text)?;
        }
        if unit.triton.as_ref().is_some_and(|triton| triton.has_most_waves) {
            text = with_most_waves(text, &self.kernel.name, edits);
        }
        let kernels = shown.iter().map(|name| NameGlob::literal(name)).collect::<Result<_, _>>()?;
        rebuilder.measure(&modules.replaced_by(text.into()), &plan, Filter { kernels, targets: Vec::new() })
    }

    fn unneeded(&self) -> Vec<String> {
        let unit = self.subject.unit;
        let dropped = || {
            let splitter =
                ModuleSplitter::new(unit.as_written()?, unit.program.as_ref()?, unit.codegen()?.release());
            Some(splitter.dropped_from(splitter.partitions(&[self.kernel.function?], 1)?.first()?))
        };
        dropped().unwrap_or_default()
    }
}

/// The position in `after` of a kernel of `before`. An added line renames the OpenMP regions below it, but keeps their order.
pub fn counterpart(before: &Unit, kernel: &Kernel, after: &Unit) -> Option<usize> {
    let rank_of = |unit: &Unit, id| unit.program.as_ref()?.kernels().position(|other| Some(other) == id);
    let is_renamed = before.language_of(kernel) == Language::OpenMp
        && before.kernels.len() + before.left_out.len() == after.kernels.len();
    if is_renamed && let Some(rank) = rank_of(before, kernel.function) {
        return after.kernels.iter().position(|other| rank_of(after, other.function) == Some(rank));
    }
    after.kernels.iter().position(|other| other.name == kernel.name)
}

/// What the instances of one template, or of one line of the source, have in common.
pub fn origin(kernel: &Function) -> String {
    let name = without_template_arguments(&short_name(&kernel.name));
    match &kernel.location {
        Some(place) => format!("{}/{}", place.directory, place.whole_line()),
        None if name.contains('<') && Framework::of(&kernel.name).is_none() => name,
        None => kernel.name.clone(),
    }
}

fn instances<'a>(written: &'a Program, kernel: &str) -> Vec<&'a str> {
    let kernels = || written.kernels().map(|id| &written[id]);
    let own = kernels().find(|other| other.name == kernel).map(origin);
    kernels().filter(|other| Some(origin(other)) == own).map(|other| other.name.as_str()).collect()
}

//! Compiles one kernel with edits made, and nothing that it does not need.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::Subject;
use super::rewrite::{Targets, front_end_options};
use super::trial::Trial;
use crate::analysis::{Detail, Filter, Kernel, Modules, Options, Plan, Unit, optimized, planned_unit};
use crate::explain::edit::Edit;
use crate::model::ModuleSplitter;
use crate::names::NameGlob;
use crate::support::problem::Problem;

type Rebuild = Arc<OnceLock<Result<Modules<'static>, Problem>>>;

/// The module as the front end makes it with other options. Its kernels share these.
#[derive(Default)]
pub struct Rebuilds(Mutex<FxHashMap<Vec<String>, Rebuild>>);

pub struct VariantCompiler<'a> {
    subject: &'a Subject<'a>,
    rebuilds: &'a Rebuilds,
    kernel: &'a Kernel,
    excerpt: OnceLock<Result<Vec<u8>, Problem>>,
}

impl<'a> VariantCompiler<'a> {
    pub fn new(subject: &'a Subject<'a>, rebuilds: &'a Rebuilds, kernel: &'a Kernel) -> Self {
        Self { subject, rebuilds, kernel, excerpt: OnceLock::new() }
    }

    /// `None` if the time is up.
    pub fn try_out(&self, edits: &[Edit]) -> Option<Result<Trial, Problem>> {
        (Instant::now() < self.subject.deadline).then(|| {
            let unit = match edits.iter().find_map(front_end_options) {
                Some(options) => self.rebuilt(options)?,
                None => self.edited(edits)?,
            };
            let is_same = |kernel: &Kernel| kernel.name == self.kernel.name && kernel.is_measured;
            let position = unit
                .kernels
                .iter()
                .position(is_same)
                .ok_or_else(|| Problem::input("it is then over a limit of the processor"))?;
            Ok(Trial::new(edits.to_vec(), unit, position))
        })
    }

    fn edited(&self, edits: &[Edit]) -> Result<Unit, Problem> {
        let Subject { modules, plan, unit, tools, .. } = self.subject;
        let codegen = unit.codegen().ok_or_else(|| Problem::input("it has no IR"))?;
        let excerpt = self.excerpt.get_or_init(|| modules.to_text(plan, codegen, self.unneeded(), tools));
        match self.edited_in(excerpt.as_ref().map_err(Problem::clone)?, edits) {
            // A compiler can fail on a part of a module that it takes whole.
            Err(_) if !self.unneeded().is_empty() => {
                self.edited_in(&modules.to_text(plan, codegen, Vec::new(), tools)?, edits)
            }
            outcome => outcome,
        }
    }

    fn edited_in(&self, excerpt: &[u8], edits: &[Edit]) -> Result<Unit, Problem> {
        let Subject { modules, plan, unit, tools, .. } = self.subject;
        let (Some(written), Some(codegen)) = (unit.as_written(), unit.codegen()) else {
            return Err(Problem::tool("it has no IR"));
        };
        let id = written
            .kernels()
            .find(|&id| written[id].name == self.kernel.name)
            .ok_or_else(|| Problem::input("the back end makes this kernel"))?;

        // The text is linked already, and an excerpt could make another choice of what the module leaves open.
        let mut plan = Plan::clone(plan);
        plan.options.link = false;
        plan.options.cpu = Some(codegen.cpu.value.clone());
        plan.options.opt_level = Some(codegen.opt_level.value);
        let mut text = Targets::of(written, id).apply(edits, excerpt, &mut plan);
        if edits.iter().any(|edit| matches!(edit, Edit::Inline(_))) {
            text = optimized(&text, &plan, codegen, tools)?;
        }
        self.measure(&modules.replaced_by(text.into()), &plan)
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

    fn rebuilt(&self, options: Vec<String>) -> Result<Unit, Problem> {
        let Subject { modules, tools, .. } = self.subject;
        let shared = self
            .rebuilds
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(options.clone())
            .or_default()
            .clone();
        let modules =
            shared.get_or_init(|| modules.rebuilt_with(&options, tools)).as_ref().map_err(Problem::clone)?;
        self.measure(modules, &modules.plan_to_compile(None, self.subject.options, tools)?)
    }

    fn measure(&self, modules: &Modules<'_>, plan: &Plan) -> Result<Unit, Problem> {
        let filter = Filter { kernels: vec![NameGlob::literal(&self.kernel.name)?], targets: Vec::new() };
        let options = Options {
            filter,
            detail: Detail::Program,
            pressure: false,
            lists_source: false,
            ..self.subject.options.clone()
        };
        planned_unit(modules, plan, &options, self.subject.tools)
    }
}

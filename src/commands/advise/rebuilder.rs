//! Builds the modules of a run again with changes, each variation once, until the time is up.

use std::sync::Arc;
use std::time::Instant;

use super::cache::Cache;
use super::source::Variation;
use crate::analysis::{Detail, Filter, Modules, Options, Plan, Unit, planned_unit};
use crate::compilers::TemporaryFolder;
use crate::compilers::toolchain::Tools;
use crate::support::problem::Problem;

/// `None` if the time was up.
pub type Built = Option<Result<Arc<Unit>, Problem>>;

pub struct Rebuilder<'a> {
    /// Also those for targets that were not asked about, as an edit reaches them too.
    pub modules: &'a [Modules<'static>],
    /// No source of the build is missing from `modules`.
    pub is_whole_build: bool,
    pub options: &'a Options,
    pub tools: &'a Tools,
    /// No variant is begun after this.
    pub deadline: Instant,
    /// By the module's name.
    pub builds: Cache<(String, Variation), Result<Arc<Unit>, Problem>>,
}

impl Rebuilder<'_> {
    pub fn has_time(&self) -> bool {
        Instant::now() < self.deadline
    }

    /// All the kernels of a module, as its own command makes them with this variation.
    pub fn build(&self, modules: &Modules<'_>, variation: &Variation) -> Built {
        let key = (modules.source.clone(), variation.clone());
        if !self.has_time() {
            return self.builds.get(&key);
        }
        Some(self.builds.get_or_make(&key, || self.compile(modules, variation).map(Arc::new)))
    }

    /// All the kernels of a module as it is. An edit that was begun in time is compared with them, however late.
    pub fn unchanged(&self, modules: &Modules<'_>) -> Result<Arc<Unit>, Problem> {
        let key = (modules.source.clone(), Variation::default());
        self.builds.get_or_make(&key, || self.measure_all(modules).map(Arc::new))
    }

    fn compile(&self, modules: &Modules<'_>, variation: &Variation) -> Result<Unit, Problem> {
        // Generating the code can read the source again, so the copies stay until that is done.
        let overlay = TemporaryFolder::new()?;
        let mut copies = Vec::new();
        for (number, (path, text)) in variation.patch.files().enumerate() {
            copies.push((path, overlay.write(&format!("edited{number}"), text.as_bytes())?));
        }
        self.measure_all(&modules.rebuilt_with(&variation.arguments, &copies, self.tools)?)
    }

    fn measure_all(&self, modules: &Modules<'_>) -> Result<Unit, Problem> {
        self.measure(modules, &modules.plan_to_compile(None, self.options, self.tools)?, Filter::default())
    }

    pub fn measure(&self, modules: &Modules<'_>, plan: &Plan, filter: Filter) -> Result<Unit, Problem> {
        let options = Options {
            filter,
            detail: Detail::Calls,
            pressure: false,
            lists_source: false,
            ..self.options.clone()
        };
        planned_unit(&modules.with_all_kernels(), plan, &options, self.tools)
    }
}

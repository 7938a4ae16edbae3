//! The list of lints. Each has a check in `checks` and a folder of its name in `rules/lints`.

use super::checks::*;
use super::context::Context;
use super::draft::Drafts;
use super::finding::Level;

#[derive(Debug)]
pub struct Rule {
    pub name: &'static str,
    /// Unless configured otherwise.
    pub level: Level,
    page: &'static str,
    /// IR that draws the finding. A first line `; options: …` gives what it must be linted with.
    pub bad_example: &'static str,
    /// The bad example, mended.
    pub good_example: &'static str,
    pub(super) check: for<'a> fn(&Context<'a>) -> Drafts<'a>,
}

macro_rules! rules {
    ($($name:literal $level:ident $module:ident,)*) => {
        pub static RULES: &[Rule] = &[$(Rule {
            name: $name,
            level: Level::$level,
            page: include_str!(concat!("../../../rules/lints/", $name, "/README.md")),
            bad_example: include_str!(concat!("../../../rules/lints/", $name, "/bad.ll")),
            good_example: include_str!(concat!("../../../rules/lints/", $name, "/good.ll")),
            check: $module::check,
        }),*];
    };
}

rules! {
    "stack-overflow" Error stack_overflow,
    "false-norecurse" Error false_norecurse,
    "scratch-limit" Error scratch_limit,
    "lds-limit" Error lds_limit,
    "register-budget" Error register_budget,
    "unlaunchable-block" Error unlaunchable_block,
    "lds-unallocated" Error lds_unallocated,
    "alloca-address-space" Error alloca_address_space,
    "premature-spill" Error premature_spill,
    "needless-dynamic-stack" Warning needless_dynamic_stack,
    "recursion" Warning recursion,
    "external-call" Warning external_call,
    "indirect-call" Warning indirect_call,
    "dynamic-alloca" Warning dynamic_alloca,
    "unexplained-dynamic-stack" Warning unexplained_dynamic_stack,
    "assumed-stack-size" Warning assumed_stack_size,
    "under-reported-stack" Warning under_reported_stack,
    "scratch-reallocation" Warning scratch_reallocation,
    "register-spill" Warning register_spill,
    "stale-attribute" Warning stale_attribute,
    "cold-path-scratch" Note cold_path_scratch,
    "lds-forced-inline" Note lds_forced_inline,
    "needless-flat-scratch-init" Note needless_flat_scratch_init,
    "likely-spill" Note likely_spill,
    "spill-in-loop" Note spill_in_loop,
    "array-in-scratch" Note array_in_scratch,
    "array-in-lds" Note array_in_lds,
    "low-occupancy" Note low_occupancy,
    "hostcall" Note hostcall,
}

/// A name that sets the level of all these lints.
pub const PERFORMANCE: &str = "performance";
const ABOUT_PERFORMANCE: [&str; 6] =
    ["likely-spill", "spill-in-loop", "array-in-scratch", "array-in-lds", "low-occupancy", "hostcall"];

impl Rule {
    pub fn named(name: &str) -> Option<&'static Self> {
        RULES.iter().find(|rule| rule.name == name)
    }

    pub fn group(&self) -> Option<&'static str> {
        ABOUT_PERFORMANCE.contains(&self.name).then_some(PERFORMANCE)
    }

    /// Markdown, without the examples.
    pub fn page(&self) -> &'static str {
        self.page
    }

    /// One line: the first after the page's title.
    pub fn summary(&self) -> &'static str {
        self.page.lines().skip(1).find(|line| !line.is_empty()).unwrap_or_default()
    }
}

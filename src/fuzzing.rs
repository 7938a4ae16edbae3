//! Entry points for the fuzzers in `.fuzz/`. Each panics if a parser does, or if it breaks a promise.

use crate::analysis::Metric;
use crate::analysis::{self, Detail, Options, Report};
use crate::codeobject;
use crate::commands::gate::{Snapshot, baseline};
use crate::commands::lint;
use crate::compilers::worker::{Job, Llvm};
use crate::containers;
use crate::ir::llvm::Refusal;
use crate::ir::text::{self, bitcode};

/// Bundles, archives and host files: each gives device code or says why not.
pub fn containers(bytes: &[u8]) {
    let scan = containers::scan_buffer(&containers::Buffer::new("input", bytes), |_| Ok(()));
    assert!(!scan.results.is_empty() || !scan.problems.is_empty());
}

/// A code object's tables, descriptors and notes, and the launches and lints that follow from them.
pub fn code_object(bytes: &[u8]) {
    if codeobject::is_elf(bytes) {
        compiled(bytes);
    }
}

/// Assembly with its expressions and metadata, and the stacks and lints that follow from them.
pub fn assembly(bytes: &[u8]) {
    if !codeobject::is_elf(bytes) {
        compiled(bytes);
    }
}

fn compiled(bytes: &[u8]) {
    let options = Options { detail: Detail::Source, ..Options::default() };
    let Ok(unit) = analysis::compiled_unit("input", bytes, &options, &NoLlvm) else { return };
    let report = Report { units: vec![unit], ..Report::default() };
    lint::check(&report, &options, &lint::LintOptions::default(), &[]);
    let snapshot = Snapshot::of_figures(&report, &Metric::LIMITED.iter().copied().collect());
    if !snapshot.is_empty() {
        reads_back(&snapshot);
    }
}

/// What happens to IR before LLVM sees it. Respelling must keep line numbers.
pub fn respelling(bytes: &[u8]) {
    bitcode::writer(bytes);
    bitcode::triple(bytes);
    let lines = |text: &[u8]| memchr::memchr_iter(b'\n', text).count();
    if let Some((respelled, _)) = text::respell(bytes, |word| word.len() % 2 == 0) {
        assert_eq!(lines(&respelled), lines(bytes));
    }
}

/// A baseline that is accepted can be written and read again.
pub fn baseline(bytes: &[u8]) {
    baseline::resembles(bytes);
    if let Ok(snapshot) = baseline::parse(bytes) {
        reads_back(&snapshot);
    }
}

fn reads_back(snapshot: &Snapshot) {
    let text = baseline::to_text(snapshot);
    let again = baseline::parse(text.as_bytes()).unwrap_or_else(|cause| panic!("{cause}\n{text}"));
    assert_eq!(baseline::to_text(&again), text);
}

struct NoLlvm;

impl Llvm for NoLlvm {
    fn share(&self, _: crate::compilers::worker::Interrupt) -> Box<dyn Llvm> {
        Box::new(Self)
    }

    fn run(&self, _: &Job<'_>) -> Result<Vec<u8>, Refusal> {
        Err(Refusal::of_tool("there is no LLVM"))
    }
}

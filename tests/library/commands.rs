//! Each command through the library gives what the command line gives.

use scratchlint::{
    Analyzer, CauseKind, ChangeKind, GateOptions, Input, Level, LintOptions, NoteKind, Origin, Problem,
    ProblemKind, ReportOptions, Status,
};
use serde_json::to_value;

use crate::support::Folder;

fn analyzer() -> Analyzer {
    Analyzer::with_worker(env!("CARGO_BIN_EXE_scratchlint-llvm"))
}

/// A folder with a kernel that overflows, and with its repair. Gives the full paths of both.
fn example() -> (Folder, String, String) {
    let folder = Folder::new();
    let [bad, good] =
        ["bad", "good"].map(|name| folder.copy(&format!("rules/lints/stack-overflow/{name}.ll")));
    (folder, bad.display().to_string(), good.display().to_string())
}

#[test]
fn results_serialize_as_the_json_of_the_commands() -> Result<(), Problem> {
    let (folder, bad, good) = example();
    let config =
        folder.write("limits.toml", "[launch]\nstack-limit = 512\n[[budget]]\nscratch = 0\nkernel = 'none'");
    let analyzer = analyzer().config(&config)?.device("MI300X")?.cpu("gfx942")?;
    let (new, old) = (Input::paths([&bad]), Input::paths([&good]));
    let kept = folder.path("kept");
    macro_rules! same {
        ($result:expr, $($command:tt)*) => {
            let result = $result?;
            let options = format!("--config {} --device MI300X --cpu gfx942 --format json", config.display());
            let outcome = folder.scratchlint(&format!("{} {options}", format!($($command)*)));
            assert_eq!(to_value(&result).unwrap(), outcome.json());
            assert_eq!(result.status() as i32, outcome.code);
        };
    }
    same!(analyzer.report(&new), "report {bad}");
    let mut with_functions = ReportOptions::default();
    with_functions.functions = true;
    same!(analyzer.report_with(&new, &with_functions), "report --functions {bad}");
    same!(analyzer.report(&Input::paths([&bad, "absent"])), "report {bad} absent");
    same!(analyzer.why(&new), "why {bad}");
    same!(analyzer.lint(&new, &LintOptions::default()), "lint {bad}");
    same!(analyzer.compare(&new, None, Some("0")), "compare {bad} --tolerance 0");
    same!(analyzer.baseline(&old, &["lds"], Some(&kept)), "baseline {good} --also lds -o {}", kept.display());
    same!(
        analyzer.gate(&new, &old, &GateOptions::default().ratchet(true)),
        "gate {bad} --against {good} --ratchet"
    );
    Ok(())
}

#[test]
fn measuring_gives_the_registers_that_llc_gives() -> Result<(), Problem> {
    let (folder, bad, _) = example();
    let kernel = analyzer().cpu("gfx942")?.measure(true).report(&Input::paths([&bad]))?.kernels().remove(0);
    let listing = folder.run("llc-22 -mcpu=gfx942 bad.ll -o -");
    let stated = |key: &str| listing.split(key).nth(1)?.split_whitespace().next()?.parse().ok();
    assert_eq!(kernel.origin, Origin::Measured);
    assert_eq!((kernel.vgprs, kernel.sgprs), (stated(".vgpr_count:"), stated(".sgpr_count:")));
    assert!(kernel.vgprs.is_some() && kernel.occupancy.is_some());
    Ok(())
}

#[test]
fn findings_tell_their_target_and_source_and_take_levels() -> Result<(), Problem> {
    let (folder, _, _) = example();
    let objects = ["gfx90a", "gfx1100"].map(|cpu| {
        folder.run(&format!("llc-22 -mcpu={cpu} -filetype=obj -stack-size-section bad.ll"));
        folder.read("bad.o")
    });
    let input = Input::bytes("first", &objects[0]).and_bytes("second", &objects[1]);
    let lints = analyzer().lint(&input, &LintOptions::default())?;
    let errors = lints.findings().into_iter().filter(|finding| finding.level == Level::Error);
    let places: Vec<String> =
        errors.map(|finding| format!("{} {}", finding.source, finding.target)).collect();
    assert_eq!(
        (lints.status(), places),
        (Status::Failed, vec!["first gfx90a".into(), "second gfx1100".into()])
    );

    let lenient = LintOptions::default().level("stack-overflow", Some(Level::Warning))?;
    assert_eq!(analyzer().lint(&input, &lenient)?.status(), Status::Clean);
    assert_eq!(analyzer().lint(&input, &lenient.deny_warnings(true))?.status(), Status::Failed);
    Ok(())
}

#[test]
fn a_gate_works_from_memory_and_an_explanation_has_its_causes() -> Result<(), Problem> {
    let module = |body: &str| {
        let kernel = format!("define amdgpu_kernel void @k() {{ {body}\n ret void }}");
        format!("target triple = \"amdgcn-amd-amdhsa\"\ndeclare void @elsewhere()\n{kernel}")
    };
    let (old, new) = (module(""), module("call void @elsewhere()"));
    let (analyzer, new) = (analyzer(), Input::bytes("new", new.as_bytes()));
    let baseline = analyzer.baseline(&Input::bytes("old", old.as_bytes()), &[], None)?;
    let against = Input::bytes("baseline", baseline.text().unwrap().as_bytes());
    let gate = analyzer.gate(&new, &against, &GateOptions::default())?;
    let change = gate.changes().remove(0);
    assert_eq!(
        (gate.status(), change.kind, change.metric),
        (Status::Failed, ChangeKind::Regression, "dynamic_stack")
    );

    let cause = analyzer.why(&new)?.kernels().remove(0).causes.remove(0);
    assert_eq!((cause.kind, cause.path), (CauseKind::ExternalCall, vec!["k".into(), "elsewhere".into()]));
    Ok(())
}

#[test]
fn problems_and_notes_have_kinds() -> Result<(), Problem> {
    let (_folder, bad, _) = example();
    let input = Input::paths([&bad]);
    let kind = |analyzer: Analyzer, input| analyzer.report(input).map(|report| report.problems()[0].kind);
    let (absent, nothing) = (Input::paths(["absent"]), Input::default());
    assert_eq!(kind(analyzer(), &absent)?, ProblemKind::Input);
    assert_eq!(kind(analyzer().kernel("none")?, &input)?, ProblemKind::NoKernel);
    assert_eq!(kind(Analyzer::with_worker("absent"), &input)?, ProblemKind::Tool);
    assert_eq!(kind(analyzer(), &nothing).unwrap_err().kind, ProblemKind::Setting);
    assert_eq!(analyzer().device("toaster").err().map(|problem| problem.kind), Some(ProblemKind::Setting));

    let notes = analyzer().cpu("gfx1100")?.device("MI300X")?.report(&input)?.notes();
    assert!(notes.iter().any(|note| note.kind == NoteKind::IdleSetting), "{notes:?}");
    Ok(())
}

//! A program written against the first release, which must go on compiling and working.

use scratchlint::{Analysis, Analyzer, Bound, Finding, Kernel, Level, Problem};

use crate::support::{Folder, named};

#[test]
fn the_first_surface_stands() -> Result<(), Problem> {
    let folder = Folder::new();
    let module = folder.copy("rules/lints/stack-overflow/bad.ll");
    let analyzer: Analyzer = Analyzer::in_process()
        .llvm(22)
        .cpu("gfx942")?
        .code_object_version(5)
        .opt_level(2)
        .runtime("hip")?
        .stack_limit(2048);
    let analysis: Analysis = analyzer.analyze_paths(&[&module]).clone();
    let Analysis { kernels, findings, problems, notes, .. } = &analysis;
    let _: (&Vec<Kernel>, &Vec<Finding>, &Vec<Problem>, &Vec<String>) = (kernels, findings, problems, notes);
    assert!(problems.is_empty() && !analysis.is_clean());

    let Kernel { name, source, target, scratch_bytes, dynamic_stack, lds_bytes, granted_bytes, .. } =
        &kernels[0];
    assert_eq!(
        (source.as_str(), target.as_str(), *granted_bytes),
        (module.to_str().unwrap(), "gfx942", 2048)
    );
    folder.run("llc-22 -mcpu=gfx942 --amdhsa-code-object-version=5 -filetype=obj bad.ll");
    let compiled = folder.scratchlint("report bad.o --format json").exits(0).json();
    let compiled = named(&compiled["kernels"], name);
    assert_eq!(compiled["dynamic_stack"].as_bool(), *dynamic_stack);
    assert_eq!(
        (compiled["scratch_bytes"].as_u64(), compiled["lds_bytes"].as_u64()),
        (Some(*scratch_bytes), Some(*lds_bytes))
    );
    let _: (bool, u64, Bound) = (kernels[0].scratch_exact, kernels[0].needed_bytes, kernels[0].needed_bound);

    let overflow = findings.iter().find(|finding| finding.rule == "stack-overflow").unwrap();
    let _: (&String, &String, &Option<String>) = (&overflow.message, &overflow.remedy, &overflow.location);
    assert_eq!((overflow.level, &overflow.name, &overflow.path[0]), (Level::Error, name, name));

    let Problem { place, message, .. } = Analyzer::new().analyze_bytes("junk", b"junk").problems.remove(0);
    assert!(place == "junk" && !message.is_empty());
    Ok(())
}

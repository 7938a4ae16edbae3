//! Generated programs, against a compiler that runs now.

use std::ops::Range;

use crate::generate;
use crate::score::{Score, answer, compilers};
use crate::support::{FORKS, Folder, Outcome, named};

fn llvm_in(compiler: &str) -> u32 {
    let fork = FORKS.iter().find(|(name, _)| *name == compiler);
    fork.map_or_else(|| compiler.parse().unwrap(), |&(_, llvm)| llvm)
}

/// Writes the modules that `compiler` compiles, each with its `.o` and `.s`, and returns their stems.
fn compiled(
    folder: &Folder,
    compiler: &str,
    seeds: Range<u64>,
    options: &str,
    forms: &[(&str, &str)],
) -> Vec<String> {
    let count = seeds.clone().count();
    let compiles = |stem: &String| {
        forms.iter().all(|(form, extension)| {
            let arguments = format!("{options} -filetype={form} -o {stem}.{extension} {stem}.ll");
            let mut llc = folder.command(format!("llc-{compiler}"));
            Outcome::of(llc.env("LLVM_DISABLE_SYMBOLIZATION", "1").args(arguments.split(' '))).code == 0
        })
    };
    let write = |seed| {
        folder.write(&format!("{seed}.ll"), generate::module(seed, llvm_in(compiler), false));
        seed.to_string()
    };
    let stems: Vec<String> = seeds.map(write).filter(compiles).collect();
    // Some releases crash on some valid modules. A generator that they mostly refuse would prove nothing.
    assert!(stems.len() * 2 > count, "llc-{compiler} compiled only {} of {count} modules", stems.len());
    stems
}

fn with_extension(stems: &[String], extension: &str) -> String {
    stems.iter().map(|stem| format!("{stem}.{extension} ")).collect()
}

fn score_into(score: &mut Score, compiler: &str, cpu: &str, seeds: Range<u64>, extra: &str) {
    let cfi = if extra.contains("--spill-cfi") { " -amdgpu-spill-cfi-saved-regs" } else { "" };
    let folder = Folder::new();
    let stems = compiled(&folder, compiler, seeds, &format!("-mcpu={cpu}{cfi}"), &[("obj", "o")]);
    let report = |files: String| folder.scratchlint(&format!("report --format json {files}")).exits(0).json();
    let real = report(with_extension(&stems, "o"));
    let predicted = report(format!("--llvm {compiler} --cpu {cpu} {extra} {}", with_extension(&stems, "ll")));
    for kernel in real["kernels"].as_array().unwrap() {
        let source = kernel["source"].as_str().unwrap().replace(".o", ".ll");
        let is_same =
            |other: &&serde_json::Value| other["source"] == *source && other["name"] == kernel["name"];
        score.add(
            &format!("seed {} {cpu}{cfi}", source.trim_end_matches(".ll")),
            compiler,
            predicted["kernels"].as_array().unwrap().iter().find(is_same).unwrap(),
            answer(kernel),
        );
    }
}

#[test]
fn predictions_equal_llc_22() {
    let mut score = Score::default();
    score_into(&mut score, "22", "gfx900", 0..40, "");
    score_into(&mut score, "22", "gfx942", 40..60, "");
    score_into(&mut score, "22", "gfx1100", 60..80, "");
    score.assert_known_misses("generated");
}

#[test]
fn measured_figures_are_all_right() {
    let mut score = Score::default();
    score_into(&mut score, "22", "gfx90a", 100..120, "--measure");
    score_into(&mut score, "19", "gfx900", 120..130, "--measure --llc llc-19");
    score.assert_all_right();
    assert_eq!(score.labelled_exact, score.kernels);
}

/// With real frames, the model's own sums and register maxima must be the compiler's.
#[test]
fn measured_frames_and_registers_propagate_as_in_llc() {
    let folder = Folder::new();
    let stems = compiled(&folder, "22", 200..225, "-mcpu=gfx900", &[("obj", "o")]);
    for stem in stems {
        let real = folder.scratchlint(&format!("report --format json {stem}.o")).exits(0).json();
        let measured = folder
            .scratchlint(&format!("report --format json --functions --measure --cpu gfx900 {stem}.ll"))
            .exits(0)
            .json();
        for kernel in real["kernels"].as_array().unwrap() {
            let function = named(&measured["functions"], kernel["name"].as_str().unwrap());
            assert_eq!(
                (&function["total_bytes"], &function["vgprs"]),
                (&kernel["scratch_bytes"], &kernel["vgprs"]),
                "seed {stem}: {function}"
            );
        }
    }
}

/// The assembler's values of each function's `.set` lines, which the object keeps only for kernels.
fn check_flags(release: u32, seeds: Range<u64>) {
    let folder = Folder::new();
    let stems = compiled(&folder, &release.to_string(), seeds, "-mcpu=gfx900", &[("asm", "s")]);
    let report = folder.scratchlint(&format!(
        "report --format json --functions --llvm {release} --cpu gfx900 {}",
        with_extension(&stems, "ll")
    ));
    let mut checked = 0;
    for function in report.exits(0).json()["functions"].as_array().unwrap() {
        let assembly =
            String::from_utf8(folder.read(&function["source"].as_str().unwrap().replace(".ll", ".s")))
                .unwrap();
        for flag in ["has_recursion", "has_dyn_sized_stack", "has_indirect_call"] {
            // An internal function that nothing calls is not emitted.
            if let Some(real) = evaluate(&assembly, &format!("{}.{flag}", function["name"].as_str().unwrap()))
            {
                assert_eq!(function[flag], real, "{flag} of {function}");
                checked += 1;
            }
        }
    }
    assert!(checked > 10 * stems.len());
}

/// A flag is `0`, `1`, or `or(...)` of those and of other flags.
fn evaluate(assembly: &str, symbol: &str) -> Option<bool> {
    let definition = |line: &str| {
        Some(
            line.trim()
                .strip_prefix(".set ")?
                .trim_start_matches(".L")
                .strip_prefix(symbol)?
                .strip_prefix(", ")?
                .to_owned(),
        )
    };
    let value = assembly.lines().find_map(definition)?;
    let mut terms = value.trim_start_matches("or(").trim_end_matches(')').split(", ");
    Some(terms.any(|term| term == "1" || evaluate(assembly, term.trim_start_matches(".L")) == Some(true)))
}

#[test]
fn function_flags_equal_the_set_lines() {
    check_flags(22, 300..340);
}

#[test]
#[ignore = "needs every release: make conformance"]
fn every_release() {
    let mut score = Score::default();
    for compiler in compilers("10-24") {
        let release = llvm_in(&compiler);
        score_into(&mut score, &compiler, "gfx900", 1000..1060, "");
        score_into(&mut score, &compiler, if release < 13 { "gfx1010" } else { "gfx90a" }, 1060..1080, "");
        score_into(&mut score, &compiler, if release < 12 { "gfx803" } else { "gfx1030" }, 1080..1100, "");
        println!("generated, up to LLVM {compiler}: {score}");
    }
    score.assert_known_misses("generated-upstream");
    for release in 20..=21 {
        check_flags(release, 300..340);
    }
}

#[test]
#[ignore = "needs AMD's fork: make conformance"]
fn every_fork() {
    let mut score = Score::default();
    for (compiler, _) in FORKS {
        score_into(&mut score, compiler, "gfx900", 1000..1030, "");
        score_into(&mut score, compiler, "gfx90a", 1030..1060, "--spill-cfi-saved-regs");
        score_into(&mut score, compiler, "gfx1100", 1060..1090, "--spill-cfi-saved-regs");
    }
    println!("generated, ROCm: {score}");
    score.assert_known_misses("generated-rocm");
}

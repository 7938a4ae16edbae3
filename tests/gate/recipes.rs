//! The examples, run as their readers would run them.

use crate::builds::*;
use crate::support::{Folder, Outcome};

fn shell(folder: &Folder, script: &str) -> Outcome {
    folder.shell(&format!("export CXX=clang++-22 GITHUB_STEP_SUMMARY=summary.md\n{script}"))
}

/// The lines of a CI job that run scratchlint.
fn commands(folder: &Folder, job: &str) -> Vec<String> {
    let job = String::from_utf8(std::fs::read(folder.copy(job)).unwrap()).unwrap();
    job.lines()
        .filter_map(|line| {
            Some(line[line.find("scratchlint gate").or(line.find("scratchlint lint"))?..].to_owned())
        })
        .collect()
}

#[test]
fn a_hip_project_passes_a_new_parameter_type_and_fails_a_recursive_helper() {
    let folder = Folder::new();
    for file in ["CMakeLists.txt", "scratchlint.cmake", "kernels.hip"] {
        folder.copy(&format!("examples/cmake/{file}"));
    }
    let test = "cmake --build build --clean-first && ctest --test-dir build --output-on-failure";
    shell(&folder, "cmake -B build && cmake --build build --target kernels.baseline").exits(0);
    let source = text(&folder, "kernels.hip");
    let jobs = [commands(&folder, "examples/ci/github.yml"), commands(&folder, "examples/ci/gitlab.yml")];
    let exits = |job: &[String]| Vec::from_iter(job.iter().map(|line| shell(&folder, line).code));

    folder.write("kernels.hip", source.replace("float factor", "double factor"));
    shell(&folder, test).exits(0);
    let outcome = gate(&folder, "build/libkernels.a --against kernels.baseline").exits(0);
    assert_eq!(changes(&outcome), NO_CHANGES);
    assert_eq!(outcome.json()["renames"][0]["name"], "_Z5scalePfd");
    assert_eq!([exits(&jobs[0]), exits(&jobs[1])], [vec![0; 4], vec![0; 4]]);

    folder.write("kernels.hip", format!("#define RECURSIVE\n{source}"));
    let failed = shell(&folder, test);
    assert_ne!(failed.code, 0);
    assert_has(&failed.stdout, "regression: sum_trees(Node const*, int*)");
    assert_has(&failed.stdout, "gains a dynamic stack [gfx1100, gfx90a]");
    assert_eq!([exits(&jobs[0]), exits(&jobs[1])], [vec![1, 0, 0, 0], vec![0, 0, 1, 0]]);
    #[cfg(feature = "llvm")]
    assert_has(shell(&folder, &jobs[0][0]).stdout, "::error file=kernels.hip,line=");
    assert_has(text(&folder, "summary.md"), "**Failed:**");
}

//! Kernels' names: as other tools spell them, as they are pasted, and as labels.

use serde_json::Value;

use crate::support::{Folder, list};

const HIP: &str = "clang-22 -x hip -nogpuinc -nogpulib -O3 --offload-arch=gfx942 --offload-device-only -g";

fn built(framework: &str) -> Folder {
    let folder = Folder::new();
    folder.copy("tests/lint/launchers.hip");
    folder.run(&format!("{HIP} -DFRAMEWORK={framework} -c launchers.hip -o k.o"));
    folder
}

fn texts<'a>(document: &'a Value, key: &str) -> Vec<&'a str> {
    list(&document["kernels"]).iter().map(|kernel| kernel[key].as_str().unwrap()).collect()
}

fn selected(folder: &Folder, name: &str) -> Vec<String> {
    let mut command = folder.command(env!("CARGO_BIN_EXE_scratchlint"));
    let outcome =
        crate::support::Outcome::of(command.args(["report", "k.o", "--format=json", "--kernel", name]));
    texts(&outcome.exits(0).json(), "name").into_iter().map(str::to_owned).collect()
}

#[test]
fn a_name_is_llvms_and_selects_its_kernel_in_any_demanglers_spelling() {
    let folder = built("framework");
    let report = folder.json("report k.o");
    for (symbol, demangled) in texts(&report, "name").into_iter().zip(texts(&report, "demangled")) {
        assert_eq!(demangled, folder.run(&format!("llvm-cxxfilt-22 {symbol}")).trim());
        let descriptor = format!("{symbol}.kd");
        let spellings =
            ["llvm-cxxfilt-22", "c++filt"].map(|tool| folder.run(&format!("{tool} {descriptor}")));
        for name in [demangled, &descriptor, spellings[0].trim(), spellings[1].trim()] {
            assert_eq!(selected(&folder, name), [symbol], "{name}");
        }
    }
}

#[test]
fn a_namespace_can_be_left_out_unless_that_is_ambiguous() {
    let folder = built("framework");
    assert_eq!(selected(&folder, "sweep").len(), 2);
    let error = folder.scratchlint("report k.o --kernel plain").exits(2).stderr;
    assert!(error.contains("`other::plain` and `solver::plain`"), "{error}");
    folder.write(
        "scratchlint.toml",
        "[[lint.override]]\nkernel = \"plain\"\nlevels = { register-spill = \"off\" }\n",
    );
    assert!(folder.scratchlint("lint k.o").exits(2).stderr.contains("`other::plain`"));
}

#[test]
fn a_budget_in_an_earlier_spelling_still_holds() {
    let folder = built("framework");
    for glob in ["solver::sweep<(unsigned int)128, Pair<double>, Pair<*> >", r"*react*\{lambda(int)#2\}*"] {
        folder.write("scratchlint.toml", format!("[[budget]]\nkernel = '{glob}'\nsgprs = 1\n"));
        let findings = folder.scratchlint("lint k.o --format json").exits(1).json();
        let errors = list(&findings["findings"]).iter().filter(|finding| finding["level"] == "error");
        assert_eq!(errors.count(), 1, "{glob}");
    }
}

#[test]
fn a_launcher_goes_by_the_users_function_and_line() {
    for framework in ["framework", "Kokkos"] {
        let folder = built(framework);
        folder.run(&format!("{HIP} -DFRAMEWORK={framework} -S -emit-llvm launchers.hip -o k.ll"));
        let source = String::from_utf8(folder.read("launchers.hip")).unwrap();
        let line =
            |label: &str| source.lines().position(|line| line.ends_with(&format!("// {label}"))).unwrap() + 1;
        for input in ["k.o", "k.ll"] {
            let table = folder.scratchlint(&format!("report {input}")).exits(0).stdout;
            for label in ["react", "react (lambda 2)"] {
                assert!(table.contains(&format!("{label} at launchers.hip:{} ", line(label))), "{table}");
            }
            assert!(
                table.contains("solver::sweep<128u, …> ") && table.contains("solver::sweep<256u, …> "),
                "{table}"
            );
        }
        assert_eq!(selected(&folder, "react").len(), 2);
        let findings = folder.json("lint k.o");
        let spill =
            list(&findings["findings"]).iter().find(|finding| finding["rule"] == "register-spill").unwrap();
        let remedy = spill["remedy"].as_str().unwrap();
        assert_eq!(remedy.contains("Kokkos::LaunchBounds<"), framework == "Kokkos", "{remedy}");
    }
}

#[test]
fn the_launchers_of_one_functor_go_by_their_tags() {
    let folder = built("Kokkos -DTAGS");
    let report = folder.json("report k.o --kernel Phases");
    assert_eq!(texts(&report, "label"), ["Phases (Gather)", "Phases (Scatter)"]);
    assert_eq!(selected(&folder, "Phases (Scatter)"), texts(&report, "name")[1..]);
}

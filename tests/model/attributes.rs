//! Inferred attributes, against `opt -passes=amdgpu-attributor`.

use std::collections::BTreeMap;

use regex::Regex;

use crate::generate;
use crate::support::{Folder, named, repository};

const INFERRED: [&str; 6] = [
    "amdgpu-flat-work-group-size",
    "uniform-work-group-size",
    "amdgpu-no-flat-scratch-init",
    "amdgpu-no-agpr",
    "amdgpu-agpr-alloc",
    "amdgpu-no-lds-kernel-id",
];

fn check(release: u32, cpu: &str, modules: impl Iterator<Item = String>) {
    let definition = Regex::new(r"(?m)^define [^@]*@(\w+)\(.*\)[^#\n]*(#\d+)").unwrap();
    let pair = Regex::new(r#""([\w-]+)"(?:="([^"]*)")?"#).unwrap();
    let (folder, mut checked) = (Folder::new(), 0);
    for module in modules {
        folder.write("module.ll", &module);
        let real = folder.run(&format!(
            "opt-{release} -mcpu={cpu} -S -passes=amdgpu-attributor,amdgpu-lower-module-lds module.ll"
        ));
        let report = folder
            .scratchlint(&format!("report --functions --format json --llvm {release} --cpu {cpu} module.ll"))
            .exits(0)
            .json();
        for found in definition.captures_iter(&real) {
            let group =
                real.lines().find(|line| line.starts_with(&format!("attributes {} ", &found[2]))).unwrap();
            let pairs = pair
                .captures_iter(group)
                .map(|pair| (pair[1].to_owned(), pair.get(2).map_or("", |value| value.as_str()).to_owned()));
            let expected: BTreeMap<String, String> =
                pairs.filter(|(name, _)| INFERRED.contains(&name.as_str())).collect();
            assert_eq!(
                named(&report["functions"], &found[1])["attributes"],
                serde_json::json!(expected),
                "{} in\n{module}",
                &found[1]
            );
            checked += 1;
        }
    }
    assert!(checked > 0);
}

fn probes() -> impl Iterator<Item = String> {
    let names = [
        "attributes_propagation",
        "flat_scratch_init",
        "call_external",
        "call_alias",
        "lds_transitive",
        "lds_dynamic",
        "recursion_mutual",
    ];
    names
        .into_iter()
        .map(|name| std::fs::read_to_string(repository(&format!("corpus/probes/{name}.ll"))).unwrap())
}

#[test]
fn probes_equal_the_attributor() {
    for (release, cpu) in [(22, "gfx90a"), (22, "gfx900"), (19, "gfx90a")] {
        check(release, cpu, probes());
    }
}

#[test]
fn generated_call_graphs_equal_the_attributor() {
    check(22, "gfx90a", (0..25).map(|seed| generate::module(seed, 22, true)));
    check(19, "gfx90a", (25..35).map(|seed| generate::module(seed, 19, true)));
}

#[test]
#[ignore = "needs every release: make conformance"]
fn every_release_since_19() {
    for release in 19..=22 {
        check(
            release,
            "gfx90a",
            probes().chain((100..200).map(|seed| generate::module(seed, release, true))),
        );
    }
}

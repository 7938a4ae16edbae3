//! The range, the risk of spills and the claim to be exact, against `llc` on generated kernels that compute.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;
use serde_json::Value;

use crate::arithmetic;
use crate::support::{Folder, Outcome, list, number};

/// What a prediction claims that the compiled kernel contradicts.
pub fn false_claim(predicted: &Value, real: &Value) -> Option<String> {
    let size = number(&real["scratch_bytes"]);
    let least = number(&predicted["scratch_least_bytes"]);
    let most = predicted["scratch_most_bytes"].as_u64().unwrap_or(u64::MAX);
    if !(least..=most).contains(&size) {
        Some(format!("{size} is outside {least} to {most}"))
    } else if predicted["scratch_exact"] == true && predicted["scratch_bytes"] != size {
        Some(format!("{size} is not the exact {}", predicted["scratch_bytes"]))
    } else if predicted["spill_risk"] == "none" && size > 0 && number(&real["vgpr_spills"]) > 0 {
        Some("it spills at no risk".to_owned())
    } else {
        None
    }
}

/// Holds each kernel that `compiler` compiles to its prediction.
fn check(compiler: &str, seeds: Range<u64>) {
    let folder = Folder::new();
    let compile = |seed: u64| {
        let (module, cpu) = arithmetic::module(seed);
        folder.write(&format!("{seed}.ll"), module);
        let mut llc = folder.command(format!("llc-{compiler}"));
        llc.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        llc.args(format!("-mcpu={cpu} -filetype=obj {seed}.ll -o {seed}.o").split(' '));
        (Outcome::of(&mut llc).code == 0).then_some((cpu, seed))
    };
    let mut by_cpu: BTreeMap<&str, Vec<u64>> = BTreeMap::new();
    for (cpu, seed) in seeds.clone().into_par_iter().filter_map(compile).collect::<Vec<_>>() {
        by_cpu.entry(cpu).or_default().push(seed);
    }

    let mut false_claims = Vec::new();
    let mut with_scratch = 0;
    let mut without_risk = 0;
    for (cpu, seeds) in by_cpu {
        let files =
            |extension: &str| String::from_iter(seeds.iter().map(|seed| format!(" {seed}.{extension}")));
        let predicted = folder.json(&format!("report --llvm {compiler} --cpu {cpu}{}", files("ll")));
        let real = folder.json(&format!("report{}", files("o")));
        for real in list(&real["kernels"]) {
            let source = real["source"].as_str().unwrap().replace(".o", ".ll");
            let predicted =
                list(&predicted["kernels"]).iter().find(|kernel| kernel["source"] == source).unwrap();
            false_claims
                .extend(false_claim(predicted, real).map(|claim| format!("{source}, {cpu}: {claim}")));
            with_scratch += usize::from(real["scratch_bytes"] != 0);
            without_risk += usize::from(predicted["spill_risk"] == "none");
        }
    }
    assert!(false_claims.is_empty(), "in LLVM {compiler}:\n{}", false_claims.join("\n"));
    // Kernels that never spill, or a model that doubts them all, would prove nothing.
    let count = seeds.count();
    assert!(
        with_scratch * 6 > count && without_risk * 3 > count,
        "{with_scratch} and {without_risk} of {count}"
    );
}

#[test]
fn llcs_size_is_in_the_range() {
    check("22", 0..80);
}

#[test]
#[ignore = "slow: make conformance"]
fn so_it_is_for_many_more_kernels_and_other_releases() {
    check("22", 80..1100);
    check("19", 2000..2100);
    check("21", 2100..2200);
}

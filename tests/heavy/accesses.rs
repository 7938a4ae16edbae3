//! Scratch instructions from the object alone, against the lines and comments of `llc`'s assembly.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::support::{list, number};
use crate::{BUILT, built, stems};

/// A function, a line, a loop depth, and whether they are stores.
type Place = (String, u64, u64, bool);
type Counts = BTreeMap<Place, u64>;

/// All scratch instructions, and those that a comment calls a spill or a reload.
fn in_assembly(assembly: &str) -> (Counts, Counts) {
    let [start, depth_comment, access] = [
        r"^(\w+):\s*; @",
        r"(?:in Loop: Header=\S+|Loop Header:) Depth=(\d+)",
        r"^\s+(?:scratch|buffer)_(load|store)",
    ]
    .map(|pattern| Regex::new(pattern).unwrap());
    let (mut all, mut spills) = (Counts::new(), Counts::new());
    let (mut function, mut line, mut depth) = (String::new(), 0, 0);
    for text in assembly.lines() {
        if let Some(found) = start.captures(text) {
            function = found[1].into();
        } else if text.starts_with(".LBB") || text.starts_with("; %bb.") {
            depth = 0;
        } else if let Some(operands) = text.trim().strip_prefix(".loc") {
            line = operands.split_whitespace().nth(1).unwrap().parse().unwrap();
        }
        depth = depth_comment.captures(text).map_or(depth, |found| found[1].parse().unwrap());
        if let Some(found) = access.captures(text) {
            let place = (function.clone(), line, depth, &found[1] == "store");
            *spills.entry(place.clone()).or_default() += u64::from(text.contains("Folded"));
            *all.entry(place).or_default() += 1;
        }
    }
    (all, spills)
}

/// The same, by scratchlint.
fn explained(file: &str) -> (Counts, Counts) {
    let (mut all, mut spills, mut seen) = (Counts::new(), Counts::new(), BTreeSet::new());
    for kernel in list(&BUILT.json(&format!("why {file}"))["kernels"]) {
        // Kernels can share a callee.
        for access in
            list(&kernel["scratch_accesses"]).iter().filter(|access| seen.insert(access.to_string()))
        {
            for (key, is_store) in
                [("loads", false), ("stores", true)].into_iter().filter(|(key, _)| access[key] != 0)
            {
                let line = access["location"]["line"].as_u64().unwrap_or(0);
                let place = (
                    access["function"].as_str().unwrap().into(),
                    line,
                    number(&access["loop_depth"]),
                    is_store,
                );
                let is_spill = access["kind"] == "spill" || access["kind"] == "saved_register";
                *spills.entry(place.clone()).or_default() += if is_spill { number(&access[key]) } else { 0 };
                *all.entry(place).or_default() += number(&access[key]);
            }
        }
    }
    (all, spills)
}

#[test]
fn lines_and_loop_depths_are_those_of_the_assembly() {
    let mut deepest = 0;
    for stem in stems() {
        let (all, commented) = in_assembly(&String::from_utf8(BUILT.read(&format!("{stem}.s"))).unwrap());
        for file in [format!("{stem}.o"), format!("{stem}.s")] {
            let (found, spills) = explained(&file);
            assert_eq!(found, all, "{file}");
            // These programs have no stack objects. On RDNA the comments are missing within clauses.
            assert_eq!(spills, if stem.contains("gfx9") { &commented } else { &all }.clone(), "{file}");
        }
        deepest = all.keys().map(|place| place.2).fold(deepest, u64::max);
    }
    assert!(deepest >= 2);
}

const MIXED: &str = "__device__ NOINLINE static void hot(volatile float *p) {
      float v[200];
      _Pragma(\"unroll\") for (int i = 0; i < 200; i++) v[i] = p[i];
      _Pragma(\"unroll\") for (int i = 0; i < 200; i++) p[i] = v[i];
    }
    __global__ void k(float *p, int n) {
      float table[100];
      for (int i = 0; i < n; i++) table[i] = p[i];
      table[7] = 1;
      hot(p + LANE);
      p[LANE] = table[n / 2] + table[7];
    }";

#[test]
fn spills_of_a_callee_count_for_the_kernel() {
    let folder = built(MIXED, "-O2 --offload-arch=gfx90a");
    let remarks =
        folder.shell("llc-22 -mcpu=gfx90a -pass-remarks-missed=regalloc k.ll -o /dev/null").exits(0).stderr;
    let stores: u64 = remarks.split(" spills ").next().unwrap().rsplit(' ').next().unwrap().parse().unwrap();
    assert!(stores > 50);
    for input in ["k.o", "k.ll --measure"] {
        let kernel = &folder.json(&format!("why {input}"))["kernels"][0];
        assert_eq!(
            (&kernel["vgpr_spills"], &kernel["callee_vgpr_spills"]),
            (&0.into(), &stores.into()),
            "{input}"
        );
        for access in list(&kernel["scratch_accesses"]) {
            assert_eq!(access["kind"] == "object", access["function"] == kernel["name"]);
        }
        assert_eq!(folder.json(&format!("report {input}"))["kernels"][0]["callee_vgpr_spills"], stores);
        folder.scratchlint(&format!("lint {input} -D register-spill")).exits(1);
    }
}

#[test]
fn without_debug_information_they_are_given_by_offset() {
    let folder = built(MIXED, "-O2 --offload-arch=gfx942");
    folder.run("llvm-objcopy-22 --strip-debug k.o");
    let listing = folder.run("llvm-objdump-22 -d --disassemble-symbols=_Z1kPfi k.o");
    let address = |line: &str| u64::from_str_radix(line.split_once("// ")?.1.split(':').next()?, 16).ok();
    let start = listing.lines().find_map(address).unwrap();
    let offsets: Vec<u64> = listing
        .lines()
        .filter(|line| line.contains("scratch_"))
        .map(|line| address(line).unwrap() - start)
        .collect();
    let kernel = &folder.json("why k.o")["kernels"][0];
    let own: Vec<_> =
        list(&kernel["scratch_accesses"]).iter().filter(|access| access["function"] == "_Z1kPfi").collect();
    assert!(own.len() >= 2);
    assert!(
        own.iter().all(|access| access["location"].is_null() && offsets.contains(&number(&access["offset"])))
    );
}

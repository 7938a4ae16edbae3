//! Live registers, against the `liveins` that `llc` has after register allocation.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::support::{Folder, list, misses, number};
use crate::{BUILT, stems};

/// By function and block number.
fn live_ins(machine_ir: &str) -> BTreeMap<(String, u64), u64> {
    let register = Regex::new(r"[va]gpr\d+").unwrap();
    let (mut counts, mut function, mut block) = (BTreeMap::new(), "", 0);
    for line in machine_ir.lines() {
        if let Some(name) = line.strip_prefix("name:") {
            function = name.trim();
        } else if let Some(rest) = line.strip_prefix("  bb.") {
            block = rest.split(|letter: char| !letter.is_ascii_digit()).next().unwrap().parse().unwrap();
        } else if let Some(entries) = line.strip_prefix("    liveins: ") {
            let mut live = BTreeSet::new();
            for entry in entries.split(", ") {
                // A tuple can have a mask, with two bits for each of its registers.
                let mask = entry
                    .split_once(":0x")
                    .map_or(u64::MAX, |(_, mask)| u64::from_str_radix(mask, 16).unwrap());
                live.extend(
                    register
                        .find_iter(entry)
                        .enumerate()
                        .filter(|(index, _)| mask >> (2 * index) & 3 != 0)
                        .map(|(_, name)| name.as_str()),
                );
            }
            counts.insert((function.to_owned(), block), live.len() as u64);
        }
    }
    counts
}

/// Gives the start of block N the line N + 1, and all else none, so that `why --pressure` tells what is live there.
fn with_a_line_for_each_block(assembly: &str) -> String {
    let label = Regex::new(r"^(?:\.LBB\d+_|; %bb\.)(\d+):").unwrap();
    let mut marked = String::new();
    for line in assembly.lines().filter(|line| !line.trim_start().starts_with(".loc")) {
        marked += &format!("{line}\n");
        if let Some(found) = label.captures(line) {
            marked += &format!(".loc 0 {}\ns_nop 0\n.loc 0 0\n", found[1].parse::<u64>().unwrap() + 1);
        }
    }
    marked
}

#[test]
fn live_registers_at_each_block_are_llcs() {
    let folder = Folder::new();
    let mut blocks = 0;
    let mut found = BTreeSet::new();
    // The tracer's loops carry undefined values, which only the compiler knows to be dead.
    for stem in stems().filter(|stem| !stem.starts_with("tracer")) {
        let cpu = stem.split('.').nth(1).unwrap();
        let real =
            live_ins(&BUILT.run(&format!("llc-22 -mcpu={cpu} -stop-after=branch-relaxation {stem}.bc -o -")));
        folder.write(
            "k.s",
            with_a_line_for_each_block(&String::from_utf8(BUILT.read(&format!("{stem}.s"))).unwrap()),
        );
        for kernel in list(&folder.json("why k.s --pressure")["kernels"]) {
            for line in list(&kernel["pressure"]).iter().filter(|line| !line["location"].is_null()) {
                let block =
                    (line["function"].as_str().unwrap().to_owned(), number(&line["location"]["line"]) - 1);
                let Some(&live) = real.get(&block) else { continue };
                blocks += 1;
                if line["live_vgprs"] != live {
                    found.insert(format!(
                        "{stem} {} block {}: {} for {live}",
                        block.0, block.1, line["live_vgprs"]
                    ));
                }
            }
        }
    }
    assert!(blocks > 100, "only {blocks} blocks were compared");
    misses::assert_known("heavy-liveness", &found);
}

#[test]
fn the_peak_is_within_the_register_count_and_fills_it_where_there_are_spills() {
    let mut spilling = 0;
    for stem in stems() {
        for kernel in list(&BUILT.json(&format!("why {stem}.o --pressure"))["kernels"]) {
            let peak =
                list(&kernel["pressure"]).iter().map(|line| number(&line["live_vgprs"])).max().unwrap();
            // Around a call a kernel also spills what the callee leaves no room for, and neither is then full.
            let is_leaf = list(&kernel["pressure"]).iter().all(|line| line["function"] == kernel["name"]);
            let (registers, spills) = (
                number(&kernel["vgprs"]),
                is_leaf && kernel["vgpr_spills"] != 0 && kernel["scratch_bytes"] != 0,
            );
            assert!(
                peak <= registers && (!spills || peak * 100 >= registers * 85),
                "{stem} {}: {peak}",
                kernel["name"]
            );
            spilling += usize::from(spills);
        }
    }
    assert!(spilling > 10);
}

#[test]
fn one_more_wave_takes_what_llc_says() {
    let folder = Folder::new();
    let waves_with = |vgprs: u64| {
        let clobber = format!(r#"call void asm sideeffect "", "~{{v{}}}"()"#, vgprs - 1);
        let attributes = r#""amdgpu-flat-work-group-size"="1,256""#;
        folder.write("k.ll", format!("target triple = \"amdgcn-amd-amdhsa\"\ndefine amdgpu_kernel void @k() {attributes} {{ {clobber}\n ret void }}"));
        folder.run("llc-22 -mcpu=gfx942 k.ll -o k.s");
        let assembly = String::from_utf8(folder.read("k.s")).unwrap();
        assembly.lines().find_map(|line| line.strip_prefix("; Occupancy: ")?.parse::<u64>().ok()).unwrap()
    };
    let now = waves_with(169);
    let next = folder.json("why k.s")["kernels"][0]["next_occupancy"].clone();
    assert!(folder.scratchlint("why k.s").stdout.contains("168 VGPRs give 3 waves; it has 169"));
    assert_eq!(next["needs"][0]["resource"], "vgprs");
    let most = number(&next["needs"][0]["at_most"]);
    assert_eq!((waves_with(most), waves_with(most + 1)), (number(&next["waves"]), now));
}

//! One program as IR, assembly, an object, linked and stripped, against the frames that llc gives.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;

use crate::generate::{self, Program};
use crate::support::Folder;
use crate::{frame, number_after, text};

const FORMS: [&str; 5] = ["ll", "s", "o", "so", "stripped"];
const BATCH: usize = 25;
/// HIP's, for a dynamic stack.
const DEFAULT_LIMIT: u64 = 1024;
/// What saved registers can add to an estimate over a whole path.
const ESTIMATE_MARGIN: u64 = 128;

struct Truth {
    needed: u64,
    granted: u64,
}

fn truth(program: &Program, listing: &str) -> Truth {
    let mut depths = vec![0; program.functions.len()];
    for (position, function) in program.functions.iter().enumerate().rev() {
        let code = listing
            .split_once(&format!("\n{}:", function.name))
            .unwrap()
            .1
            .split(".Lfunc_end")
            .next()
            .unwrap();
        let returning_calls = code.matches("s_swappc_b64").count() + code.matches("s_swap_pc_i64").count();
        let jumps = function.ends_in_tail_call && returning_calls < function.calls.len();
        let own = frame(listing, &function.name);
        let through = |(call, targets): (usize, &Vec<usize>)| {
            let held = if jumps && call + 1 == function.calls.len() { 0 } else { own };
            held + targets.iter().map(|&target| depths[target]).max().unwrap()
        };
        depths[position] = function.calls.iter().enumerate().map(through).fold(own, u64::max);
    }
    let size = number_after(listing, ".private_segment_fixed_size:");
    let is_dynamic = listing.contains(".uses_dynamic_stack: true");
    Truth { needed: depths[0], granted: if is_dynamic { size.max(DEFAULT_LIMIT) } else { size } }
}

fn build(folder: &Folder, seed: u64) -> Truth {
    let program = generate::program(seed);
    let cpu = program.cpu;
    folder.write(
        &format!("{seed}.ll"),
        program.text.replace(" {\n", &format!(" \"target-cpu\"=\"{cpu}\" {{\n")),
    );
    folder.run(&format!("llc-22 -mcpu={cpu} {seed}.ll"));
    folder.run(&format!("llc-22 -mcpu={cpu} -filetype=obj {seed}.ll"));
    folder.run(&format!("ld.lld-22 -shared {seed}.o -o {seed}.so"));
    folder.run(&format!("llvm-strip-22 {seed}.so -o {seed}.stripped"));
    truth(&program, &String::from_utf8(folder.read(&format!("{seed}.s"))).unwrap())
}

/// What was seen, each with the files that it was seen in.
type Tally = BTreeMap<String, Vec<String>>;

fn check_batch(seeds: &[u64]) -> Tally {
    let folder = Folder::new();
    let truths: BTreeMap<u64, Truth> = seeds.iter().map(|&seed| (seed, build(&folder, seed))).collect();
    let report = folder.scratchlint("report . --format json").exits(0).json();
    let lint = folder.scratchlint("lint . --format json").json();
    assert_eq!(
        (report["kernels"].as_array().unwrap().len(), &lint["errors"]),
        (FORMS.len() * seeds.len(), &serde_json::json!([]))
    );
    let mut tally = Tally::new();
    for kernel in report["kernels"].as_array().unwrap() {
        let source = text(&kernel["source"]);
        let (seed, form) = source.trim_start_matches("./").split_once('.').unwrap();
        let Truth { needed, granted } = truths[&seed.parse().unwrap()];
        let (bytes, bound) = (kernel["needed"]["bytes"].as_u64().unwrap(), text(&kernel["needed"]["bound"]));
        let mut found =
            lint["findings"].as_array().unwrap().iter().filter(|finding| finding["source"] == source);
        let (has_error, has_warning) = (
            found.clone().any(|finding| finding["level"] == "error"),
            found.any(|finding| finding["level"] == "warning"),
        );
        let is_close = needed.abs_diff(granted) < 3 * ESTIMATE_MARGIN;
        let size = match bound {
            "at_least" => "a lower bound",
            _ if bytes >= needed => "not below",
            "estimate" if form == "ll" && bytes + ESTIMATE_MARGIN >= needed => "an estimate, a little below",
            _ => "WRONG: below",
        };
        let verdict = match (needed > granted, has_error) {
            (true, true) => "overflows, error",
            (false, false) => "fits, no error",
            (false, true) => "WRONG: fits, error",
            (true, false) if !has_warning => "WRONG: overflows in silence",
            (true, false) if is_close => "overflows narrowly, warning",
            (true, false) if ["ll", "s"].contains(&form) => "WRONG: overflows, warning",
            // Nothing then tells where one table ends and the next begins, or which of two is meant.
            (true, false) => "overflows, warning",
        };
        for outcome in [size, verdict] {
            tally.entry(format!("{outcome} ({form})")).or_default().push(format!("{seed}.{form}"));
        }
    }
    tally
}

fn check(seeds: Range<u64>) {
    let mut tally = Tally::new();
    let batches: Vec<Tally> = Vec::from_iter(seeds).par_chunks(BATCH).map(check_batch).collect();
    for (outcome, files) in batches.into_iter().flatten() {
        tally.entry(outcome).or_default().extend(files);
    }
    for (outcome, files) in &tally {
        println!("{outcome}: {} {:?}", files.len(), &files[..files.len().min(6)]);
    }
    if let Some((outcome, files)) = tally.iter().find(|(outcome, _)| outcome.starts_with("WRONG")) {
        let program = generate::program(files[0].split('.').next().unwrap().parse().unwrap());
        panic!("{outcome} for {}:\n{}", program.cpu, program.text);
    }
    let count = |outcome: &str, form: &str| tally.get(&format!("{outcome} ({form})")).map_or(0, Vec::len);
    for form in FORMS {
        assert!(count("fits, no error", form) > 0);
        assert!(count("overflows, error", form) > 9 * count("overflows, warning", form), "{form}");
    }
}

#[test]
fn a_hundred_programs() {
    check(0..100);
}

#[test]
#[ignore = "takes a quarter of an hour: make conformance"]
fn five_thousand_programs() {
    check(0..5000);
}

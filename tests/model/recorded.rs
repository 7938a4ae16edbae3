//! The probes, against the answers recorded from every release.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::process::Command;

use rayon::prelude::*;
use serde_json::Value;

use crate::score::{Answer, Score, compilers};
use crate::support::{Outcome, SCRATCHLINT, repository};

const OPTIONS: [&str; 5] = ["--cpu", "--cov", "--opt-level", "--wave-size", "--spill-cfi-saved-regs"];

pub struct Row {
    pub file: String,
    pub kernel: String,
    pub compiler: String,
    /// As scratchlint takes them.
    pub options: String,
    pub answer: Answer,
}

pub fn rows() -> Vec<Row> {
    let text = std::fs::read_to_string(repository("corpus/answers.tsv")).unwrap();
    let mut rows = Vec::new();
    for line in text.lines().skip(2) {
        let cells: Vec<&str> = line.split('\t').collect();
        let settings = OPTIONS.iter().zip(&cells[2..7]).filter(|(_, value)| **value != "-");
        let options =
            settings.map(|(option, value)| format!("{option}={value}")).collect::<Vec<_>>().join(" ");
        rows.extend(compilers(cells[7]).into_iter().map(|compiler| Row {
            file: cells[0].into(),
            kernel: cells[1].into(),
            compiler,
            options: options.clone(),
            answer: std::array::from_fn(|field| cells[8 + field].parse().unwrap()),
        }));
    }
    rows
}

/// The predicted kernel for each of `rows`, which share a compiler and options.
fn predict(rows: &[&Row]) -> Vec<Value> {
    let files: BTreeSet<&str> = rows.iter().map(|row| row.file.as_str()).collect();
    let mut command = Command::new(SCRATCHLINT);
    command.current_dir(repository("corpus/probes")).env("RAYON_NUM_THREADS", "1");
    command.args(["report", "--format", "json", "--llvm", &rows[0].compiler]);
    let report = Outcome::of(command.args(rows[0].options.split(' ')).args(files)).exits(0).json();
    let kernels = report["kernels"].as_array().unwrap().iter();
    let by_name: HashMap<_, _> =
        kernels.map(|kernel| ((kernel["source"].as_str(), kernel["name"].as_str()), kernel)).collect();
    rows.iter().map(|row| by_name[&(Some(&*row.file), Some(&*row.kernel))].clone()).collect()
}

/// The group that a row is counted under in the manual.
fn group(row: &Row) -> &'static str {
    match row.compiler.parse::<u32>() {
        _ if row.options.contains("--opt-level=0") => "at -O0",
        Ok(..15) => "LLVM 10 to 14",
        Ok(_) => "LLVM 15 to 24",
        Err(_) if row.options.contains("--spill-cfi") => "ROCm, as under -g",
        Err(_) => "ROCm",
    }
}

#[test]
fn every_answer_is_predicted_or_a_known_miss() {
    let rows = rows();
    let mut runs: BTreeMap<(&str, &str), Vec<&Row>> = BTreeMap::new();
    for row in &rows {
        runs.entry((&row.compiler, &row.options)).or_default().push(row);
    }
    let predicted: Vec<_> = runs.par_iter().map(|(_, rows)| predict(rows)).collect();
    let (mut all, mut groups) = (Score::default(), BTreeMap::<&str, Score>::new());
    for (row, kernel) in runs.values().flatten().zip(predicted.iter().flatten()) {
        for score in [&mut all, groups.entry(group(row)).or_default()] {
            score.add(&format!("{} {}", row.file, row.options), &row.compiler, kernel, row.answer);
        }
    }
    for (name, score) in &groups {
        println!("probes, {name}: {score}");
    }
    all.assert_known_misses("probes");
    // Calling nothing exact would also avoid being wrong.
    for name in ["LLVM 15 to 24", "ROCm", "ROCm, as under -g"] {
        assert!(groups[name].labelled_exact * 2 >= groups[name].kernels, "{name}: {}", groups[name]);
    }
}

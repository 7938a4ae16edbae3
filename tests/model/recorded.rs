//! The probes, against the answers recorded from every release.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use crate::score::{Answer, Score};
use crate::support::{Outcome, SCRATCHLINT, repository};

struct Row {
    file: String,
    kernel: String,
    release: u32,
    /// As scratchlint takes them.
    options: String,
    answer: Answer,
}

fn rows() -> Vec<Row> {
    let text = std::fs::read_to_string(repository("corpus/answers.tsv")).unwrap();
    let mut rows = Vec::new();
    for line in text.lines().skip(2) {
        let cells: Vec<&str> = line.split('\t').collect();
        let settings = ["--cpu", "--cov", "--opt-level", "--wave-size"]
            .iter()
            .zip(&cells[2..6])
            .filter(|(_, value)| **value != "-");
        let options =
            settings.map(|(option, value)| format!("{option} {value}")).collect::<Vec<_>>().join(" ");
        for span in cells[6].split(',') {
            let (first, last) = span.split_once('-').unwrap_or((span, span));
            rows.extend((first.parse().unwrap()..=last.parse().unwrap()).map(|release| Row {
                file: cells[0].into(),
                kernel: cells[1].into(),
                release,
                options: options.clone(),
                answer: std::array::from_fn(|field| cells[7 + field].parse().unwrap()),
            }));
        }
    }
    // Triton inlines and merges blocks before its back end runs, which llc does not.
    let is_changed_by_triton = |row: &Row| ["k_tiny", "k_fallthrough"].contains(&row.kernel.as_str());
    rows.retain(|row| row.release != 24 || !is_changed_by_triton(row));
    // LLVM 21 has only the beginnings of gfx1250, without its larger LDS, which the model does not follow.
    rows.retain(|row| row.release != 21 || !row.options.contains("gfx1250"));
    rows
}

fn score(is_wanted: impl Fn(&Row) -> bool) -> Score {
    let rows = rows();
    let mut runs: BTreeMap<String, Vec<&Row>> = BTreeMap::new();
    for row in rows.iter().filter(|row| is_wanted(row)) {
        runs.entry(format!("--llvm {} {}", row.release, row.options)).or_default().push(row);
    }
    let mut score = Score::default();
    for (options, rows) in runs {
        let files: BTreeSet<&str> = rows.iter().map(|row| row.file.as_str()).collect();
        let mut command = Command::new(SCRATCHLINT);
        command
            .current_dir(repository("corpus/probes"))
            .args(["report", "--format", "json"])
            .args(options.split(' '))
            .args(files);
        let report = Outcome::of(&mut command).exits(0).json();
        for row in rows {
            let is_row =
                |kernel: &&serde_json::Value| kernel["source"] == *row.file && kernel["name"] == *row.kernel;
            let predicted = report["kernels"].as_array().unwrap().iter().find(is_row);
            score.add(
                &format!("{} {options}", row.file),
                predicted.unwrap_or_else(|| panic!("no {} in {}", row.kernel, row.file)),
                row.answer,
            );
        }
    }
    score
}

fn is_unoptimized(row: &Row) -> bool {
    row.options.contains("--opt-level 0")
}

#[test]
fn releases_15_to_24() {
    let score = score(|row| row.release >= 15 && !is_unoptimized(row));
    println!("probes, LLVM 15 to 24: {score}");
    score.assert_at_least(97);
    assert!(score.labelled_exact * 2 >= score.kernels, "{score}");
}

#[test]
fn releases_10_to_14() {
    let score = score(|row| row.release < 15 && !is_unoptimized(row));
    println!("probes, LLVM 10 to 14: {score}");
    score.assert_at_least(95);
}

#[test]
fn unoptimized() {
    let score = score(is_unoptimized);
    println!("probes at -O0: {score}");
    score.assert_at_least(85);
}

/// These are the cases that the analysis is known for, so all must be right and not just most.
#[test]
fn recursion_and_the_tail_call_exemption() {
    let files = ["recursion_self.ll", "tail_recursion.ll"];
    let score = score(|row| {
        [14, 22].contains(&row.release)
            && row.options == "--cpu gfx900"
            && files.iter().any(|file| row.file.ends_with(file))
    });
    assert_eq!(score.kernels, 10);
    score.assert_at_least(100);
}

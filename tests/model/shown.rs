//! Each behaviour in `rules/releases.toml` has a probe that differs across a release in which it changes.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;
use serde::Deserialize;
use toml::Table;

use crate::recorded::rows;
use crate::support::{Folder, repository};

#[derive(Deserialize)]
struct Rules {
    release: Vec<Table>,
    fork: Vec<Table>,
    shown_by: BTreeMap<String, Evidence>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Evidence {
    release: String,
    probe: String,
    run: Option<String>,
    look_for: Option<String>,
}

impl Rules {
    fn load() -> Self {
        toml::from_str(&std::fs::read_to_string(repository("rules/releases.toml")).unwrap()).unwrap()
    }

    /// The row of a release, and the name of the release that it starts from.
    fn row(&self, release: &str) -> (&Table, String) {
        let number = |row: &Table| row["number"].as_integer().unwrap();
        if let Some(rocm) = release.strip_prefix("rocm-") {
            let row = self.fork.iter().find(|row| row["rocm"].as_str() == Some(rocm)).unwrap();
            return (row, number(row).to_string());
        }
        let row = self.release.iter().find(|row| number(row).to_string() == release).unwrap();
        (row, (number(row) - 1).to_string())
    }
}

#[test]
fn every_behaviour_names_a_release_that_changes_it() {
    let rules = Rules::load();
    let is_behaviour = |key: &&String| !["number", "is_measured", "commits"].contains(&key.as_str());
    let behaviours: BTreeSet<&String> = rules.release[0].keys().filter(is_behaviour).collect();
    assert_eq!(behaviours, rules.shown_by.keys().collect());
    for (behaviour, evidence) in &rules.shown_by {
        assert!(rules.row(&evidence.release).0.contains_key(behaviour), "{behaviour}");
        assert!(repository("corpus/probes").join(&evidence.probe).exists(), "{behaviour}");
    }
}

#[test]
fn the_recorded_answers_differ() {
    let (rules, rows) = (Rules::load(), rows());
    for (behaviour, evidence) in rules.shown_by.iter().filter(|(_, evidence)| evidence.run.is_none()) {
        let answers = |compiler: &str| -> BTreeMap<_, _> {
            let own = rows.iter().filter(|row| row.file == evidence.probe && row.compiler == compiler);
            own.map(|row| ((&row.kernel, &row.options), row.answer)).collect()
        };
        let (old, new) = (answers(&rules.row(&evidence.release).1), answers(&evidence.release));
        let differs = match behaviour.as_str() {
            // These decide whether there is an answer at all.
            "covs" | "refuses" => new.keys().any(|case| !old.contains_key(case)),
            // Upstream has no such option, so its answer is that without it.
            "cfi_saves" => new.iter().any(|((kernel, options), answer)| {
                let plain = options.replace(" --spill-cfi-saved-regs=true", "");
                plain != **options && old.get(&(*kernel, &plain)).is_some_and(|before| before != answer)
            }),
            _ => new.iter().any(|(case, answer)| old.get(case).is_some_and(|before| before != answer)),
        };
        assert!(differs, "{} does not show {behaviour} in {}", evidence.probe, evidence.release);
    }
}

#[test]
#[ignore = "needs every release: make conformance"]
fn the_output_of_real_compilers_differs() {
    let rules = Rules::load();
    for (behaviour, evidence) in &rules.shown_by {
        let Some(command) = &evidence.run else { continue };
        let (program, options) = command.split_once(' ').unwrap();
        let pattern = Regex::new(evidence.look_for.as_ref().unwrap()).unwrap();
        let probe = repository("corpus/probes").join(&evidence.probe);
        let [old, new] = [&rules.row(&evidence.release).1, &evidence.release].map(|release| {
            let output =
                Folder::new().run(&format!("{program}-{release} {options} {} -o -", probe.display()));
            Vec::from_iter(pattern.find_iter(&output).map(|found| found.as_str().to_owned()))
        });
        assert_ne!(old, new, "{} does not show {behaviour} in {}", evidence.probe, evidence.release);
    }
}

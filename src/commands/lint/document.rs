//! The documents of `lint` and `rules`.

use serde::{Serialize, Serializer};

use super::{Level, Linted, Rule};
use crate::commands::document::{Location, Streamed, about_inputs, document};
use crate::names::Demangled;

/// What one lint says about one kernel.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The lint's name, such as `stack-overflow`.
    pub rule: &'static str,
    /// How serious it is.
    pub level: Level,
    /// The kernel's symbol, or the function's where no kernel is concerned.
    pub name: String,
    /// The symbol as the source language writes it.
    pub demangled: String,
    /// The processor and its features, which tell apart the findings in a fat binary.
    pub target: String,
    /// The file that it was found in, and the place within it.
    pub source: String,
    /// `message`, `notes` and `remedy` in one text. JSON calls this `message`.
    #[serde(rename = "message")]
    pub text: String,
    /// What is wrong, in one sentence. JSON calls this `summary`.
    #[serde(rename = "summary")]
    pub message: String,
    /// Facts that support it.
    pub notes: Vec<String>,
    /// What to do about it.
    pub remedy: String,
    /// Where to look, if there is debug information.
    pub location: Option<Location>,
    /// The call path, as symbols from the kernel down.
    pub path: Vec<String>,
}

impl Linted {
    pub fn entries(&self) -> impl Iterator<Item = Finding> {
        let names = Demangled::of(self.findings.iter().map(|finding| finding.name.as_str()));
        self.findings.iter().map(move |finding| {
            let notes: String = finding.notes.iter().map(|note| format!("\nnote: {note}")).collect();
            Finding {
                rule: finding.rule,
                level: finding.level,
                name: finding.name.clone(),
                demangled: names.get(&finding.name).into_owned(),
                target: finding.target.to_string(),
                source: finding.source.clone(),
                text: format!("{}{notes}\nhelp: {}", finding.message, finding.remedy),
                message: finding.message.clone(),
                notes: finding.notes.clone(),
                remedy: finding.remedy.clone(),
                location: Location::of(finding.location.as_ref()),
                path: finding.path.clone(),
            }
        })
    }
}

impl Serialize for Linted {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Body<Findings> {
            findings: Findings,
            kernels_checked: usize,
        }
        let report = &self.report;
        let body = Body { findings: Streamed(|| self.entries()), kernels_checked: report.kernels().count() };
        let notes = Vec::from_iter(report.notes.iter().cloned().chain(report.notes_on_kernels()));
        about_inputs(body, vec![report], &notes, &report.problems).serialize(output)
    }
}

pub fn rules(rules: &[Rule]) -> impl Serialize {
    #[derive(Serialize)]
    struct Entry {
        name: &'static str,
        level: Level,
        group: Option<&'static str>,
        summary: &'static str,
        page: &'static str,
    }
    #[derive(Serialize)]
    struct Body {
        rules: Vec<Entry>,
    }
    let entry = |rule: &Rule| Entry {
        name: rule.name,
        level: rule.level,
        group: rule.group(),
        summary: rule.summary(),
        page: rule.page(),
    };
    document(Body { rules: rules.iter().map(entry).collect() }, &[])
}

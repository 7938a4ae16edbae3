//! A finding as a check writes it, before it has a level.

use super::{Finding, Level, Rule};
use crate::analysis::Unit;
use crate::need::{CallPath, Cause};
use crate::program::{CallId, Location, Program};

/// Each with the symbol of its kernel.
pub type Drafts<'a> = Vec<(&'a str, Draft)>;

/// [`Finding`] documents the fields.
#[derive(Debug, Clone, Default)]
pub struct Draft {
    message: String,
    notes: Vec<String>,
    remedy: String,
    location: Option<Location>,
    label: String,
    path: Vec<String>,
    call_sites: Vec<Option<Location>>,
    subject: Option<String>,
    weight: u64,
    /// Why it may be wrong, which makes an error a warning.
    pub doubt: Option<String>,
}

impl Draft {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    pub fn note(self, note: impl Into<String>) -> Self {
        self.notes([note.into()])
    }

    pub fn notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }

    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }

    /// Without a location, an earlier one stands.
    pub fn at(self, location: Option<&Location>, label: impl Into<String>) -> Self {
        match location.filter(|location| location.line > 0) {
            Some(location) => Self { location: Some(location.clone()), label: label.into(), ..self },
            None => self,
        }
    }

    pub fn along(mut self, program: &Program, path: &CallPath) -> Self {
        self.path = path.symbols(program).into_iter().map(str::to_owned).collect();
        let site =
            |call: CallId| program[call].locations.iter().find(|site: &&Location| site.line > 0).cloned();
        self.call_sites = path.hops.iter().map(|hop| hop.call.and_then(site)).collect();
        self.notes(
            (path.omitted > 0).then(|| format!("the path leaves out {} calls before its last", path.omitted)),
        )
    }

    /// Takes the path, the location and the subject from `cause`.
    pub fn caused_by(self, program: &Program, cause: &Cause, label: impl Into<String>) -> Self {
        self.along(program, &cause.path)
            .at(cause.location(program), label)
            .about(&program[cause.function()].name)
    }

    /// Unless this is called, the subject is the kernel.
    pub fn about(self, subject: &str) -> Self {
        Self { subject: Some(subject.to_owned()), ..self }
    }

    pub fn subject(&self) -> Option<&str> {
        self.subject.as_deref()
    }

    pub fn weight(self, weight: u64) -> Self {
        Self { weight, ..self }
    }

    /// An earlier doubt stands.
    pub fn doubt(self, doubt: Option<String>) -> Self {
        Self { doubt: self.doubt.or(doubt), ..self }
    }

    /// Points at the kernel if the check found no better place.
    pub fn or_at(self, location: Option<&Location>) -> Self {
        if self.location.is_some() { self } else { self.at(location, "") }
    }

    pub fn finish(mut self, rule: &Rule, level: Level, name: &str, unit: &Unit) -> Finding {
        self.notes.extend(self.doubt);
        Finding {
            rule: rule.name,
            level,
            name: name.to_owned(),
            target: unit.target.clone(),
            source: unit.source.clone(),
            message: self.message,
            notes: self.notes,
            remedy: self.remedy,
            location: self.location,
            label: self.label,
            path: self.path,
            call_sites: self.call_sites,
            subject: self.subject.unwrap_or_else(|| name.to_owned()),
            weight: self.weight,
        }
    }
}

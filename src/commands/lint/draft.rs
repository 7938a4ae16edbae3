//! A finding as a check writes it, before it has a level.

use super::finding::{Finding, Level, Variant};
use crate::analysis::Unit;
use crate::needed::{CallPath, Cause};
use crate::program::{CallId, Location, Program};

/// Each with the symbol of its kernel.
pub type Drafts<'a> = Vec<(&'a str, Draft)>;

/// [`Finding`] documents the fields.
#[derive(Debug, Clone)]
pub struct Draft {
    message: String,
    notes: Vec<String>,
    remedy: String,
    location: Option<Location>,
    label: String,
    path: Vec<String>,
    call_sites: Vec<Option<Location>>,
    variable: Option<String>,
    subject: Subject,
    variant: Variant,
    weight: u64,
    /// Why it may be wrong, which makes an error a warning.
    pub doubt: Option<String>,
}

#[derive(Debug, Clone)]
enum Subject {
    Kernel,
    Symbol(String),
    Build,
}

impl Draft {
    pub fn new(message: impl Into<String>) -> Self {
        Self::of_variant("", message)
    }

    /// For a lint that has several things to say.
    pub fn of_variant(variant: Variant, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            notes: Vec::new(),
            remedy: String::new(),
            location: None,
            label: String::new(),
            path: Vec::new(),
            call_sites: Vec::new(),
            variable: None,
            subject: Subject::Kernel,
            variant,
            weight: 0,
            doubt: None,
        }
    }

    pub fn note(self, note: impl Into<String>) -> Self {
        self.notes([note.into()])
    }

    pub fn note_if(self, applies: bool, note: impl Into<String>) -> Self {
        if applies { self.note(note) } else { self }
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
        let site = |call: CallId| {
            let mut sites = program[call].location().into_iter().chain(&program[call].locations);
            sites.find(|site| site.line > 0).cloned()
        };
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
        Self { subject: Subject::Symbol(subject.to_owned()), ..self }
    }

    /// No function needs changing, but how they are all built.
    pub fn about_the_build(self) -> Self {
        Self { subject: Subject::Build, ..self }
    }

    /// Says which variable is declared at its location, so that an excerpt can underline that.
    pub fn naming(self, variable: &str) -> Self {
        Self { variable: (!variable.is_empty()).then(|| variable.to_owned()), ..self }
    }

    pub fn subject(&self) -> Option<&str> {
        match &self.subject {
            Subject::Symbol(symbol) => Some(symbol),
            Subject::Kernel | Subject::Build => None,
        }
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

    pub fn finish(mut self, rule: &'static str, level: Level, name: &str, unit: &Unit) -> Finding {
        self.notes.extend(self.doubt);
        Finding {
            rule,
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
            variable: self.variable,
            subject: match self.subject {
                Subject::Kernel => Some(name.to_owned()),
                Subject::Symbol(symbol) => Some(symbol),
                Subject::Build => None,
            },
            variant: self.variant,
            weight: self.weight,
            traced_weight: (0, 0),
        }
    }
}

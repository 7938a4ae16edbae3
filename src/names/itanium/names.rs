//! The grammar of names: functions, scopes, lambdas, templates and substitutions.

use std::mem::{replace, take};

use super::parser::Parser;
use super::tree::{Id, Node, Piece, pieces};

const SPECIAL_TYPES: [(&str, &str); 4] =
    [("TV", "vtable for "), ("TT", "VTT for "), ("TI", "typeinfo for "), ("TS", "typeinfo name for ")];
const SPECIAL_NAMES: [(&str, &str); 3] = [
    ("GV", "guard variable for "),
    ("TW", "thread-local wrapper routine for "),
    ("TH", "thread-local initialization routine for "),
];
const STANDARD_NAMES: [(&str, &str); 6] = [
    ("Sa", "allocator"),
    ("Sb", "basic_string"),
    ("Ss", "string"),
    ("Si", "istream"),
    ("So", "ostream"),
    ("Sd", "iostream"),
];

/// What a function's name tells about the rest of its symbol. Only such a name defines template parameters.
#[derive(Default)]
pub struct FunctionName<'a> {
    is_template: bool,
    /// Constructors, destructors and conversions have none, even as templates.
    lacks_result: bool,
    qualifiers: Vec<Piece<'a>>,
}

type Function<'f, 'a> = Option<&'f mut FunctionName<'a>>;

impl<'a> Parser<'a> {
    /// A function or a variable. Its template parameters are unrelated to those around it.
    pub fn encoding(&mut self) -> Option<Id> {
        self.with_own_templates(|parser| match parser.peek() {
            [b'G' | b'T', _] => parser.special_name(),
            _ => parser.function_or_variable(),
        })
    }

    fn with_own_templates(&mut self, parse: impl FnOnce(&mut Self) -> Option<Id>) -> Option<Id> {
        let outer = take(&mut self.template_levels);
        let parsed = self.nested(parse);
        self.template_levels = outer;
        parsed
    }

    fn special_name(&mut self) -> Option<Id> {
        let (words, subject) = if let Some(words) = self.eat_one_of(&SPECIAL_TYPES) {
            (words, self.type_()?)
        } else if let Some(words) = self.eat_one_of(&SPECIAL_NAMES) {
            (words, self.name(None)?)
        } else {
            let thunks = [("Th", ("non-virtual thunk to ", 1)), ("Tv", ("virtual thunk to ", 2))];
            let (words, offsets) = self.eat_one_of(&thunks)?;
            for _ in 0..offsets {
                self.eat("n");
                self.index(10)?;
            }
            (words, self.encoding()?)
        };
        Some(self.join(pieces![words, subject]))
    }

    fn is_at_end_of_encoding(&self) -> bool {
        matches!(self.peek(), [0 | b'E' | b'.' | b'_', _])
    }

    fn function_or_variable(&mut self) -> Option<Id> {
        let mut function = FunctionName::default();
        let name = self.name(Some(&mut function))?;
        if self.is_at_end_of_encoding() {
            return Some(name);
        }
        if self.eat("Ua9enable_ifI") {
            let conditions = self.until("E", Self::template_argument)?;
            function.qualifiers.extend(pieces![" [enable_if:", self.add(Node::List(conditions)), "]"]);
        }
        let result = if function.is_template && !function.lacks_result { Some(self.type_()?) } else { None };
        let mut parameters = Vec::new();
        if !self.eat("v") {
            while !self.is_at_end_of_encoding() && !self.rest.starts_with('Q') {
                parameters.push(self.type_()?);
            }
        }
        if self.eat("Q") {
            function.qualifiers.extend(pieces![" requires ", self.constraint(Self::expression)?]);
        }
        let parameters = self.parenthesized_list(parameters);
        let qualifiers = self.join(function.qualifiers);
        Some(self.add(Node::Function { result, name: Some(name), parameters, qualifiers }))
    }

    pub fn name(&mut self, mut function: Function<'_, 'a>) -> Option<Id> {
        let name = match self.peek() {
            [b'N', _] => return self.nested_name(function),
            [b'Z', _] => return self.local_name(function),
            [b'S', next] if next != b't' => self.substitution()?,
            _ => {
                let scope = self.eat("St").then(|| self.text("std"));
                let name = self.unqualified_name(scope, function.as_deref_mut())?;
                if self.rest.starts_with('I') { self.remember(name) } else { name }
            }
        };
        if self.rest.starts_with('I') { self.template(name, function) } else { Some(name) }
    }

    fn nested_name(&mut self, mut function: Function<'_, 'a>) -> Option<Id> {
        self.expect("N")?;
        let mut qualifiers = self.qualifiers();
        qualifiers.extend(self.eat_one_of(&[("R", " &"), ("O", " &&")]).map(Piece::Text));
        if let Some(function) = &mut function {
            function.qualifiers = qualifiers;
        }
        let mut so_far = None;
        while !self.eat("E") {
            if let Some(function) = &mut function {
                function.is_template = false;
            }
            let name = match self.peek() {
                [b'S', _] => {
                    so_far = Some(if self.eat("St") { self.text("std") } else { self.substitution()? });
                    continue;
                }
                [b'T', _] => self.template_parameter()?,
                [b'I', _] => self.template(so_far?, function.as_deref_mut())?,
                [b'D', b't' | b'T'] => self.decltype()?,
                _ => self.unqualified_name(so_far, function.as_deref_mut())?,
            };
            so_far = Some(self.remember(name));
            // It marks a data member whose initializer holds the next name.
            self.eat("M");
        }
        // The whole name is remembered only if it is a type's.
        self.substitutions.pop()?;
        so_far
    }

    fn local_name(&mut self, function_name: Function<'_, 'a>) -> Option<Id> {
        self.expect("Z")?;
        let function = self.encoding()?;
        self.expect("E")?;
        // It is in a default argument.
        if self.eat("d") {
            self.index(10)?;
        }
        let entity = if self.eat("s") {
            self.text("string literal")
        } else if function_name.is_some() {
            self.nested(|parser| parser.name(function_name))?
        } else {
            self.with_own_templates(|parser| parser.name(None))?
        };
        // A number tells apart local entities of one name.
        if self.eat("__") {
            self.index(10)?;
        } else if matches!(self.peek(), [b'_', b'0'..=b'9']) {
            self.take(2)?;
        }
        Some(self.add(Node::Local { function, entity }))
    }

    fn unqualified_name(&mut self, scope: Option<Id>, function: Function<'_, 'a>) -> Option<Id> {
        // Internal linkage.
        self.eat("L");
        let [first, second] = self.peek();
        if let Some(function) = function {
            function.lacks_result = matches!([first, second], [b'C' | b'D', _] | [b'c', b'v']);
            if first == b'U' {
                self.template_levels.clear();
            }
        }
        let mut name = match first {
            b'1'..=b'9' => self.source_name()?,
            b'U' => self.unnamed_type()?,
            b'C' | b'D' => {
                let inherits = self.take(2)? == "CI";
                if inherits {
                    self.take(1)?;
                    self.name(None)?;
                }
                let class = self.tree.identifier(scope?).unwrap_or_default();
                self.join(pieces![if first == b'D' { "~" } else { "" }, class])
            }
            _ => self.operator_name()?,
        };
        while self.eat("B") {
            let tag = self.identifier()?;
            let qualifiers = self.join(pieces!["[abi:", tag, "]"]);
            name = self.add(Node::Qualified { inner: name, qualifiers });
        }
        Some(scope.map_or(name, |scope| self.add(Node::Scoped { scope, name })))
    }

    pub fn source_name(&mut self) -> Option<Id> {
        let name = self.identifier()?;
        Some(self.text(if name.starts_with("_GLOBAL__N") { "(anonymous namespace)" } else { name }))
    }

    fn unnamed_type(&mut self) -> Option<Id> {
        if self.eat("Ut") {
            let number = self.digits();
            self.expect("_")?;
            return Some(self.join(pieces!["'unnamed", number, "'"]));
        }
        self.expect("Ul")?;
        let levels = self.template_levels.len();
        let outer_lambda = self.lambda_level.replace(levels);
        let signature = self.lambda_signature()?;
        self.lambda_level = outer_lambda;
        self.template_levels.truncate(levels);
        let number = self.digits();
        self.expect("_")?;
        Some(self.add(Node::Lambda { number, signature }))
    }

    fn lambda_signature(&mut self) -> Option<Id> {
        let mut signature = Vec::new();
        if self.is_at_parameter_declaration() {
            self.template_levels.push(Vec::new());
            let mut declarations = Vec::new();
            let mut counts = [0; 3];
            while self.is_at_parameter_declaration() {
                let (declaration, name) = self.parameter_declaration(&mut counts)?;
                declarations.push(declaration);
                self.template_levels.last_mut()?.push(name);
            }
            signature = pieces!["<", self.add(Node::List(declarations)), ">"];
        }
        let parameters = if self.eat("vE") { Vec::new() } else { self.until("E", Self::type_)? };
        signature.push(self.parenthesized_list(parameters).into());
        Some(self.join(signature))
    }

    fn is_at_parameter_declaration(&self) -> bool {
        matches!(self.peek(), [b'T', b'y' | b'n' | b't' | b'p' | b'k'])
    }

    /// A template parameter as it is declared, and the name that is made up for it. `counts` are those of the types,
    /// values and templates so far.
    fn parameter_declaration(&mut self, counts: &mut [usize; 3]) -> Option<(Id, Id)> {
        const NUMBERS: [&str; 11] = ["", "0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
        let dots = if self.eat("Tp") { "..." } else { "" };
        let (sort, kind) = match self.take(2)? {
            "Ty" => (0, self.text("typename")),
            "Tk" => (0, self.constraint(|parser| parser.name(None))?),
            "Tn" => (1, self.type_()?),
            "Tt" => {
                let inner = self.until("E", |parser| {
                    Some(parser.nested(|parser| parser.parameter_declaration(counts))?.0)
                })?;
                let inner = self.add(Node::List(inner));
                (2, self.join(pieces!["template<", inner, "> typename"]))
            }
            _ => return None,
        };
        let name =
            self.join(pieces![["$T", "$N", "$TT"][sort], NUMBERS[counts[sort].min(NUMBERS.len() - 1)]]);
        counts[sort] += 1;
        Some((self.join(pieces![kind, " ", dots, name]), name))
    }

    fn constraint(&mut self, parse: impl FnOnce(&mut Self) -> Option<Id>) -> Option<Id> {
        let outer = replace(&mut self.is_in_constraint, true);
        let parsed = self.nested(parse);
        self.is_in_constraint = outer;
        parsed
    }

    /// `name` with the arguments that follow it.
    pub fn template(&mut self, name: Id, function: Function<'_, 'a>) -> Option<Id> {
        self.expect("I")?;
        let defines_parameters = function.is_some();
        if let Some(function) = function {
            function.is_template = true;
            self.template_levels = vec![Vec::new()];
        }
        let mut arguments = Vec::new();
        while !self.eat("E") {
            let argument = self.template_argument()?;
            arguments.push(argument);
            if defines_parameters {
                let meaning = match &self.tree[argument] {
                    Node::List(elements) => self.add(Node::Pack(elements.clone())),
                    _ => argument,
                };
                self.template_levels.first_mut()?.push(meaning);
            }
            if self.eat("Q") {
                self.constraint(Self::expression)?;
            }
        }
        Some(self.add(Node::Template { name, arguments }))
    }

    pub fn template_argument(&mut self) -> Option<Id> {
        self.nested(|parser| {
            // The parameter's own declaration is given where its argument does not imply it. It is not printed.
            if parser.is_at_parameter_declaration() {
                parser.parameter_declaration(&mut [0; 3])?;
            }
            if parser.eat("X") {
                let expression = parser.expression()?;
                parser.expect("E")?;
                Some(expression)
            } else if parser.eat("J") {
                let elements = parser.until("E", Self::template_argument)?;
                Some(parser.add(Node::List(elements)))
            } else if parser.rest.starts_with('L') {
                parser.expression()
            } else {
                parser.type_()
            }
        })
    }

    pub fn template_parameter(&mut self) -> Option<Id> {
        let start = self.rest;
        self.expect("T")?;
        let level = if self.eat("L") { self.index(10)? } else { 0 };
        let position = self.index(10)?;
        if self.is_in_constraint {
            return Some(self.text(&start[..start.len() - self.rest.len() - 1]));
        }
        match self.template_levels.get(level).and_then(|arguments| arguments.get(position)) {
            Some(&argument) => Some(argument),
            None if self.lambda_level == Some(level) => Some(self.text("auto")),
            None => None,
        }
    }

    pub fn substitution(&mut self) -> Option<Id> {
        if let Some(name) = self.eat_one_of(&STANDARD_NAMES) {
            let scope = self.text("std");
            let name = self.text(name);
            return Some(self.add(Node::Scoped { scope, name }));
        }
        self.expect("S")?;
        let position = self.index(36)?;
        self.substitutions.get(position).copied()
    }
}

//! Spells a part of a name.
//!
//! C++ writes a type on both sides of what it declares, as in `int (*name)[4]`. So each node has a left and a right half.

use std::mem::replace;

use super::tree::{Id, Node, Piece, Tree};

/// Each back reference can double the text, so a short symbol could stand for gigabytes.
const MOST_STEPS: usize = 1 << 17;
const LONGEST_TEXT: usize = 1 << 20;
const DEEPEST_NESTING: usize = 400;

struct Printer<'t, 'a> {
    tree: &'t Tree<'a>,
    text: String,
    /// Within an expansion that has met its pack: the element to print, and how many there are.
    pack: Option<(usize, usize)>,
    /// Whether a `>` would be taken for the end of template arguments.
    is_in_arguments: bool,
    steps: usize,
    depth: usize,
}

impl Tree<'_> {
    /// `None` if it is beyond the limits above.
    pub fn text(&self, id: Id) -> Option<String> {
        let mut printer = Printer {
            tree: self,
            text: String::new(),
            pack: None,
            is_in_arguments: false,
            steps: 0,
            depth: 0,
        };
        printer.whole(id)?;
        Some(printer.text)
    }
}

impl Printer<'_, '_> {
    fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    fn whole(&mut self, id: Id) -> Option<()> {
        self.left(id)?;
        self.right(id)
    }

    fn left(&mut self, id: Id) -> Option<()> {
        self.within_limits(id, Self::left_of)
    }

    fn right(&mut self, id: Id) -> Option<()> {
        self.within_limits(id, Self::right_of)
    }

    fn within_limits(&mut self, id: Id, print: fn(&mut Self, Id) -> Option<()>) -> Option<()> {
        self.steps += 1;
        if self.steps > MOST_STEPS || self.depth > DEEPEST_NESTING || self.text.len() > LONGEST_TEXT {
            return None;
        }
        // An empty pack prints nothing.
        let Some(id) = self.current(id) else { return Some(()) };
        self.depth += 1;
        print(self, id)?;
        self.depth -= 1;
        Some(())
    }

    /// The node itself, or for a pack the element that is being printed.
    fn current(&mut self, mut id: Id) -> Option<Id> {
        while let Node::Pack(elements) = &self.tree[id] {
            let (position, _) = *self.pack.get_or_insert((0, elements.len()));
            id = *elements.get(position)?;
        }
        Some(id)
    }

    fn left_of(&mut self, id: Id) -> Option<()> {
        match &self.tree[id] {
            Node::Text(text) => self.push(text),
            Node::Joined(pieces) | Node::Expression { pieces, .. } => self.pieces(pieces)?,
            Node::List(items) => self.list(items)?,
            &Node::Scoped { scope, name } | &Node::Local { function: scope, entity: name } => {
                self.pieces(&[scope.into(), "::".into(), name.into()])?;
            }
            Node::Template { name, arguments } => {
                self.whole(*name)?;
                self.enclosed("<", ">", |printer| printer.list(arguments))?;
            }
            &Node::Lambda { number, signature } => {
                self.pieces(&["'lambda".into(), number.into(), "'".into(), signature.into()])?;
            }
            &Node::Qualified { inner, qualifiers } => {
                self.left(inner)?;
                self.whole(qualifiers)?;
            }
            Node::Pointer { .. } => {
                let (pointee, sign) = self.collapsed(id);
                self.left(pointee)?;
                let opening = self.opening(pointee).unwrap_or_default();
                self.pieces(&[opening.into(), sign.into()])?;
            }
            &Node::MemberPointer { class, member } => {
                self.left(member)?;
                let opening = if self.opening(member).is_some() { "(" } else { " " };
                self.pieces(&[opening.into(), class.into(), "::*".into()])?;
            }
            Node::Array { element, .. } => self.left(*element)?,
            &Node::Function { result, name, .. } => {
                if let Some(result) = result {
                    self.left(result)?;
                    if name.is_none() || !self.has_right_half(result) {
                        self.push(" ");
                    }
                }
                name.map_or(Some(()), |name| self.whole(name))?;
            }
            Node::Expansion(pattern) => self.expansion(*pattern)?,
            &Node::WithGreater(inner) if !self.is_in_arguments => self.whole(inner)?,
            &Node::Parenthesized(inner) | &Node::WithGreater(inner) => {
                self.enclosed("(", ")", |printer| printer.whole(inner))?;
            }
            Node::Pack(_) => {}
        }
        Some(())
    }

    fn right_of(&mut self, id: Id) -> Option<()> {
        match self.tree[id] {
            Node::Qualified { inner, .. } => self.right(inner),
            Node::Pointer { .. } => {
                let (pointee, _) = self.collapsed(id);
                self.closing(pointee)
            }
            Node::MemberPointer { member, .. } => self.closing(member),
            Node::Array { element, length } => {
                let opening = if self.text.ends_with(']') { "[" } else { " [" };
                self.pieces(&[opening.into(), length.into(), "]".into()])?;
                self.right(element)
            }
            Node::Function { result, parameters, qualifiers, .. } => {
                self.whole(parameters)?;
                result.map_or(Some(()), |result| self.right(result))?;
                self.whole(qualifiers)
            }
            _ => Some(()),
        }
    }

    /// A pointer's pointee and sign. A reference to a reference is one reference, and `&` wins.
    fn collapsed(&mut self, mut id: Id) -> (Id, &'static str) {
        let mut outer = "";
        while let Some(&Node::Pointer { pointee, sign }) = self.current(id).map(|id| &self.tree[id]) {
            outer = match (outer, sign) {
                ("", _) | ("&&", "&" | "&&") => sign,
                ("&", "&" | "&&") => outer,
                _ => break,
            };
            id = pointee;
        }
        (id, outer)
    }

    /// A pointer to an array or a function stands in parentheses.
    fn opening(&mut self, mut pointee: Id) -> Option<&'static str> {
        loop {
            match self.tree[self.current(pointee)?] {
                Node::Qualified { inner, .. } => pointee = inner,
                Node::Array { .. } => return Some(" ("),
                Node::Function { .. } => return Some("("),
                _ => return None,
            }
        }
    }

    fn closing(&mut self, pointee: Id) -> Option<()> {
        if self.opening(pointee).is_some() {
            self.push(")");
        }
        self.right(pointee)
    }

    fn has_right_half(&mut self, mut id: Id) -> bool {
        loop {
            id = match self.current(id).map(|id| &self.tree[id]) {
                Some(Node::Array { .. } | Node::Function { .. }) => return true,
                Some(
                    &Node::Qualified { inner, .. }
                    | &Node::Pointer { pointee: inner, .. }
                    | &Node::MemberPointer { member: inner, .. },
                ) => inner,
                _ => return false,
            };
        }
    }

    fn pieces(&mut self, pieces: &[Piece<'_>]) -> Option<()> {
        for piece in pieces {
            match *piece {
                Piece::Text(text) => self.push(text),
                Piece::Node(id) => self.whole(id)?,
            }
        }
        Some(())
    }

    fn enclosed(
        &mut self,
        opening: &str,
        closing: &str,
        print: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        let outer = replace(&mut self.is_in_arguments, opening == "<");
        self.push(opening);
        print(self)?;
        self.push(closing);
        self.is_in_arguments = outer;
        Some(())
    }

    /// An item that prints nothing, as an empty pack does, gets no comma.
    fn list(&mut self, items: &[Id]) -> Option<()> {
        let start = self.text.len();
        for &item in items {
            let before_comma = self.text.len();
            if before_comma > start {
                self.push(", ");
            }
            let after_comma = self.text.len();
            self.whole(item)?;
            if self.text.len() == after_comma {
                self.text.truncate(before_comma);
            }
        }
        Some(())
    }

    /// Prints `pattern` once for each element of the pack in it.
    fn expansion(&mut self, pattern: Id) -> Option<()> {
        let outer = self.pack.take();
        let start = self.text.len();
        self.whole(pattern)?;
        match self.pack {
            None => self.push("..."),
            Some((_, 0)) => self.text.truncate(start),
            Some((_, length)) => {
                for position in 1..length {
                    self.push(", ");
                    self.pack = Some((position, length));
                    self.whole(pattern)?;
                }
            }
        }
        self.pack = outer;
        Some(())
    }
}

//! The parts of a name. A symbol refers back to its earlier parts, so they form a graph without cycles.

use std::ops::Index;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id(usize);

#[derive(Default)]
pub struct Tree<'a>(Vec<Node<'a>>);

pub enum Node<'a> {
    Text(&'a str),
    /// Printed one after the other.
    Joined(Vec<Piece<'a>>),
    /// Printed with commas between.
    List(Vec<Id>),
    Scoped {
        scope: Id,
        name: Id,
    },
    /// Something declared within a function.
    Local {
        function: Id,
        entity: Id,
    },
    Template {
        name: Id,
        arguments: Vec<Id>,
    },
    /// `number` is empty for the first lambda of a scope, and then counts from 0.
    Lambda {
        number: &'a str,
        signature: Id,
    },
    Qualified {
        inner: Id,
        qualifiers: Id,
    },
    /// `sign` is `*`, `&` or `&&`.
    Pointer {
        pointee: Id,
        sign: &'static str,
    },
    MemberPointer {
        class: Id,
        member: Id,
    },
    Array {
        element: Id,
        length: Id,
    },
    /// A function, or without a name its type.
    Function {
        result: Option<Id>,
        name: Option<Id>,
        parameters: Id,
        qualifiers: Id,
    },
    /// A template parameter that stands for several arguments. It prints the one that its expansion has reached.
    Pack(Vec<Id>),
    Expansion(Id),
    Parenthesized(Id),
    Expression {
        precedence: Precedence,
        pieces: Vec<Piece<'a>>,
    },
    /// An expression with `>` or `>>` in it, which would end a list of template arguments.
    WithGreater(Id),
}

#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Text(&'a str),
    Node(Id),
}

/// Tightest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Primary,
    Postfix,
    Unary,
    Cast,
    MemberPointer,
    Multiplicative,
    Additive,
    Shift,
    Spaceship,
    Relational,
    Equality,
    And,
    Xor,
    Or,
    LogicalAnd,
    LogicalOr,
    Conditional,
    Assignment,
    Comma,
}

impl<'a> Tree<'a> {
    pub(super) fn add(&mut self, node: Node<'a>) -> Id {
        self.0.push(node);
        Id(self.0.len() - 1)
    }

    pub(super) fn precedence(&self, id: Id) -> Precedence {
        match self[id] {
            Node::Expression { precedence, .. } => precedence,
            Node::WithGreater(inner) => self.precedence(inner),
            _ => Precedence::Primary,
        }
    }

    /// The last identifier of a name, which is also what its constructor is called.
    pub fn identifier(&self, mut id: Id) -> Option<&'a str> {
        loop {
            id = match &self[id] {
                Node::Text(text) => return Some(text),
                Node::Scoped { name, .. }
                | Node::Template { name, .. }
                | Node::Local { entity: name, .. } => *name,
                Node::Qualified { inner, .. } => *inner,
                _ => return None,
            };
        }
    }
}

impl<'a> Index<Id> for Tree<'a> {
    type Output = Node<'a>;

    fn index(&self, id: Id) -> &Node<'a> {
        &self.0[id.0]
    }
}

impl<'a> From<&'a str> for Piece<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl From<Id> for Piece<'_> {
    fn from(id: Id) -> Self {
        Self::Node(id)
    }
}

/// A list of pieces, from texts and nodes.
macro_rules! pieces {
    ($($piece:expr),* $(,)?) => { vec![$(super::tree::Piece::from($piece)),*] };
}
pub(super) use pieces;

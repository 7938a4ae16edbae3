//! The parser's state, and the steps that the whole grammar shares. Every method gives `None` for what it cannot read.

use super::tree::{Id, Node, Piece, Tree};

/// Far beyond real names, and far below what would overflow the stack.
const DEEPEST_NESTING: usize = 200;

pub struct Parser<'a> {
    pub rest: &'a str,
    pub tree: Tree<'a>,
    /// What `S_`, `S0_` and so on refer back to.
    pub substitutions: Vec<Id>,
    /// What `T_`, `T0_` and so on stand for, outermost template first.
    pub template_levels: Vec<Vec<Id>>,
    /// Within a lambda's signature, the level at which an unknown template parameter is an `auto`.
    pub lambda_level: Option<usize>,
    /// A constraint names template parameters that have no arguments yet.
    pub is_in_constraint: bool,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(rest: &'a str) -> Self {
        Self {
            rest,
            tree: Tree::default(),
            substitutions: Vec::new(),
            template_levels: Vec::new(),
            lambda_level: None,
            is_in_constraint: false,
            depth: 0,
        }
    }

    /// Every cycle of the grammar passes through this.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let parsed = if self.depth > DEEPEST_NESTING { None } else { parse(self) };
        self.depth -= 1;
        parsed
    }

    /// The next two letters, with 0 beyond the end.
    pub fn peek(&self) -> [u8; 2] {
        [0, 1].map(|position| self.rest.as_bytes().get(position).copied().unwrap_or(0))
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        self.expect(prefix).is_some()
    }

    pub fn expect(&mut self, prefix: &str) -> Option<()> {
        self.rest = self.rest.strip_prefix(prefix)?;
        Some(())
    }

    pub fn take(&mut self, length: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    pub fn take_while(&mut self, is_wanted: fn(&u8) -> bool) -> &'a str {
        let length = self.rest.bytes().take_while(is_wanted).count();
        self.take(length).unwrap_or_default()
    }

    pub fn digits(&mut self) -> &'a str {
        self.take_while(u8::is_ascii_digit)
    }

    /// The entry of `table` whose code comes next.
    pub fn eat_one_of<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        table.iter().find(|(code, _)| self.eat(code)).map(|&(_, value)| value)
    }

    /// `_` is 0, and `N_` is N + 1.
    pub fn index(&mut self, radix: u32) -> Option<usize> {
        let digits = self.take_while(|letter| letter.is_ascii_digit() || letter.is_ascii_uppercase());
        self.expect("_")?;
        if digits.is_empty() { Some(0) } else { usize::from_str_radix(digits, radix).ok()?.checked_add(1) }
    }

    /// A name after its length.
    pub fn identifier(&mut self) -> Option<&'a str> {
        let length = self.digits().parse().ok().filter(|&length| length > 0)?;
        self.take(length)
    }

    /// What `parse` gives, again and again, up to `end`.
    pub fn until(&mut self, end: &str, mut parse: impl FnMut(&mut Self) -> Option<Id>) -> Option<Vec<Id>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(parse(self)?);
        }
        Some(items)
    }

    pub fn add(&mut self, node: Node<'a>) -> Id {
        self.tree.add(node)
    }

    pub fn text(&mut self, text: &'a str) -> Id {
        self.add(Node::Text(text))
    }

    pub fn join(&mut self, pieces: Vec<Piece<'a>>) -> Id {
        self.add(Node::Joined(pieces))
    }

    /// `(a, b)`.
    pub fn parenthesized_list(&mut self, items: Vec<Id>) -> Id {
        let list = self.add(Node::List(items));
        self.add(Node::Parenthesized(list))
    }

    /// Lets later parts refer back to `id`.
    pub fn remember(&mut self, id: Id) -> Id {
        self.substitutions.push(id);
        id
    }
}

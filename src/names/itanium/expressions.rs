//! The grammar of expressions, which stand in template arguments and in `decltype`.

use super::parser::Parser;
use super::tree::Precedence::{self, *};
use super::tree::{Id, Node, Piece, pieces};
use super::types::BUILT_IN_TYPES;

/// How an operator takes its operands.
#[derive(Clone, Copy)]
enum Form {
    Prefix,
    Increment,
    Infix(Precedence),
    Member,
    Call,
    Subscript,
    Choice,
    /// It is read only as a function's name.
    Name,
}

const OPERATORS: [(&str, (&str, Form)); 50] = [
    ("cl", ("()", Form::Call)),
    ("ix", ("[]", Form::Subscript)),
    ("qu", ("?", Form::Choice)),
    ("dt", (".", Form::Member)),
    ("pt", ("->", Form::Member)),
    ("pp", ("++", Form::Increment)),
    ("mm", ("--", Form::Increment)),
    ("ad", ("&", Form::Prefix)),
    ("de", ("*", Form::Prefix)),
    ("ps", ("+", Form::Prefix)),
    ("ng", ("-", Form::Prefix)),
    ("co", ("~", Form::Prefix)),
    ("nt", ("!", Form::Prefix)),
    ("ds", (".*", Form::Infix(MemberPointer))),
    ("pm", ("->*", Form::Infix(MemberPointer))),
    ("ml", ("*", Form::Infix(Multiplicative))),
    ("dv", ("/", Form::Infix(Multiplicative))),
    ("rm", ("%", Form::Infix(Multiplicative))),
    ("pl", ("+", Form::Infix(Additive))),
    ("mi", ("-", Form::Infix(Additive))),
    ("ls", ("<<", Form::Infix(Shift))),
    ("rs", (">>", Form::Infix(Shift))),
    ("ss", ("<=>", Form::Infix(Spaceship))),
    ("lt", ("<", Form::Infix(Relational))),
    ("le", ("<=", Form::Infix(Relational))),
    ("gt", (">", Form::Infix(Relational))),
    ("ge", (">=", Form::Infix(Relational))),
    ("eq", ("==", Form::Infix(Equality))),
    ("ne", ("!=", Form::Infix(Equality))),
    ("an", ("&", Form::Infix(And))),
    ("eo", ("^", Form::Infix(Xor))),
    ("or", ("|", Form::Infix(Or))),
    ("aa", ("&&", Form::Infix(LogicalAnd))),
    ("oo", ("||", Form::Infix(LogicalOr))),
    ("aS", ("=", Form::Infix(Assignment))),
    ("pL", ("+=", Form::Infix(Assignment))),
    ("mI", ("-=", Form::Infix(Assignment))),
    ("mL", ("*=", Form::Infix(Assignment))),
    ("dV", ("/=", Form::Infix(Assignment))),
    ("rM", ("%=", Form::Infix(Assignment))),
    ("aN", ("&=", Form::Infix(Assignment))),
    ("oR", ("|=", Form::Infix(Assignment))),
    ("eO", ("^=", Form::Infix(Assignment))),
    ("lS", ("<<=", Form::Infix(Assignment))),
    ("rS", (">>=", Form::Infix(Assignment))),
    ("cm", (",", Form::Infix(Comma))),
    ("nw", (" new", Form::Name)),
    ("na", (" new[]", Form::Name)),
    ("dl", (" delete", Form::Name)),
    ("da", (" delete[]", Form::Name)),
];
const CASTS: [(&str, &str); 4] =
    [("sc", "static_cast"), ("rc", "reinterpret_cast"), ("cc", "const_cast"), ("dc", "dynamic_cast")];
const OF_TYPES: [(&str, &str); 3] = [("st", "sizeof "), ("at", "alignof "), ("ti", "typeid ")];
const OF_VALUES: [(&str, &str); 4] =
    [("sz", "sizeof "), ("az", "alignof "), ("te", "typeid "), ("nx", "noexcept ")];
/// The integers whose type is written as a suffix. Others have a cast.
const SUFFIXES: [(&str, &str); 6] =
    [("i", ""), ("j", "u"), ("l", "l"), ("m", "ul"), ("x", "ll"), ("y", "ull")];

impl<'a> Parser<'a> {
    pub fn operator_name(&mut self) -> Option<Id> {
        let pieces = if self.eat("cv") {
            pieces!["operator ", self.type_()?]
        } else if self.eat("li") {
            pieces!["operator\"\" ", self.identifier()?]
        } else {
            pieces!["operator", self.eat_one_of(&OPERATORS)?.0]
        };
        Some(self.join(pieces))
    }

    pub fn expression(&mut self) -> Option<Id> {
        self.nested(|parser| match parser.peek() {
            [b'L', _] => parser.literal(),
            [b'T', _] => parser.template_parameter(),
            [b'f', b'p' | b'L'] => parser.function_parameter(),
            [b'1'..=b'9', _] | [b's', b'r'] | [b'g', b's'] | [b'o' | b'd', b'n'] => parser.unresolved_name(),
            _ => match parser.eat_one_of(&OPERATORS) {
                Some((sign, form)) => parser.operation(sign, form),
                None => parser.keyword_expression(),
            },
        })
    }

    /// The next expression, in parentheses if it binds less tightly than `outer`, or as tightly if `must_be_tighter`.
    fn operand(&mut self, outer: Precedence, must_be_tighter: bool) -> Option<Id> {
        let inner = self.expression()?;
        let own = self.tree.precedence(inner);
        let is_loose = own > outer || (own == outer && must_be_tighter);
        Some(if is_loose { self.add(Node::Parenthesized(inner)) } else { inner })
    }

    fn operation(&mut self, sign: &'a str, form: Form) -> Option<Id> {
        let (precedence, pieces) = match form {
            Form::Name => return None,
            Form::Increment if !self.eat("_") => (Postfix, pieces![self.operand(Postfix, false)?, sign]),
            Form::Prefix | Form::Increment => (Unary, pieces![sign, self.operand(Unary, true)?]),
            Form::Member => {
                (Postfix, pieces![self.operand(Postfix, false)?, sign, self.operand(Postfix, true)?])
            }
            Form::Subscript => (Postfix, pieces![self.operand(Postfix, true)?, "[", self.expression()?, "]"]),
            Form::Call => (Postfix, pieces![self.expression()?, self.arguments()?]),
            Form::Choice => {
                let condition = self.operand(Conditional, true)?;
                (
                    Conditional,
                    pieces![condition, " ? ", self.expression()?, " : ", self.operand(Assignment, false)?],
                )
            }
            Form::Infix(Assignment) => {
                let left = self.operand(LogicalOr, true)?;
                (Assignment, pieces![left, " ", sign, " ", self.operand(Assignment, false)?])
            }
            Form::Infix(precedence) => {
                let left = self.operand(precedence, false)?;
                let space = if precedence == Comma { "" } else { " " };
                (precedence, pieces![left, space, sign, " ", self.operand(precedence, true)?])
            }
        };
        let expression = self.add(Node::Expression { precedence, pieces });
        Some(if [">", ">>"].contains(&sign) { self.add(Node::WithGreater(expression)) } else { expression })
    }

    fn arguments(&mut self) -> Option<Id> {
        let arguments = self.until("E", |parser| parser.operand(Comma, true))?;
        Some(self.parenthesized_list(arguments))
    }

    fn in_parentheses(&mut self, parse: fn(&mut Self) -> Option<Id>) -> Option<Id> {
        let inner = parse(self)?;
        Some(self.add(Node::Parenthesized(inner)))
    }

    fn expansion(&mut self) -> Option<Id> {
        let pattern = self.expression()?;
        Some(self.add(Node::Expansion(pattern)))
    }

    fn keyword_expression(&mut self) -> Option<Id> {
        let (precedence, pieces) = if let Some(cast) = self.eat_one_of(&CASTS) {
            (Postfix, pieces![cast, "<", self.type_()?, ">", self.in_parentheses(Self::expression)?])
        } else if let Some(keyword) = self.eat_one_of(&OF_TYPES) {
            (Unary, pieces![keyword, self.in_parentheses(Self::type_)?])
        } else if let Some(keyword) = self.eat_one_of(&OF_VALUES) {
            (Unary, pieces![keyword, self.in_parentheses(Self::expression)?])
        } else if self.eat("cv") {
            let to = self.in_parentheses(Self::type_)?;
            let from = if self.eat("_") { self.arguments()? } else { self.in_parentheses(Self::expression)? };
            (Cast, pieces![to, from])
        } else if self.eat("sp") {
            return self.expansion();
        } else if self.eat("sZ") {
            (Primary, pieces!["sizeof...", self.in_parentheses(Self::expansion)?])
        } else if self.eat("u") {
            let name = self.source_name()?;
            let arguments = self.until("E", Self::template_argument)?;
            (Postfix, pieces![name, self.parenthesized_list(arguments)])
        } else {
            let of_type =
                if self.eat("il") { self.text("") } else { self.expect("tl").and_then(|()| self.type_())? };
            let elements = self.until("E", Self::expression)?;
            (Primary, pieces![of_type, "{", self.add(Node::List(elements)), "}"])
        };
        Some(self.add(Node::Expression { precedence, pieces }))
    }

    fn function_parameter(&mut self) -> Option<Id> {
        if self.eat("fpT") {
            return Some(self.text("this"));
        }
        if self.take(2)? == "fL" {
            self.digits();
            self.expect("p")?;
        }
        self.qualifiers();
        let number = self.digits();
        self.expect("_")?;
        Some(self.join(pieces!["fp", number]))
    }

    fn literal(&mut self) -> Option<Id> {
        self.expect("L")?;
        let constants = [("b0", "false"), ("b1", "true"), ("Dn0", "nullptr"), ("Dn", "nullptr")];
        let literal = if let Some(constant) = self.eat_one_of(&constants) {
            self.text(constant)
        } else if self.eat("_Z") || self.eat("Z") {
            self.encoding()?
        } else if let Some(suffix) = self.eat_one_of(&SUFFIXES) {
            let mut pieces = self.integer()?;
            pieces.push(suffix.into());
            self.join(pieces)
        } else {
            let of_type = match self.eat_one_of(&BUILT_IN_TYPES) {
                Some(name) => self.text(name),
                None => self.type_()?,
            };
            let pieces = [pieces!["(", of_type, ")"], self.integer()?].concat();
            self.join(pieces)
        };
        self.expect("E")?;
        Some(literal)
    }

    /// A floating-point number is given by its bits, in hexadecimal, and is printed so.
    fn integer(&mut self) -> Option<Vec<Piece<'a>>> {
        let sign = if self.eat("n") { "-" } else { "" };
        let digits = self.take_while(|letter| matches!(letter, b'0'..=b'9' | b'a'..=b'f'));
        (!digits.is_empty()).then(|| pieces![sign, digits])
    }

    /// A name that depends on a template parameter, such as `T::value`.
    fn unresolved_name(&mut self) -> Option<Id> {
        let global = if self.eat("gs") { "::" } else { "" };
        let mut scopes = Vec::new();
        if self.eat("srN") {
            scopes.push(self.unresolved_type()?);
            scopes.extend(self.until("E", Self::simple_name)?);
        } else if self.eat("sr") {
            let is_named = self.peek()[0].is_ascii_digit();
            scopes =
                if is_named { self.until("E", Self::simple_name)? } else { vec![self.unresolved_type()?] };
        }
        let mut pieces = pieces![global];
        pieces.extend(scopes.into_iter().flat_map(|scope| pieces![scope, "::"]));
        if self.eat("dn") {
            let is_named = self.peek()[0].is_ascii_digit();
            pieces.extend(pieces!["~", if is_named { self.simple_name()? } else { self.unresolved_type()? }]);
        } else if self.eat("on") {
            let name = self.operator_name()?;
            pieces.push(self.with_any_arguments(name)?.into());
        } else {
            pieces.push(self.simple_name()?.into());
        }
        Some(self.join(pieces))
    }

    fn unresolved_type(&mut self) -> Option<Id> {
        let name = match self.peek() {
            [b'T', _] => self.template_parameter().map(|parameter| self.remember(parameter)),
            [b'D', _] => self.decltype().map(|decltype| self.remember(decltype)),
            _ => self.substitution(),
        };
        self.with_any_arguments(name?)
    }

    fn simple_name(&mut self) -> Option<Id> {
        let name = self.source_name()?;
        self.with_any_arguments(name)
    }

    fn with_any_arguments(&mut self, name: Id) -> Option<Id> {
        if self.rest.starts_with('I') { self.template(name, None) } else { Some(name) }
    }
}

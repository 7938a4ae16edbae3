//! The grammar of types.

use super::parser::Parser;
use super::tree::{Id, Node, Piece, pieces};

pub const BUILT_IN_TYPES: [(&str, &str); 32] = [
    ("i", "int"),
    ("v", "void"),
    ("f", "float"),
    ("d", "double"),
    ("j", "unsigned int"),
    ("l", "long"),
    ("m", "unsigned long"),
    ("b", "bool"),
    ("c", "char"),
    ("a", "signed char"),
    ("h", "unsigned char"),
    ("s", "short"),
    ("t", "unsigned short"),
    ("x", "long long"),
    ("y", "unsigned long long"),
    ("n", "__int128"),
    ("o", "unsigned __int128"),
    ("e", "long double"),
    ("g", "__float128"),
    ("w", "wchar_t"),
    ("z", "..."),
    ("Dh", "half"),
    ("DF16b", "std::bfloat16_t"),
    ("DF16_", "_Float16"),
    ("DF32_", "_Float32"),
    ("DF64_", "_Float64"),
    ("Di", "char32_t"),
    ("Ds", "char16_t"),
    ("Du", "char8_t"),
    ("Da", "auto"),
    ("Dc", "decltype(auto)"),
    ("Dn", "std::nullptr_t"),
];

impl<'a> Parser<'a> {
    pub fn type_(&mut self) -> Option<Id> {
        if matches!(self.peek(), [b'a'..=b'z' | b'D', _])
            && let Some(name) = self.eat_one_of(&BUILT_IN_TYPES)
        {
            return Some(self.text(name));
        }
        if matches!(self.peek(), [b'S', next] if next != b't') {
            let earlier = self.substitution()?;
            if !self.rest.starts_with('I') {
                return Some(earlier);
            }
            let instance = self.template(earlier, None)?;
            return Some(self.remember(instance));
        }
        let compound = self.nested(Self::compound_type)?;
        Some(self.remember(compound))
    }

    fn compound_type(&mut self) -> Option<Id> {
        if let Some(sign) = self.eat_one_of(&[("P", "*"), ("R", "&"), ("O", "&&")]) {
            let pointee = self.type_()?;
            return Some(self.add(Node::Pointer { pointee, sign }));
        }
        match self.peek() {
            [b'r' | b'V' | b'K' | b'U' | b'F', _] | [b'D', b'o' | b'O'] => self.qualified_type(),
            [b'A', _] => {
                let (length, element) = self.length_and_element("A")?;
                Some(self.add(Node::Array { element, length }))
            }
            [b'D', b'v'] => {
                let (length, element) = self.length_and_element("Dv")?;
                Some(self.join(pieces![element, " vector[", length, "]"]))
            }
            [b'D', b'B' | b'U'] => {
                let sign = if self.take(2)? == "DU" { "unsigned " } else { "" };
                let bits = self.length()?;
                Some(self.join(pieces![sign, "_BitInt(", bits, ")"]))
            }
            [b'D', b't' | b'T'] => self.decltype(),
            [b'D', b'p'] => {
                self.take(2)?;
                let pattern = self.type_()?;
                Some(self.add(Node::Expansion(pattern)))
            }
            [b'M', _] => {
                self.take(1)?;
                let class = self.type_()?;
                let member = self.type_()?;
                Some(self.add(Node::MemberPointer { class, member }))
            }
            [b'C', _] => {
                self.take(1)?;
                let part = self.type_()?;
                Some(self.join(pieces![part, " complex"]))
            }
            [b'u', _] => self.vendor_type(),
            [b'T', _] => {
                let parameter = self.template_parameter()?;
                if !self.rest.starts_with('I') {
                    return Some(parameter);
                }
                self.remember(parameter);
                self.template(parameter, None)
            }
            _ => self.name(None),
        }
    }

    pub fn qualifiers(&mut self) -> Vec<Piece<'a>> {
        let present = [("r", " restrict"), ("V", " volatile"), ("K", " const")]
            .map(|(code, word)| (self.eat(code), word));
        present.into_iter().rev().filter(|(is_present, _)| *is_present).map(|(_, word)| word.into()).collect()
    }

    /// All the qualifiers of a type, its address space among them, are remembered as one.
    fn qualified_type(&mut self) -> Option<Id> {
        if self.eat("U") {
            let qualifier = self.identifier()?;
            let is_qualified = matches!(self.peek(), [b'r' | b'V' | b'K' | b'U', _]);
            let inner = if is_qualified { self.nested(Self::qualified_type)? } else { self.type_()? };
            return Some(self.join(pieces![inner, " ", qualifier]));
        }
        let qualifiers = self.qualifiers();
        if matches!(self.peek(), [b'F', _] | [b'D', b'o' | b'O']) {
            return self.function_type(qualifiers);
        }
        let inner = self.type_()?;
        let qualifiers = self.join(qualifiers);
        Some(self.add(Node::Qualified { inner, qualifiers }))
    }

    fn function_type(&mut self, mut qualifiers: Vec<Piece<'a>>) -> Option<Id> {
        let mut exceptions = Vec::new();
        if self.eat("Do") {
            exceptions = pieces![" noexcept"];
        } else if self.eat("DO") {
            let condition = self.until("E", Self::expression)?;
            exceptions = pieces![" noexcept", self.parenthesized_list(condition)];
        }
        self.expect("F")?;
        // `extern "C"`.
        self.eat("Y");
        let result = Some(self.type_()?);
        self.eat("v");
        let mut parameters = Vec::new();
        let reference = loop {
            match self.eat_one_of(&[("E", ""), ("RE", " &"), ("OE", " &&")]) {
                Some(reference) => break reference,
                None => parameters.push(self.type_()?),
            }
        };
        qualifiers.push(reference.into());
        qualifiers.extend(exceptions);
        let parameters = self.parenthesized_list(parameters);
        let qualifiers = self.join(qualifiers);
        Some(self.add(Node::Function { result, name: None, parameters, qualifiers }))
    }

    fn length_and_element(&mut self, code: &str) -> Option<(Id, Id)> {
        self.expect(code)?;
        Some((self.length()?, self.type_()?))
    }

    /// A number, an expression or nothing, up to a `_`.
    fn length(&mut self) -> Option<Id> {
        let digits = self.digits();
        let length = if digits.is_empty() && !self.rest.starts_with('_') {
            self.expression()?
        } else {
            self.text(digits)
        };
        self.expect("_")?;
        Some(length)
    }

    fn vendor_type(&mut self) -> Option<Id> {
        self.expect("u")?;
        let name = self.source_name()?;
        if !self.eat("I") {
            return Some(name);
        }
        let arguments = self.until("E", Self::type_)?;
        let arguments = self.parenthesized_list(arguments);
        Some(self.join(pieces![name, arguments]))
    }

    pub fn decltype(&mut self) -> Option<Id> {
        self.take(2)?;
        let expression = self.expression()?;
        self.expect("E")?;
        let expression = self.add(Node::Parenthesized(expression));
        Some(self.join(pieces!["decltype", expression]))
    }
}

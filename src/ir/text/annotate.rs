//! Adds an attribute to functions in IR text, and leaves every other byte as it is.

use std::collections::BTreeSet;

use super::scan::Edits;

/// `definitions` counts the text's `define`s from 0. `None` if one of them is not found.
pub fn add_attribute(text: &[u8], definitions: &BTreeSet<usize>, attribute: &str) -> Option<Vec<u8>> {
    let mut edits = Edits::of(text);
    let mut marked = 0;
    let numbered = super::definitions::definitions(text).enumerate();
    for (_, definition) in numbered.filter(|(number, _)| definitions.contains(number)) {
        let place = definition.attributes.start;
        let runs_on = text.get(place).is_some_and(|next| !next.is_ascii_whitespace());
        edits.replace(place..place, format!(" {attribute}{}", if runs_on { " " } else { "" }).as_bytes());
        marked += 1;
    }
    (marked == definitions.len()).then(|| edits.finish().unwrap_or_else(|| text.to_vec()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_attribute_is_added() {
        let text = "; define\n@define = global [6 x i8] c\"define\"\ndeclare void @d()\n\
                    define void @skipped() { ret void }\n\
                    define range(i32 0, 4) i32 @\"a(b\"(ptr byval({i32}) %p) local_unnamed_addr addrspace(0) #0 {\n\
                    define:\n ret i32 0 }\ndefine void @0()nounwind{ ret void }";
        let marked = add_attribute(text.as_bytes(), &[1, 2].into(), "norecurse").unwrap();
        let expected =
            text.replace("(0) #0", "(0) norecurse #0").replace("()nounwind", "() norecurse nounwind");
        assert_eq!(String::from_utf8(marked).unwrap(), expected);
        assert_eq!(add_attribute(text.as_bytes(), &[3].into(), "norecurse"), None);
    }
}

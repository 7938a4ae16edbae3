//! Reading a compiler's arguments.

/// The word after each `option`.
pub fn values_of<'a>(arguments: &'a [String], option: &str) -> impl Iterator<Item = &'a str> {
    arguments.windows(2).filter(move |pair| pair[0] == option).map(|pair| pair[1].as_str())
}

/// The last mention counts.
pub fn value_of<'a>(arguments: &'a [String], option: &str) -> Option<&'a str> {
    values_of(arguments, option).last()
}

/// The level of code generation that the last `-O` asks for.
pub fn opt_level(arguments: &[String]) -> Option<u8> {
    arguments.iter().rev().find_map(|word| match word.strip_prefix("-O")? {
        "" | "g" => Some(1),
        "s" | "z" => Some(2),
        "fast" => Some(3),
        number => number.parse::<u8>().ok().map(|level| level.min(3)),
    })
}

pub fn words<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(String::from).into()
}

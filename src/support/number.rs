//! Arithmetic that the standard library lacks.

/// Never negative, unless it is `i64::MIN`. That of 0 and any number is that number.
pub fn greatest_divisor(one: i64, other: i64) -> i64 {
    one.checked_rem(other).map_or(one.wrapping_abs(), |rest| greatest_divisor(other, rest))
}

/// Two digits for each byte, as checksums are written.
pub fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

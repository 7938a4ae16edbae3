//! A MessagePack reader that is quick to skip.
//!
//! Nine tenths of a metadata note describe arguments. A general decoder checks each of their strings for
//! UTF-8, which takes as long as all the rest of reading a library.

use serde::de::value::Error;
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error as _, MapAccess, SeqAccess, Visitor};

/// The value that `bytes` start with.
pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Error> {
    T::deserialize(&mut Reader(bytes))
}

/// The bytes not read yet. Only the type that is asked for recurses: what it ignores is skipped in a loop.
struct Reader<'a>(&'a [u8]);

const NIL: u8 = 0xc0;

enum Token<'a> {
    Boolean(bool),
    Unsigned(u64),
    /// A string or binary data.
    Bytes(&'a [u8]),
    /// The number of values that follow as its contents.
    Array(u64),
    Map(u64),
    /// Nil, and numbers and extensions that no figure is stored as.
    Other,
}

impl<'a> Reader<'a> {
    fn bytes(&mut self, length: u64) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(length).ok()?)
    }

    fn number(&mut self, width: u64) -> Option<u64> {
        Some(self.bytes(width)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    fn counted(&mut self, width: u64, extra: u64) -> Option<&'a [u8]> {
        let length = self.number(width)?;
        self.bytes(length + extra)
    }

    #[inline(always)]
    fn token(&mut self) -> Option<Token<'a>> {
        let marker = u64::from(*self.0.split_off_first()?);
        // Markers of one kind are consecutive, and each doubles the width of the field that follows.
        let width = |first: u64| 1 << (marker - first);
        Some(match marker {
            0xa0..=0xbf => Token::Bytes(self.bytes(marker - 0xa0)?),
            0x00..=0x7f => Token::Unsigned(marker),
            0x80..=0x8f => Token::Map(2 * (marker - 0x80)),
            0x90..=0x9f => Token::Array(marker - 0x90),
            0xc1 => return None,
            0xc2 | 0xc3 => Token::Boolean(marker == 0xc3),
            0xc4..=0xc6 => Token::Bytes(self.counted(width(0xc4), 0)?),
            0xc7..=0xc9 => self.counted(width(0xc7), 1).map(|_| Token::Other)?,
            0xca | 0xcb => self.bytes(4 * width(0xca)).map(|_| Token::Other)?,
            0xcc..=0xcf => Token::Unsigned(self.number(width(0xcc))?),
            0xd0..=0xd3 => match self.number(width(0xd0))? {
                number if number >> (8 * width(0xd0) - 1) == 0 => Token::Unsigned(number),
                _ => Token::Other,
            },
            0xd4..=0xd8 => self.bytes(1 + width(0xd4)).map(|_| Token::Other)?,
            0xd9..=0xdb => Token::Bytes(self.counted(width(0xd9), 0)?),
            0xdc | 0xdd => Token::Array(self.number(2 * width(0xdc))?),
            0xde | 0xdf => Token::Map(2 * self.number(2 * width(0xde))?),
            _ => Token::Other,
        })
    }

    fn skip(&mut self, mut values: u64) -> Result<(), Error> {
        while values > 0 {
            values -= 1;
            if let Token::Array(inner) | Token::Map(inner) = self.token().ok_or_else(malformed)? {
                values = values.saturating_add(inner);
            }
        }
        Ok(())
    }
}

fn malformed() -> Error {
    Error::custom("it is cut short, or is not MessagePack")
}

impl<'a> Deserializer<'a> for &mut Reader<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.token().ok_or_else(malformed)? {
            Token::Boolean(flag) => visitor.visit_bool(flag),
            Token::Unsigned(number) => visitor.visit_u64(number),
            Token::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
            Token::Array(left) => visitor.visit_seq(Contents { reader: self, left }),
            Token::Map(left) => visitor.visit_map(Contents { reader: self, left }),
            Token::Other => visitor.visit_unit(),
        }
    }

    /// Serde would also fill a struct from an array, by position.
    fn deserialize_struct<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        match self.token() {
            Some(Token::Map(left)) => visitor.visit_map(Contents { reader: self, left }),
            _ => Err(malformed()),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0.strip_prefix(&[NIL]) {
            Some(rest) => {
                self.0 = rest;
                visitor.visit_none()
            }
            None => visitor.visit_some(self),
        }
    }

    /// For a collection, its encoding.
    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        let start = self.0;
        match self.token().ok_or_else(malformed)? {
            Token::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
            Token::Array(inner) | Token::Map(inner) => {
                self.skip(inner)?;
                visitor.visit_borrowed_bytes(&start[..start.len() - self.0.len()])
            }
            _ => Err(malformed()),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        self.skip(1).and_then(|()| visitor.visit_unit())
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier
    }
}

struct Contents<'r, 'a> {
    reader: &'r mut Reader<'a>,
    left: u64,
}

impl<'a> SeqAccess<'a> for Contents<'_, 'a> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(&mut *self.reader).map(Some)
    }
}

impl<'a> MapAccess<'a> for Contents<'_, 'a> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.next_element_seed(seed)?.ok_or_else(malformed)
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::{Value, json};

    use super::*;

    #[derive(Debug, PartialEq, Deserialize)]
    struct Wanted {
        z: u64,
    }

    #[test]
    fn skips_whatever_another_encoder_writes() {
        let mut skipped = vec![json!(null), json!(1.5), json!([true, -1, -100, -1000, -100_000, i64::MIN])];
        for size in [0, 15, 31, 200, 1000, 70_000] {
            let map: Value = (0..size).map(|key| (key.to_string(), key)).collect();
            skipped.extend([json!("x".repeat(size)), json!(vec![[size]; size]), map]);
        }
        for z in [5, 200, 1000, 70_000, u64::MAX] {
            let bytes = rmp_serde::to_vec(&json!({"a": skipped, "z": z})).unwrap();
            assert_eq!(Wanted::deserialize(&mut Reader(&bytes)).unwrap(), Wanted { z });
            assert!(Wanted::deserialize(&mut Reader(&bytes[..bytes.len() - 1])).is_err());
        }
    }

    #[test]
    fn depth_costs_no_stack() {
        let bytes = [&b"\x82\xa1a"[..], &[0x91; 1_000_000], b"\xc0\xa1z\x07"].concat();
        assert_eq!(Wanted::deserialize(&mut Reader(&bytes)).unwrap(), Wanted { z: 7 });
    }
}

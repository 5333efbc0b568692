//! Reads TOML tables into typed settings, forgiving whatever has only one meaning.

use super::mistake::Mistake;
use serde::de::value::StrDeserializer;
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Unexpected, Visitor};
use toml::{Table, Value};

/// Whole numbers up to here are exact as floats.
const MAX_EXACT_FLOAT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// `120` and `120.0` are the same, and enumerated values ignore case.
pub fn read<T: DeserializeOwned>(table: Table) -> Result<T, Mistake> {
    T::deserialize(Lenient(Value::Table(table)))
}

struct Lenient(Value);

impl<'de> Deserializer<'de> for Lenient {
    type Error = Mistake;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        match self.0 {
            Value::String(text) => visitor.visit_string(text),
            Value::Integer(number) => visitor.visit_i64(number),
            Value::Float(number) if number.fract() == 0.0 && number.abs() <= MAX_EXACT_FLOAT => {
                visitor.visit_i64(number as i64)
            }
            Value::Float(number) => visitor.visit_f64(number),
            Value::Boolean(switch) => visitor.visit_bool(switch),
            Value::Datetime(date) => visitor.visit_string(date.to_string()),
            Value::Array(items) => visitor.visit_seq(Items(items.into_iter())),
            Value::Table(table) => visitor.visit_map(Entries { rest: table.into_iter(), current: None }),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        match self.0.as_str().and_then(|text| text.to_lowercase().parse().ok()) {
            Some(switch) => visitor.visit_bool(switch),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_some(self)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Mistake> {
        match &self.0 {
            Value::Array(items) if items.len() != length => Err(Mistake::invalid_length(items.len(), &visitor)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Mistake> {
        // Serde would fill the fields from a list, in their order.
        if self.0.is_array() {
            return Err(Mistake::invalid_type(Unexpected::Seq, &visitor));
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        choices: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mistake> {
        let given = self.0.as_str().map_or_else(|| self.0.to_string(), str::to_owned);
        let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(given.trim()));
        visitor.visit_enum(StrDeserializer::new(choice.ok_or_else(|| Mistake::unknown_variant(&given, choices))?))
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct seq
        tuple_struct map identifier ignored_any
    }
}

struct Items(std::vec::IntoIter<Value>);

impl<'de> SeqAccess<'de> for Items {
    type Error = Mistake;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Mistake> {
        self.0.next().map(|item| seed.deserialize(Lenient(item))).transpose()
    }
}

/// A table's entries. A mistake in a value gets its key on the way out.
struct Entries {
    rest: toml::map::IntoIter<String, Value>,
    current: Option<(String, Value)>,
}

impl<'de> MapAccess<'de> for Entries {
    type Error = Mistake;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Mistake> {
        self.current = self.rest.next();
        self.current.as_ref().map(|(name, _)| seed.deserialize(StrDeserializer::new(name))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Mistake> {
        let (name, value) = self.current.take().ok_or_else(|| Mistake::custom("has no value"))?;
        seed.deserialize(Lenient(value)).map_err(|mistake| mistake.within(&name))
    }
}

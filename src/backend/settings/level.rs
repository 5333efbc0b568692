//! Pixel values as people write them.

use super::separation::sigmas;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserializer, Unexpected, Visitor};
use serde::{Deserialize, Serialize, Serializer};
use std::borrow::Cow;
use std::fmt;

/// A pixel value, in sample units (`200`) or as a share of full scale (`"80%"`).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Sample(u16),
    /// From 0 to 100.
    Percent(f64),
}

impl Level {
    /// In sample units, a share rounded up.
    pub fn at(self, full_scale: u16) -> u16 {
        match self {
            Self::Sample(sample) => sample,
            Self::Percent(percent) => {
                // In integers, so that a share that lands on a sample is not pushed past it.
                let billionths = (percent * 1e7).round() as u64;
                (billionths * u64::from(full_scale)).div_ceil(1_000_000_000) as u16
            }
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sample(sample) => write!(f, "{sample}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

impl Serialize for Level {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Sample(sample) => serializer.serialize_u16(sample),
            Self::Percent(_) => serializer.collect_str(self),
        }
    }
}

impl<'de> Deserialize<'de> for Level {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let visitor = ThresholdVisitor { is_min: false };
        let threshold = deserializer.deserialize_any(visitor)?;
        threshold.level().ok_or_else(|| de::Error::invalid_value(Unexpected::Str(OTSU), &visitor))
    }
}

impl JsonSchema for Level {
    fn schema_name() -> Cow<'static, str> {
        "Level".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [generator.subschema_for::<u16>(), {"type": "string", "pattern": "^[0-9.]+ ?%$"}]})
    }
}

const OTSU: &str = "otsu";
const MAX_SIGMAS: f64 = 1000.0;

/// A lower bound: fixed, or found anew in each frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Threshold {
    Fixed(Level),
    Otsu,
    /// This many times the frame's noise past its median.
    Sigmas(f64),
}

impl Threshold {
    pub fn level(self) -> Option<Level> {
        match self {
            Self::Fixed(level) => Some(level),
            Self::Otsu | Self::Sigmas(_) => None,
        }
    }

    pub fn sigmas(self) -> Option<f64> {
        match self {
            Self::Sigmas(multiple) => Some(multiple),
            Self::Fixed(_) | Self::Otsu => None,
        }
    }
}

impl From<Level> for Threshold {
    fn from(level: Level) -> Self {
        Self::Fixed(level)
    }
}

impl Serialize for Threshold {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Fixed(level) => level.serialize(serializer),
            Self::Otsu => serializer.serialize_str(OTSU),
            Self::Sigmas(multiple) => serializer.collect_str(&format_args!("{multiple} sigma")),
        }
    }
}

impl<'de> Deserialize<'de> for Threshold {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ThresholdVisitor { is_min: true })
    }
}

impl JsonSchema for Threshold {
    fn schema_name() -> Cow<'static, str> {
        "Threshold".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let sigmas = json_schema!({"type": "string", "pattern": "^[0-9.]+ ?(sigma|σ)$"});
        json_schema!({"anyOf": [generator.subschema_for::<Level>(), {"const": OTSU}, sigmas]})
    }
}

#[derive(Clone, Copy)]
struct ThresholdVisitor {
    /// Whether it may be found in each frame.
    is_min: bool,
}

impl Visitor<'_> for ThresholdVisitor {
    type Value = Threshold;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_min {
            write!(f, "{OTSU:?}, a multiple of the noise such as \"3.5 sigma\", ")?;
        }
        f.write_str("a whole number from 0 to 65535, or a share from \"0%\" to \"100%\"")
    }

    fn visit_i64<E: de::Error>(self, sample: i64) -> Result<Threshold, E> {
        let sample = sample.try_into().map_err(|_| E::invalid_value(Unexpected::Signed(sample), &self))?;
        Ok(Level::Sample(sample).into())
    }

    fn visit_u64<E: de::Error>(self, sample: u64) -> Result<Threshold, E> {
        let sample = sample.try_into().map_err(|_| E::invalid_value(Unexpected::Unsigned(sample), &self))?;
        Ok(Level::Sample(sample).into())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Threshold, E> {
        if let Some(multiple) = sigmas(text) {
            return match multiple {
                0.0..=MAX_SIGMAS if self.is_min => Ok(Threshold::Sigmas(multiple.abs())),
                MAX_SIGMAS.. if self.is_min => Err(E::custom(format!("can be at most \"{MAX_SIGMAS} sigma\""))),
                _ => Err(E::custom(format!(
                    "cannot be {text:?}: only min is in sigmas, and is positive. \
                     For dark spots, use it with kind = \"local\" and polarity = \"darker\""
                ))),
            };
        }
        let level = match text.trim().strip_suffix('%') {
            Some(share) => share.trim().parse().ok().filter(|share| (0.0..=100.0).contains(share)).map(Level::Percent),
            None if text.trim().eq_ignore_ascii_case(OTSU) => return Ok(Threshold::Otsu),
            None => text.trim().parse().ok().map(Level::Sample),
        };
        level.map(Threshold::Fixed).ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_is_written_as_it_was_read() {
        for (json, level) in [("200", Level::Sample(200)), (r#""80%""#, Level::Percent(80.0))] {
            assert_eq!(serde_json::from_str::<Level>(json).unwrap(), level);
            assert_eq!(serde_json::to_string(&level).unwrap(), json);
        }
    }

    #[test]
    fn a_multiple_of_the_noise_is_read_however_it_is_spelt() {
        let read = |text: &str| serde_json::from_value::<Threshold>(text.into()).map_err(|error| error.to_string());
        for text in ["3.5 sigma", "3.5σ", " 3.50 Sigma ", "3.5SIGMAS", "+3.5 σ"] {
            assert_eq!(serde_json::to_string(&read(text).unwrap()).unwrap(), r#""3.5 sigma""#);
        }
        assert!(read("-3 sigma").unwrap_err().contains("polarity = \"darker\""));
        assert!(read("1001 sigma").unwrap_err().contains("at most"));
        assert!(["sigma", "nan sigma", "3,5 sigma"].iter().all(|text| read(text).unwrap_err().contains("3.5 sigma")));
        assert!(serde_json::from_str::<Level>(r#""3 sigma""#).unwrap_err().to_string().contains("only min"));
    }

    #[test]
    fn impossible_levels_are_refused() {
        for json in ["-1", "65536", "0.8", r#""100.1%""#, r#""-1%""#, r#""nan%""#, r#""%""#, r#""high""#, r#""otsu""#] {
            assert!(serde_json::from_str::<Level>(json).is_err(), "{json}");
        }
    }
}

//! Reads just what the bridges use of a frame, where it lies. Each frame finds the caches cold, so parsing its whole
//! line, or allocating for its objects, would take longer than all else that a bridge does.

use centroidd_client::{Body, Error, Packet};
use serde::Deserialize;

const COLUMNS: [&str; 11] =
    ["class", "x", "y", "area", "bbox_x", "bbox_y", "bbox_width", "bbox_height", "id", "bearing_x", "bearing_y"];
/// Every packed frame has this many of them.
const REQUIRED: usize = 8;

#[derive(Debug, PartialEq, Deserialize)]
pub struct Head {
    pub seq: u64,
    pub t_us: u64,
    pub latency_us: u64,
    pub rev: u64,
    #[serde(default)]
    pub bodies: Vec<Body>,
}

pub struct Frame<'a> {
    pub head: Head,
    /// As the daemon wrote it. Unless the frame is packed, its objects are only here.
    pub line: &'a str,
    layout: &'a Layout,
    records: &'a [u8],
}

/// An object's record.
#[derive(Clone, Copy)]
pub struct Object<'a> {
    layout: &'a Layout,
    record: &'a [u8],
}

/// What the last packed frame said of its records.
#[derive(Default)]
pub struct Layout {
    /// The end of that frame's line, from where it said so.
    text: String,
    classes: Vec<String>,
    record_bytes: usize,
    /// Where each of [`COLUMNS`] starts.
    places: [Option<(usize, Number)>; COLUMNS.len()],
}

#[derive(Clone, Copy)]
enum Number {
    F64,
    U64,
    U32,
    U16,
    U8,
}

impl Head {
    fn read(packet: &Packet) -> Result<Self, Error> {
        Self::without_bodies(&packet.line).map_or_else(|| packet.parse(), Ok)
    }

    /// `None` unless the line starts as the daemon's do.
    fn without_bodies(line: &str) -> Option<Self> {
        let mut rest = line.strip_prefix(r#"{"type":"frame""#)?;
        let mut next = |key: &str| {
            let value = rest.strip_prefix(key)?;
            let digits;
            (digits, rest) = value.split_at(value.bytes().position(|byte| byte == b',')?);
            digits.parse().ok()
        };
        let (seq, t_us) = (next(r#","seq":"#)?, next(r#","t_us":"#)?);
        let (latency_us, rev) = (next(r#","latency_us":"#)?, next(r#","rev":"#)?);
        (!rest.contains(r#""bodies""#)).then_some(Self { seq, t_us, latency_us, rev, bodies: Vec::new() })
    }
}

impl Layout {
    /// Learns the frame's own layout, if that is new.
    pub fn frame<'a>(&'a mut self, packet: &'a Packet) -> Result<Frame<'a>, Error> {
        let (line, records) = (&packet.line, &packet.attached);
        if !records.is_empty() && (self.text.is_empty() || !line.ends_with(&self.text)) {
            *self = Self::new(line).ok_or_else(|| Error::Protocol("a packed frame lacks a column".to_owned()))?;
        }
        Ok(Frame { head: Head::read(packet)?, line, layout: self, records })
    }

    fn new(line: &str) -> Option<Self> {
        #[derive(Deserialize)]
        struct Told {
            classes: Vec<String>,
            columns: Vec<(String, String)>,
        }
        let Told { classes, columns } = serde_json::from_str(line).ok()?;
        let start = line.find(r#""classes""#)?.min(line.find(r#""columns""#)?);
        let mut layout = Self { text: line[start..].to_owned(), classes, ..Self::default() };
        for (name, kind) in columns {
            if let Some(index) = COLUMNS.iter().position(|known| *known == name) {
                layout.places[index] = Some((layout.record_bytes, Number::named(&kind)?));
            }
            layout.record_bytes += usize::from(kind.get(2..)?.parse::<u8>().ok()?);
        }
        layout.places[..REQUIRED].iter().all(Option::is_some).then_some(layout)
    }
}

impl Number {
    /// By NumPy.
    fn named(kind: &str) -> Option<Self> {
        match kind {
            "<f8" => Some(Self::F64),
            "<u8" => Some(Self::U64),
            "<u4" => Some(Self::U32),
            "<u2" => Some(Self::U16),
            "|u1" => Some(Self::U8),
            _ => None,
        }
    }

    fn read(self, bytes: &[u8]) -> Option<f64> {
        Some(match self {
            Self::F64 => f64::from_le_bytes(*bytes.first_chunk()?),
            Self::U64 => u64::from_le_bytes(*bytes.first_chunk()?) as f64,
            Self::U32 => u32::from_le_bytes(*bytes.first_chunk()?).into(),
            Self::U16 => u16::from_le_bytes(*bytes.first_chunk()?).into(),
            Self::U8 => (*bytes.first()?).into(),
        })
    }
}

impl<'a> Frame<'a> {
    /// Those of a packed frame.
    pub fn objects(&self) -> impl ExactSizeIterator<Item = Object<'a>> + use<'a> {
        let layout = self.layout;
        self.records.chunks_exact(layout.record_bytes.max(1)).map(move |record| Object { layout, record })
    }
}

impl<'a> Object<'a> {
    pub fn class(self) -> &'a str {
        self.layout.classes.get(self.number(0) as usize).map_or("", String::as_str)
    }

    pub fn centroid(self) -> [f64; 2] {
        [self.number(1), self.number(2)]
    }

    pub fn area(self) -> f64 {
        self.number(3)
    }

    /// The left and top pixel, the width and the height.
    pub fn bbox(self) -> [f64; 4] {
        [self.number(4), self.number(5), self.number(6), self.number(7)]
    }

    pub fn id(self) -> Option<u64> {
        self.defined(8).map(|id| id as u64)
    }

    pub fn bearing(self) -> Option<[f64; 2]> {
        Some([self.defined(9)?, self.defined(10)?])
    }

    fn defined(self, column: usize) -> Option<f64> {
        Some(self.number(column)).filter(|number| !number.is_nan())
    }

    /// By its index in [`COLUMNS`]. NaN if the frame lacks it.
    fn number(self, column: usize) -> f64 {
        self.layout.places[column].and_then(|(start, kind)| kind.read(&self.record[start..])).unwrap_or(f64::NAN)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_head_is_read_quickly_only_where_parsing_would_agree() {
        let line = r#"{"type":"frame","seq":7,"t_us":81,"latency_us":212,"rev":3,"dropped":0,"objects":[]}"#;
        assert_eq!(Head::without_bodies(line), Some(serde_json::from_str(line).unwrap()));
        for (usual, other) in [("objects", "bodies"), ("81", "-81"), (r#""seq":7,"t_us":81"#, r#""t_us":81,"seq":7"#)] {
            assert_eq!(Head::without_bodies(&line.replace(usual, other)), None, "{other}");
        }
    }
}

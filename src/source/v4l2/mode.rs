//! Chooses among a camera's modes, and describes them.

use super::device::Mode;
use super::pixel::{Coding, Fourcc, ImageFormat};
use serde::ser::{Serialize, SerializeMap, Serializer};
use std::cmp::Reverse;

/// What the configuration asks of the camera.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wish {
    pub fourcc: Option<Fourcc>,
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub fps: Option<f64>,
}

/// True if `rate` is `wanted`, as 29.97 is 30.
pub fn is_same_rate(rate: f64, wanted: f64) -> bool {
    (rate / wanted - 1.0).abs() < 0.01
}

pub fn reaches(rate: f64, wanted: f64) -> bool {
    rate > wanted || is_same_rate(rate, wanted)
}

impl Wish {
    /// The readable mode that comes nearest; of equals, the first.
    pub fn choose<'a>(&self, modes: &'a [Mode], present: &ImageFormat) -> Option<&'a Mode> {
        let size_error = |mode: &Mode, width: Option<u32>, height: Option<u32>| {
            let (near_width, near_height) = self.size_in(mode, present);
            width.map_or(0, |width| width.abs_diff(near_width)) as u64
                + height.map_or(0, |height| height.abs_diff(near_height)) as u64
        };
        let shortfall = |mode: &Mode| match (self.fps, mode.rates.first()) {
            (Some(fps), Some(&fastest)) if !reaches(fastest, fps) => Some(Reverse(fastest.to_bits())),
            _ => None,
        };
        modes.iter().filter(|mode| mode.fourcc.is_readable()).min_by_key(|mode| {
            (
                self.fourcc.is_some_and(|fourcc| fourcc != mode.fourcc),
                size_error(mode, self.width, self.height),
                shortfall(mode),
                size_error(mode, Some(present.width), Some(present.height)),
                // Raw frames are exact and cost no decoding, but a camera of which nothing is asked stays as it is.
                *self != Self::default() && mode.fourcc.coding() == Some(Coding::Jpeg),
                mode.fourcc != present.fourcc,
            )
        })
    }

    /// The size to ask for in `mode`.
    pub fn size_in(&self, mode: &Mode, present: &ImageFormat) -> (u32, u32) {
        (
            self.width.unwrap_or(present.width).max(*mode.widths.start()).min(*mode.widths.end()),
            self.height.unwrap_or(present.height).max(*mode.heights.start()).min(*mode.heights.end()),
        )
    }

    /// Says what the driver replaced, if anything, and what could be asked instead.
    pub fn disappointment(&self, image: &ImageFormat, fps: Option<f64>, modes: &[Mode]) -> Option<String> {
        let fourcc = self.fourcc.unwrap_or(image.fourcc);
        let (width, height) = (self.width.unwrap_or(image.width), self.height.unwrap_or(image.height));
        let is_granted = (fourcc, width, height) == (image.fourcc, image.width, image.height)
            && self.fps.is_none_or(|wanted| fps.is_some_and(|fps| is_same_rate(fps, wanted)));
        (!is_granted).then(|| {
            format!(
                "asked for {}, but the camera gives {}. It offers {}",
                describe(fourcc, width, height, self.fps),
                describe(image.fourcc, image.width, image.height, fps),
                offers(modes.iter().filter(|mode| mode.fourcc.is_readable()))
            )
        })
    }
}

pub fn describe(fourcc: Fourcc, width: u32, height: u32, fps: Option<f64>) -> String {
    format!("{fourcc} {width}x{height}{}", fps.map(|fps| format!(" at {} fps", rounded(fps))).unwrap_or_default())
}

/// One line of modes, in which formats with the same sizes and rates stand together.
pub fn offers<'a>(modes: impl Iterator<Item = &'a Mode>) -> String {
    let size = |mode: &Mode| match mode.rates.first() {
        Some(&fastest) => format!("{} (up to {} fps)", mode.size_text(), rounded(fastest)),
        None => mode.size_text(),
    };
    let line = |(formats, modes): (String, Vec<&Mode>)| {
        format!("{formats}: {}", modes.into_iter().map(size).collect::<Vec<_>>().join(", "))
    };
    group_modes(modes).into_iter().map(line).collect::<Vec<_>>().join("; ")
}

/// Gathers formats that have the same sizes and rates: their names, and the first one's modes.
pub fn group_modes<'a>(modes: impl Iterator<Item = &'a Mode>) -> Vec<(String, Vec<&'a Mode>)> {
    let shape = |&mode: &&'a Mode| (&mode.widths, &mode.heights, &mode.rates);
    let mut groups: Vec<(String, Vec<&Mode>)> = Vec::new();
    for own in modes.collect::<Vec<_>>().chunk_by(|a, b| a.fourcc == b.fourcc) {
        match groups.iter_mut().find(|(_, others)| others.iter().map(shape).eq(own.iter().map(shape))) {
            Some((formats, _)) => *formats += &format!(" {}", own[0].fourcc),
            None => groups.push((own[0].fourcc.to_string(), own.to_vec())),
        }
    }
    groups
}

fn rounded(fps: f64) -> f64 {
    (fps * 1000.0).round() / 1000.0
}

impl Mode {
    fn smallest(&self) -> (u32, u32) {
        (*self.widths.start(), *self.heights.start())
    }

    pub fn largest(&self) -> (u32, u32) {
        (*self.widths.end(), *self.heights.end())
    }

    pub fn size_text(&self) -> String {
        let text = |(width, height)| format!("{width}x{height}");
        match (text(self.smallest()), text(self.largest())) {
            (smallest, largest) if smallest == largest => largest,
            (smallest, largest) => format!("{smallest} to {largest}"),
        }
    }

    pub fn rounded_rates(&self) -> impl Iterator<Item = f64> {
        self.rates.iter().copied().map(rounded)
    }
}

impl Serialize for Mode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("format", &self.fourcc.to_string())?;
        map.serialize_entry("supported", &self.fourcc.is_readable())?;
        map.serialize_entry("width", self.widths.end())?;
        map.serialize_entry("height", self.heights.end())?;
        if self.smallest() != self.largest() {
            map.serialize_entry("min_width", self.widths.start())?;
            map.serialize_entry("min_height", self.heights.start())?;
        }
        map.serialize_entry("fps", &self.rounded_rates().collect::<Vec<_>>())?;
        map.end()
    }
}

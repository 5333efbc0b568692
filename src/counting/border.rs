//! A zone or a line, and a map that says where tracks are clear of each.

use super::settings::{Anchor, LineSettings, ZoneSettings};
use super::shape::{Point, Shape};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A bit for each zone and line.
pub type BorderSet = u128;
pub const MAX_BORDERS: usize = BorderSet::BITS as usize;
/// Along the frame's longer side.
const CELLS: u32 = 64;

/// A zone or a line. What is inside the one, or on the forward side of the other, is "beyond" it.
#[derive(Clone, Debug, PartialEq)]
pub struct Border {
    pub name: Arc<str>,
    pub shape: Shape,
    pub margin: f64,
    pub anchor: Anchor,
    classes: Option<Vec<String>>,
}

/// A zone or a line has no part in the frames.
#[derive(Debug, thiserror::Error)]
#[error("{key} lies outside the {}x{} frame", size[0], size[1])]
pub struct OutOfFrame {
    key: String,
    size: [u32; 2],
}

impl Border {
    /// The zones and then the lines, each in order of name. The settings must be valid.
    pub fn list(zones: &BTreeMap<String, ZoneSettings>, lines: &BTreeMap<String, LineSettings>) -> Vec<Self> {
        let zones = zones.iter().map(|(name, zone)| (name, zone.shape(), zone.margin, zone.anchor, &zone.classes));
        let lines = lines.iter().map(|(name, line)| (name, line.shape(), line.margin, line.anchor, &line.classes));
        let borders = zones.chain(lines).filter_map(|(name, shape, margin, anchor, classes)| {
            Some(Self { name: name.as_str().into(), shape: shape.ok()?, margin, anchor, classes: classes.clone() })
        });
        borders.collect()
    }

    pub fn is_zone(&self) -> bool {
        !matches!(self.shape, Shape::Line(_))
    }

    pub fn counts(&self, class: &str) -> bool {
        self.classes.as_ref().is_none_or(|names| names.iter().any(|name| name == class))
    }

    /// Fails if frames of this size do not show it, and returns any reason to doubt its counts.
    pub fn check(&self, size: [u32; 2]) -> Result<Option<String>, OutOfFrame> {
        let table = if self.is_zone() { "zone" } else { "line" };
        let key = format!("{table}.{}", toml_edit::Key::new(&*self.name));
        let [width, height] = size.map(f64::from);
        if !self.shape.touches([-0.5; 2], [width - 0.5, height - 0.5]) {
            return Err(OutOfFrame { key, size });
        }
        if self.shape.thickness() <= self.margin {
            return Ok(Some(format!("{key} is too small to get {} pixels into; lower its margin", self.margin)));
        }
        let Shape::Polygon(corners) = &self.shape else { return Ok(None) };
        let stray = corners.iter().find(|[x, y]| !(-1.0..=width).contains(x) || !(-1.0..=height).contains(y));
        Ok(stray.map(|corner| format!("{key} has a corner at {corner:?}, outside the {width}x{height} frame")))
    }
}

/// The borders that every point of a cell is beyond, or short of, by more than their margins.
#[derive(Clone, Copy, Default)]
pub struct Clearance {
    pub beyond: BorderSet,
    pub short: BorderSet,
}

/// Spares most tracks the geometry of most borders. A cell is worked out when a track first comes to it.
#[derive(Default)]
pub struct ClearanceMap {
    cells: Vec<Option<Clearance>>,
    side: f64,
}

impl ClearanceMap {
    pub fn new([width, height]: [u32; 2]) -> Self {
        Self { cells: vec![None; (CELLS * CELLS) as usize], side: width.max(height).div_ceil(CELLS).into() }
    }

    #[inline]
    pub fn at(&mut self, point: Point, borders: &[Border]) -> Clearance {
        let place = point.map(|along| along / self.side);
        if !place.iter().all(|along| (0.0..f64::from(CELLS)).contains(along)) {
            return Clearance::default();
        }
        let ([column, row], side) = (place.map(|along| along as u32), self.side);
        *self.cells[(row * CELLS + column) as usize].get_or_insert_with(|| {
            let centre = [column, row].map(|index| (f64::from(index) + 0.5) * side);
            let mut clearance = Clearance::default();
            for (index, border) in borders.iter().enumerate() {
                // A little more than half the cell's diagonal.
                let (depth, needed) = (border.shape.depth(centre), border.margin + 0.71 * side);
                clearance.beyond |= BorderSet::from(depth > needed) << index;
                clearance.short |= BorderSet::from(depth < -needed) << index;
            }
            clearance
        })
    }
}

/// The indices in a set, rising.
pub fn members(mut set: BorderSet) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(index)
    })
}

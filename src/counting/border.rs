//! A zone or a line, and a map that says where tracks are clear of each.

use super::settings::{Anchor, LineSettings, ZoneSettings};
use super::shape::{Point, Shape};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A bit for each zone and line.
pub type BorderSet = u128;
pub const MAX_BORDERS: usize = BorderSet::BITS as usize;
/// Along the frame's longer side.
const MOST_CELLS: u32 = 128;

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

/// The borders that every point of a cell is beyond, and those that every point is short of.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(align(32))]
pub struct Clearance {
    pub beyond: BorderSet,
    pub short: BorderSet,
}

const UNVISITED: Clearance = Clearance { beyond: BorderSet::MAX, short: BorderSet::MAX };

/// Spares most tracks the geometry of most borders. A cell is worked out when a track first comes to it.
#[derive(Default)]
pub struct ClearanceMap {
    cells: Vec<Clearance>,
    columns: usize,
    /// A cell's side is this power of two.
    shift: u32,
}

impl ClearanceMap {
    pub fn new(size: [u32; 2]) -> Self {
        let shift = size[0].max(size[1]).div_ceil(MOST_CELLS).next_power_of_two().ilog2();
        let [columns, rows] = size.map(|side| side.div_ceil(1 << shift) as usize);
        Self { cells: vec![UNVISITED; columns * rows], columns, shift }
    }

    /// The cell that holds a point, unless that is outside the frame.
    #[inline]
    fn cell_of(&self, [x, y]: Point) -> Option<usize> {
        let (column, row) = ((x as u32 >> self.shift) as usize, (y as u32 >> self.shift) as usize);
        let cell = row * self.columns + column;
        (x >= 0.0 && y >= 0.0 && column < self.columns && cell < self.cells.len()).then_some(cell)
    }

    /// Brings the points' cells into the cache. In a loop this tight, the waits for memory overlap.
    pub fn prefetch(&self, points: impl Iterator<Item = Point>) {
        let cells = points.filter_map(|point| self.cell_of(point));
        std::hint::black_box(cells.fold(0, |any, cell| any | self.cells[cell].beyond as u8));
    }

    #[inline]
    pub fn at(&mut self, point: Point, borders: &[Border]) -> Clearance {
        let Some(cell) = self.cell_of(point) else { return Clearance::default() };
        if self.cells[cell] == UNVISITED {
            self.cells[cell] =
                Clearance::of([cell % self.columns, cell / self.columns], (1 << self.shift).into(), borders);
        }
        self.cells[cell]
    }
}

impl Clearance {
    #[cold]
    fn of(cell: [usize; 2], side: f64, borders: &[Border]) -> Self {
        // A little more than half the cell's diagonal.
        let (centre, reach, mut clearance) =
            (cell.map(|index| (index as f64 + 0.5) * side), 0.71 * side, Self::default());
        for (index, depth) in borders.iter().map(|border| border.shape.depth(centre)).enumerate() {
            clearance.beyond |= BorderSet::from(depth > reach) << index;
            clearance.short |= BorderSet::from(depth < -reach) << index;
        }
        clearance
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

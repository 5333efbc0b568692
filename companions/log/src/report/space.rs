//! The space that a rig's points take up. It has no frames, and units of its own.

use super::runs::Run;
use rusqlite::{Connection, Result};

/// The pictures are drawn as if of a frame with this many pixels along its longer side.
const PIXELS: f64 = 1200.0;
/// Of the longer side, at each edge.
const MARGIN: f64 = 0.05;
/// Of the points' RMS distance from the origin. That is 2 mm in a room, in any unit.
const DEAD_BAND: f64 = 0.001;

#[derive(Clone, Copy)]
pub struct Space {
    /// Of x and y.
    pub least: [f64; 2],
    pub most: [f64; 2],
    pub dead_band: f64,
}

impl Space {
    /// `None` if the run has no points.
    pub fn of(db: &Connection, run: i64) -> Result<Option<Self>> {
        let query = "SELECT min(x), min(y), max(x), max(y), avg(x * x + y * y + z * z) FROM points WHERE run = ?";
        db.query_row(query, [run], |row| {
            let Some(square) = row.get::<_, Option<f64>>(4)? else { return Ok(None) };
            let (least, most) = ([row.get(0)?, row.get(1)?], [row.get(2)?, row.get(3)?]);
            Ok(Some(Self { least, most, dead_band: DEAD_BAND * square.sqrt() }))
        })
    }

    /// With room for the points of every run, and a margin.
    pub fn around(runs: &[Run]) -> Option<Self> {
        let mut all = runs.iter().filter_map(|run| run.space).reduce(|a, b| Self {
            least: [0, 1].map(|axis| a.least[axis].min(b.least[axis])),
            most: [0, 1].map(|axis| a.most[axis].max(b.most[axis])),
            ..b
        })?;
        let margin = Some(MARGIN * all.longer_side()).filter(|margin| *margin > 0.0).unwrap_or(1.0);
        (all.least, all.most) = (all.least.map(|least| least - margin), all.most.map(|most| most + margin));
        Some(all)
    }

    pub fn units_per_pixel(&self) -> f64 {
        self.longer_side() / PIXELS
    }

    pub fn size(&self) -> (u32, u32) {
        [0, 1]
            .map(|axis| ((self.most[axis] - self.least[axis]) / self.units_per_pixel()).round().max(1.0) as u32)
            .into()
    }

    /// As seen from above: x to the right, and y up the page.
    pub fn pixel(&self, [x, y, _]: [f64; 3]) -> [f64; 2] {
        [x - self.least[0], self.most[1] - y].map(|units| units / self.units_per_pixel() - 0.5)
    }

    fn longer_side(&self) -> f64 {
        (self.most[0] - self.least[0]).max(self.most[1] - self.least[1])
    }
}

//! The paths and the occupancy map. They are pixels, so the page is as small for months as for a minute.

use super::runs::Run;
use super::space::Space;
use anyhow::Result;
use base64::Engine;

/// Along the frame's longer side.
const PATH_PIXELS: f64 = 1200.0;
const CELLS: f64 = 96.0;
/// By id, as in an overlay.
pub const COLORS: [[u8; 3]; 8] = [
    [0, 220, 0],
    [255, 0, 255],
    [0, 170, 255],
    [255, 140, 0],
    [255, 50, 50],
    [160, 110, 255],
    [0, 210, 180],
    [220, 200, 0],
];
/// From the least time to the most.
pub const HEAT: [[u8; 3]; 5] = [[60, 30, 140], [150, 40, 130], [225, 80, 70], [250, 160, 30], [255, 250, 170]];

pub struct Pictures {
    /// The frame's.
    pub size: (u32, u32),
    /// What that stands for, if they are of a rig's points.
    pub space: Option<Space>,
    /// 0, or one more than an index into [`COLORS`].
    paths: Grid<u8>,
    seconds: Grid<f64>,
}

struct Grid<T> {
    size: [usize; 2],
    /// Cells for each of the frame's pixels.
    scale: [f64; 2],
    cells: Vec<T>,
}

impl<T: Clone + Default> Grid<T> {
    fn new((width, height): (u32, u32), longer_side: f64) -> Self {
        let frame = [width.max(1), height.max(1)].map(f64::from);
        let size = frame.map(|side| (side * longer_side / frame[0].max(frame[1])).ceil() as usize);
        Self {
            size,
            scale: [0, 1].map(|axis| size[axis] as f64 / frame[axis]),
            cells: vec![T::default(); size[0] * size[1]],
        }
    }

    fn place(&self, point: [f64; 2]) -> [usize; 2] {
        [0, 1].map(|axis| (((point[axis] + 0.5) * self.scale[axis]) as usize).min(self.size[axis] - 1))
    }

    fn cell(&mut self, [x, y]: [usize; 2]) -> &mut T {
        &mut self.cells[y * self.size[0] + x]
    }

    fn url(&self, color: impl Fn(&T) -> [u8; 4]) -> Result<String> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.size[0] as u32, self.size[1] as u32);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_filter(png::Filter::NoFilter);
        encoder.write_header()?.write_image_data(&self.cells.iter().flat_map(color).collect::<Vec<_>>())?;
        Ok(data_url("png", &file))
    }
}

impl Pictures {
    pub fn new(size: (u32, u32)) -> Self {
        let cells = CELLS.min(size.0.max(size.1).max(1).into());
        Self { size, space: None, paths: Grid::new(size, PATH_PIXELS), seconds: Grid::new(size, cells) }
    }

    pub fn of(space: Space) -> Self {
        Self { space: Some(space), ..Self::new(space.size()) }
    }

    pub fn shows(&self, run: &Run) -> bool {
        if self.space.is_some() { run.space.is_some() } else { run.size == Some(self.size) }
    }

    fn pixel(&self, place @ [x, y, _]: [f64; 3]) -> [f64; 2] {
        self.space.map_or([x, y], |space| space.pixel(place))
    }

    pub fn dwell(&mut self, place: [f64; 3], seconds: f64) {
        *self.seconds.cell(self.seconds.place(self.pixel(place))) += seconds;
    }

    pub fn step(&mut self, id: i64, from: [f64; 3], to: [f64; 3]) {
        let (from, to) = (self.pixel(from), self.pixel(to));
        let (paths, color) = (&mut self.paths, 1 + id.rem_euclid(COLORS.len() as i64) as u8);
        let ([mut x, mut y], [to_x, to_y]) =
            (paths.place(from).map(|at| at as f64), paths.place(to).map(|at| at as f64));
        let steps = (to_x - x).abs().max((to_y - y).abs()).max(1.0);
        let stride = [(to_x - x) / steps, (to_y - y) / steps];
        for _ in 0..=steps as usize {
            let [column, row] = [x, y].map(|along| (along + 0.5) as usize);
            for dot in [[column, row], [column.saturating_sub(1), row], [column, row.saturating_sub(1)]] {
                *paths.cell(dot) = color;
            }
            (x, y) = (x + stride[0], y + stride[1]);
        }
    }

    pub fn paths_url(&self) -> Result<String> {
        self.paths.url(|&cell| match usize::from(cell).checked_sub(1).map(|index| COLORS[index]) {
            Some([red, green, blue]) => [red, green, blue, 255],
            None => [0; 4],
        })
    }

    /// The seconds that get the hottest colour. One resting place would otherwise leave the rest of the map cold.
    pub fn hottest(&self) -> f64 {
        let mut visited: Vec<_> = self.seconds.cells.iter().copied().filter(|&seconds| seconds > 0.0).collect();
        visited.sort_by(f64::total_cmp);
        visited.get(visited.len() * 98 / 100).copied().unwrap_or_default()
    }

    /// The side of a cell of the occupancy map, in the frame's pixels.
    pub fn cell_pixels(&self) -> f64 {
        1.0 / self.seconds.scale[0]
    }

    pub fn occupancy_url(&self) -> Result<String> {
        let hottest = self.hottest();
        self.seconds.url(|&seconds| {
            let heat = (seconds / hottest).min(1.0) * (HEAT.len() - 1) as f64;
            let (low, high) = (HEAT[heat.floor() as usize], HEAT[heat.ceil() as usize]);
            let mixed =
                |at: usize| (f64::from(low[at]) + (f64::from(high[at]) - f64::from(low[at])) * heat.fract()) as u8;
            [mixed(0), mixed(1), mixed(2), if seconds > 0.0 { 225 } else { 0 }]
        })
    }
}

pub fn data_url(kind: &str, file: &[u8]) -> String {
    format!("data:image/{kind};base64,{}", base64::engine::general_purpose::STANDARD.encode(file))
}

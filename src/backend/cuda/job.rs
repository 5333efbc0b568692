//! The arguments of the kernels that find objects. `kernels/job.cuh` has the same layout, and explains each field.

use super::needs::Needs;
use super::pixels::{Colors, Pixels, Range, Region, TILE, TILES_PER_BLOCK, repeat};
use crate::backend::{ClassPlan, Connectivity, MAX_CLASSES, Plan, Polarity};
use crate::frame::Layout;

/// The sizes of the records that only the kernels look into.
pub const QUAD_BYTES: usize = 16;
pub const PIECE_BYTES: usize = 64;
pub const HIGH_MOMENTS_BYTES: usize = 48;
pub const TOTAL_BYTES: usize = 128;
pub const COUNTERS_BYTES: usize = 40;

#[derive(Clone, Copy, Default, PartialEq)]
#[repr(u32)]
pub enum Against {
    #[default]
    FixedBounds,
    PickedBound,
    Background,
}

pub fn polarity_code(polarity: Polarity) -> u32 {
    match polarity {
        Polarity::Lighter => 0,
        Polarity::Darker => 1,
        Polarity::Both => 2,
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Comparison {
    pub picked: u64,
    pub bases: u64,
    pub fractions: u64,
    pub weights: u64,
    pub range: Range,
    pub against: Against,
    pub polarity: u32,
    pub rate: u32,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Class {
    pub borders: u64,
    pub border_nodes: u64,
    pub pieces: u64,
    pub high_moments: u64,
    pub parents: u64,
    pub totals: u64,
    pub keys: u64,
    pub places: u64,
    pub counters: u64,
    pub small_records: u64,
    pub large_records: u64,
    pub counts: u64,
    pub matches: u64,
    pub comparison: Comparison,
    pub weight_bytes: u32,
    baseline: u32,
    pub split: u32,
    needs_wide_sums: u32,
    pub min_area: u32,
    max_area: u32,
    pub open_capacity: u32,
    judges_place: u32,
    allows_edge: u32,
    aspects: [u32; 2],
    fills: [u32; 2],
}

impl Class {
    fn new(plan: &Plan, class: &ClassPlan, tile_count: u32) -> Self {
        let (depth, filter) = (plan.layout.depth(), &class.filter);
        // A class that is not measured takes its turn with no pixels, in the way that needs the least memory.
        let split = class.split && class.is_measured;
        Self {
            weight_bytes: if Needs::is_weighed(class) { depth.bytes() as u32 } else { 0 },
            baseline: repeat(class.baseline.unwrap_or(0), depth),
            split: split.into(),
            needs_wide_sums: plan.needs_wide_sums(class).into(),
            min_area: *filter.areas.start(),
            max_area: *filter.areas.end(),
            // Every other pixel around a tile may start a piece.
            open_capacity: tile_count * if split { 2 * (TILE - 1) } else { 1 },
            judges_place: filter.judges_boxes().into(),
            allows_edge: filter.allows_edge.into(),
            aspects: filter.aspects.clone().into_inner().into(),
            fills: filter.fills.clone().into_inner().into(),
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Job {
    pub pixels: Pixels,
    pub colors: Colors,
    pub region: Region,
    pub tile_count: u32,
    pub reads_frame: u32,
    pub is_plain: u32,
    pub is_eight_connected: u32,
    pub keeps_values: u32,
    pub blob_capacity: u32,
    pub max_objects: u32,
    applies_cutoff: u32,
    pub class_count: u32,
    inner_blocks: [u32; 3],
    pub classes: [Class; MAX_CLASSES],
}

const _: () = assert!(size_of::<Job>() == 2032);

impl Job {
    /// Frames with up to this many objects in a class take one pass, whatever the cap.
    const LEAST_BLOB_CAPACITY: u32 = 16_384;

    /// The job of a plan, without any addresses yet.
    pub fn new(plan: &Plan) -> Self {
        let region = Region::new(plan);
        let tile_count = region.tiles_across * region.tiles_down;
        let keeps_values = plan.classes.iter().any(Needs::is_weighed);
        Self {
            pixels: Pixels::new(&plan.layout),
            colors: Colors::new(plan),
            region,
            tile_count,
            reads_frame: u32::from(keeps_values || !Needs::of_each(plan).all(|needs| needs.plane_of_matches)),
            is_plain: 0,
            is_eight_connected: u32::from(plan.connectivity == Connectivity::Eight),
            keeps_values: keeps_values.into(),
            blob_capacity: plan.max_objects.max(Self::LEAST_BLOB_CAPACITY),
            max_objects: plan.max_objects,
            applies_cutoff: 0,
            inner_blocks: if plan.mask.is_some() { [0; 3] } else { region.inner_blocks() },
            class_count: plan.classes.len() as u32,
            classes: std::array::from_fn(|index| {
                plan.classes.get(index).map_or_else(Class::default, |class| Class::new(plan, class, tile_count))
            }),
        }
    }

    /// `address` is where the GPU sees the start of the frame's buffer.
    pub fn read_from(&mut self, address: u64, layout: &Layout) {
        self.pixels.data = address + layout.planes()[0].offset as u64;
    }

    /// The job of measuring the frame again, keeping only the objects up to each class's cutoff.
    pub fn with_cutoff(&self) -> Self {
        Self { applies_cutoff: 1, classes: self.classes.map(|class| Class { judges_place: 1, ..class }), ..*self }
    }

    /// The dynamic shared memory of `kernels/staging.cuh`.
    pub fn staging_bytes(&self) -> u32 {
        let rows_of_bits = self.class_count * TILES_PER_BLOCK * TILE * 4;
        let row_of_values = TILES_PER_BLOCK * TILE * (1 + self.pixels.is_deep) + QUAD_BYTES as u32;
        rows_of_bits + self.keeps_values * TILE * row_of_values
    }
}

#[repr(C)]
pub struct CompareJob {
    pub pixels: Pixels,
    pub region: Region,
    pub comparison: Comparison,
    pub matches: u64,
}

#[repr(C)]
pub struct CountJob {
    pub pixels: Pixels,
    pub region: Region,
    pub histogram: u64,
    pub picked: u64,
}

/// Of what [`CountJob::picked`] points to.
pub const PICKED_BYTES: usize = 12;

#[repr(C)]
pub struct SumJob {
    pub pixels: Pixels,
    pub first: u64,
    pub stride: u32,
    pub step: u32,
    pub sum: u64,
    pub width: u32,
    pub height: u32,
}

const _: () = assert!(size_of::<CompareJob>() == 184 && size_of::<CountJob>() == 128 && size_of::<SumJob>() == 96);

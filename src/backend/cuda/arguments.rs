//! The arguments of the kernels that run before `measure_tiles`. Each kernel's source has the same
//! layout, and explains the fields.

use super::job::{Channel, Colors, Pixels, Range, Region};
use crate::backend::{MAX_CLASSES, Polarity};

#[repr(C)]
pub struct SumJob {
    pub pixels: Pixels,
    pub channel: Channel,
    pub sum: u64,
    pub width: u32,
    pub height: u32,
}

#[repr(C)]
pub struct CountJob {
    pub pixels: Pixels,
    pub region: Region,
    pub histogram: u64,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ColorClass {
    pub matches: u64,
    pub hue: [u32; 2],
    pub saturation: [u32; 2],
    pub value: [u32; 2],
}

#[repr(C)]
pub struct ColorJob {
    pub pixels: Pixels,
    pub region: Region,
    pub colors: Colors,
    pub class_count: u32,
    pub classes: [ColorClass; MAX_CLASSES],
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
pub struct CompareJob {
    pub pixels: Pixels,
    pub region: Region,
    pub matches: u64,
    pub weights: u64,
    pub reference: u64,
    pub adapting: u64,
    pub rate: u32,
    pub polarity: u32,
    pub differences: Range,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Integral {
    pub sums: u64,
    pub is_wide: u32,
    pub pitch: u32,
    pub left: u32,
    pub top: u32,
    pub right: u32,
    pub bottom: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct IntegrateJob {
    pub pixels: Pixels,
    pub region: Region,
    pub integral: Integral,
    pub values: u64,
}

#[repr(C)]
pub struct LocalJob {
    pub shared: IntegrateJob,
    pub matches: u64,
    pub weights: u64,
    pub radius: u32,
    pub polarity: u32,
    pub min_difference: u32,
    pub max_difference: u32,
}

#[repr(C)]
pub struct MorphJob {
    pub region: Region,
    pub from: u64,
    pub to: u64,
    pub radius: u32,
    pub inversion: u32,
}

const _: () = {
    assert!(size_of::<SumJob>() == 104 && size_of::<CountJob>() == 112 && size_of::<ColorJob>() == 504);
    assert!(size_of::<CompareJob>() == 168 && size_of::<LocalJob>() == 176 && size_of::<MorphJob>() == 64);
};

//! Lays the mask and the backgrounds out as the planes of `kernels/region.cuh`.

use super::job::{Region, TILE};
use crate::backend::{Mask, Reference};

pub fn mask_bits(mask: &Mask, region: &Region) -> Vec<u32> {
    let rows = region.top..region.top + region.tiles_down * TILE;
    let word = |column: u32, y: u32| {
        let x = region.tiles_x + column * TILE;
        let is_inside = x < region.right && y < region.bottom;
        if is_inside { (mask.row(y)[x as usize / 64] >> (x % 64)) as u32 } else { 0 }
    };
    (0..region.tiles_across).flat_map(|column| rows.clone().map(move |y| word(column, y))).collect()
}

/// A frozen background as values, or an adapting one as its first states.
pub fn background(reference: &Reference, adapts: bool, region: &Region) -> Vec<u8> {
    let [width, height] = reference.size();
    let bytes = if adapts { size_of::<u32>() } else { reference.bits().div_ceil(8).into() };
    let mut plane = vec![0; region.plane_width as usize * height as usize * bytes];
    for (row, y) in plane.chunks_mut(region.plane_width as usize * bytes).zip(0..) {
        for (to, x) in row.chunks_mut(bytes).zip(0..width) {
            let held = if adapts { reference.state(x, y) } else { reference.value(x, y).into() };
            to.copy_from_slice(&held.to_le_bytes()[..bytes]);
        }
    }
    plane
}

//! Lays the mask and the backgrounds out as the planes of `kernels/region.cuh`.

use super::pixels::{CHUNK, Region, TILE};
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

/// A background's values.
pub fn bases(reference: &Reference, region: &Region) -> Vec<u8> {
    let ([width, height], bytes) =
        (reference.size().map(|side| side as usize), usize::from(reference.bits().div_ceil(8)));
    let mut plane = vec![0; region.plane_width as usize * height * bytes];
    for (to, from) in plane.chunks_mut(region.plane_width as usize * bytes).zip(reference.bytes().chunks(width * bytes))
    {
        to[..width * bytes].copy_from_slice(from);
    }
    plane
}

/// What an adapting background holds after the point.
pub fn fractions(reference: &Reference, region: &Region) -> Vec<u16> {
    let [width, height] = reference.size();
    let mut plane = vec![0; (region.plane_width * height) as usize];
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        plane[fraction_index(region, x, y)] = reference.state(x, y) as u16;
    }
    plane
}

pub fn fraction_index(region: &Region, x: u32, y: u32) -> usize {
    const HALF: u32 = CHUNK / 2;
    (y * region.plane_width + x / HALF % 2 * (region.plane_width / 2) + x / CHUNK * HALF + x % HALF) as usize
}

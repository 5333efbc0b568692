//! Finds objects one pixel at a time, as plainly as it can be done.

use super::matching::{Backgrounds, Matches};
use super::samples::channel_sums;
use centroidd::backend::{Blob, Connectivity, Filter, Plan, Planes, Segmenter};
use centroidd::frame::Rect;
use centroidd::moments::ORDERS;
use centroidd_client::Field;

/// What a frame must give.
pub struct Expected {
    /// In published order, after the cap.
    pub blobs: Vec<Blob>,
    /// For each class, before the cap.
    pub found: Vec<u32>,
    pub sums: [u64; 4],
    /// For each class.
    pub matches: Vec<Matches>,
}

impl Expected {
    /// Checks each part that a class exports.
    pub fn assert_planes(&self, plan: &Plan, planes: &[Planes], context: &str) {
        let ([width, height], roi) = (plan.layout.size().map(|side| side as usize), plan.roi);
        for ((class, wanted), got) in plan.classes.iter().zip(&self.matches).zip(planes) {
            let (exports, pitch) = (class.exports, width.div_ceil(64));
            if exports.bits {
                let mut bits = vec![0; pitch * height];
                for at in (0..width * height).filter(|&at| wanted.mask[at]) {
                    bits[at / width * pitch + at % width / 64] |= 1 << (at % width % 64);
                }
                assert!(got.bits == bits, "the bits of {} in {context}", class.name);
            }
            if class.segmenter == Segmenter::Nothing {
                continue;
            }
            assert!(!exports.noise || got.noise == wanted.noise, "σ {} for {} in {context}", got.noise, wanted.noise);
            for (x, y) in (roi.y..roi.bottom()).flat_map(|y| (roi.x..roi.right()).map(move |x| (x, y))) {
                let at = y as usize * width + x as usize;
                if exports.values {
                    assert_eq!(got.values[at], wanted.values[at], "the value at {x}, {y} in {context}");
                }
                if exports.differences {
                    let saturated = wanted.differences[at].clamp(-32_768, 32_767) as i16;
                    assert_eq!(got.differences[at], saturated, "the difference at {x}, {y} in {context}");
                }
            }
        }
    }
}

/// `backgrounds` carries what adapting classes learn from one frame to the next.
pub fn detect(pixels: &[u8], plan: &Plan, backgrounds: &mut Backgrounds) -> Expected {
    let sums = if plan.demand.has(Field::Channels) { channel_sums(pixels, &plan.layout, plan.roi) } else { [0; 4] };
    let matches = Matches::of_each_class(pixels, plan, backgrounds);
    let mut expected = Expected { blobs: Vec::new(), found: Vec::new(), sums, matches };
    for (index, matches) in expected.matches.iter().enumerate() {
        let mut blobs = if plan.classes[index].is_measured { objects(matches, plan, index) } else { Vec::new() };
        blobs.retain(|blob| passes(blob, &plan.classes[index].filter, plan.roi));
        expected.found.push(blobs.len() as u32);
        blobs.sort_by_key(rank);
        expected.blobs.extend(blobs.into_iter().take(plan.max_objects as usize));
    }
    expected.blobs.sort_by_key(rank);
    expected
}

fn rank(blob: &Blob) -> impl Ord + use<> {
    (std::cmp::Reverse(blob.area), blob.class, blob.top, blob.first_x)
}

fn passes(blob: &Blob, filter: &Filter, roi: Rect) -> bool {
    let [left, top, right, bottom] = [blob.left, blob.top, blob.right + 1, blob.bottom + 1].map(u32::from);
    let (width, height, area) = (u64::from(right - left), u64::from(bottom - top), u64::from(blob.area));
    let is_inside = left > roi.x && top > roi.y && right < roi.right() && bottom < roi.bottom();
    filter.areas.contains(&blob.area)
        && 1000 * width >= u64::from(*filter.aspects.start()) * height
        && 1000 * width <= u64::from(*filter.aspects.end()) * height
        && 1000 * area >= u64::from(*filter.fills.start()) * width * height
        && 1000 * area <= u64::from(*filter.fills.end()) * width * height
        && (filter.allows_edge || is_inside)
}

/// Every object of one class, by flood fill.
fn objects(matches: &Matches, plan: &Plan, index: usize) -> Vec<Blob> {
    let (class, roi, width) = (&plan.classes[index], plan.roi, plan.layout.width() as usize);
    let raster = || (roi.y..roi.bottom()).flat_map(|y| (roi.x..roi.right()).map(move |x| (x, y)));
    let mut unclaimed = matches.mask.clone();
    let mut claim = |(x, y): (u32, u32)| {
        x < roi.right() && y < roi.bottom() && std::mem::take(&mut unclaimed[y as usize * width + x as usize])
    };
    let steps = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)];
    let steps = if plan.connectivity == Connectivity::Four { &steps[..4] } else { &steps[..] };

    let mut blobs = Vec::new();
    for first in raster() {
        if !claim(first) {
            continue;
        }
        let mut members = vec![first];
        if class.split {
            let mut visited = 0;
            while let Some(&(x, y)) = members.get(visited) {
                let neighbours = steps.iter().map(|&(dx, dy)| (x.wrapping_add_signed(dx), y.wrapping_add_signed(dy)));
                members.extend(neighbours.filter(|&pixel| claim(pixel)));
                visited += 1;
            }
        } else {
            members.extend(raster().filter(|&pixel| claim(pixel)));
        }
        blobs.push(measure(&members, plan, index, matches));
    }
    blobs
}

/// `members` starts with the first pixel in raster order.
fn measure(members: &[(u32, u32)], plan: &Plan, class: usize, matches: &Matches) -> Blob {
    let (first_x, top) = (members[0].0 as u16, members[0].1 as u16);
    let mut blob = Blob { area: members.len() as u32, left: first_x, top, first_x, ..Blob::default() };
    let mut sums = [0; 10];
    for &(x, y) in members {
        let at = (y * plan.layout.width() + x) as usize;
        let weight = matches.weights[at];
        for (sum, (p, q)) in sums.iter_mut().zip(ORDERS) {
            *sum += u128::from(u64::from(weight) * u64::from(x).pow(p) * u64::from(y).pow(q));
        }
        blob.left = blob.left.min(x as u16);
        blob.right = blob.right.max(x as u16);
        blob.bottom = blob.bottom.max(y as u16);
        blob.saturated |= u32::from(matches.saturated[at]);
    }
    Blob { moments: sums.into(), class: class as u16, ..blob }
}

//! Finds objects one pixel at a time, as plainly as it can be done.

use centroidd::backend::{Blob, Connectivity, Plan};
use centroidd::frame::{Format, Layout};
use centroidd::moments::ORDERS;

/// What a frame must give.
pub struct Expected {
    /// In published order, after the cap.
    pub blobs: Vec<Blob>,
    /// For each class, before the cap.
    pub found: Vec<u32>,
}

pub fn detect(pixels: &[u8], plan: &Plan) -> Expected {
    let mut expected = Expected { blobs: Vec::new(), found: Vec::new() };
    for (index, class) in plan.classes.iter().enumerate() {
        let mut blobs = objects(pixels, plan, index);
        blobs.retain(|blob| class.areas.contains(&blob.area));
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

/// The brightness of the pixel at (x, y).
pub fn value(pixels: &[u8], layout: &Layout, x: usize, y: usize) -> u16 {
    let depth = layout.depth();
    let sample = |index: usize, y: usize| {
        let row = &pixels[layout.row(0, y)];
        match depth.bytes() {
            1 => u32::from(row[index]),
            _ => {
                u32::from(u16::from_le_bytes([row[2 * index], row[2 * index + 1]]) >> depth.shift & depth.full_scale())
            }
        }
    };
    let channel = |channel: usize| sample(x * layout.format().samples_per_pixel() + channel, y);
    let luma = |red: u32, green: u32, blue: u32| (77 * red + 150 * green + 29 * blue + 128) >> 8;
    let value = match layout.format() {
        Format::Gray | Format::Nv12 | Format::Planar { .. } | Format::Yuyv | Format::Yuv => channel(0),
        Format::Uyvy => channel(1),
        Format::Rgb | Format::Rgba => luma(channel(0), channel(1), channel(2)),
        Format::Bgr => luma(channel(2), channel(1), channel(0)),
        Format::Bayer(order) => {
            let (red_x, red_y) = order.red();
            let cell = |right: usize, down: usize| sample(x / 2 * 2 + (red_x ^ right), y / 2 * 2 + (red_y ^ down));
            luma(cell(0, 0), (cell(1, 0) + cell(0, 1)).div_ceil(2), cell(1, 1))
        }
    };
    value as u16
}

/// Every object of one class, by flood fill.
fn objects(pixels: &[u8], plan: &Plan, index: usize) -> Vec<Blob> {
    let (class, roi, width) = (&plan.classes[index], plan.roi, plan.layout.width() as usize);
    let value_at = |x: u32, y: u32| value(pixels, &plan.layout, x as usize, y as usize);
    let raster = || (roi.y..roi.bottom()).flat_map(|y| (roi.x..roi.right()).map(move |x| (x, y)));
    let mut unclaimed = vec![false; width * plan.layout.height() as usize];
    for (x, y) in raster() {
        unclaimed[y as usize * width + x as usize] = class.values.contains(&value_at(x, y));
    }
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
        blobs.push(measure(&members, plan, index, value_at));
    }
    blobs
}

/// `members` starts with the first pixel in raster order.
fn measure(members: &[(u32, u32)], plan: &Plan, class: usize, value_at: impl Fn(u32, u32) -> u16) -> Blob {
    let baseline = plan.classes[class].baseline;
    let (first_x, top) = (members[0].0 as u16, members[0].1 as u16);
    let mut blob = Blob { area: members.len() as u32, left: first_x, top, first_x, ..Blob::default() };
    let mut sums = [0; 10];
    for &(x, y) in members {
        let value = value_at(x, y);
        let weight = baseline.map_or(1, |baseline| value.abs_diff(baseline));
        for (sum, (p, q)) in sums.iter_mut().zip(ORDERS) {
            *sum += u128::from(u64::from(weight) * u64::from(x).pow(p) * u64::from(y).pow(q));
        }
        blob.left = blob.left.min(x as u16);
        blob.right = blob.right.max(x as u16);
        blob.bottom = blob.bottom.max(y as u16);
        blob.saturated |= u32::from(baseline.is_some() && value == plan.layout.depth().full_scale());
    }
    Blob { moments: sums.into(), class: class as u16, ..blob }
}

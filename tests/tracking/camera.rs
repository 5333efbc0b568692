//! Turns ellipses into the objects that a camera would find: clipped by the frame, and joined where they touch.

use centroidd::backend::Blob;
use centroidd::moments::ORDERS;
use std::collections::BTreeMap;

/// One thing in one frame, or one piece of it.
#[derive(Clone, Copy)]
pub struct Shape {
    /// Which thing it is. A speck or a glare is nobody.
    pub who: Option<usize>,
    pub centre: [f64; 2],
    pub radii: [f64; 2],
    pub angle: f64,
    /// Where along its length a gap of two pixels cuts it, from its centre.
    pub cuts: [Option<f64>; 2],
}

impl Shape {
    pub fn disc(who: usize, centre: [f64; 2], radius: f64) -> Self {
        Self { who: Some(who), centre, radii: [radius; 2], angle: 0.0, cuts: [None; 2] }
    }

    pub fn speck(centre: [f64; 2], radius: f64) -> Self {
        Self { who: None, ..Self::disc(0, centre, radius) }
    }

    fn pixels(&self, size: [u16; 2]) -> impl Iterator<Item = (u16, u16)> {
        let (Self { centre, radii, cuts, .. }, (sin, cos)) = (*self, libm::sincos(self.angle));
        let [xs, ys] = [0, 1]
            .map(|axis| (centre[axis] - radii[0]) as u16..((centre[axis] + radii[0] + 1.0) as u16).min(size[axis]));
        ys.flat_map(move |y| xs.clone().map(move |x| (x, y))).filter(move |&(x, y)| {
            let (dx, dy) = (f64::from(x) - centre[0], f64::from(y) - centre[1]);
            let (along, across) = (dx * cos + dy * sin, dy * cos - dx * sin);
            let (u, v) = (along / radii[0], across / radii[1]);
            u * u + v * v <= 1.0 && cuts.iter().flatten().all(|cut| (along - cut).abs() > 1.0)
        })
    }
}

pub struct Found {
    pub blob: Blob,
    /// The things that have pixels in it, and how many each has.
    pub things: BTreeMap<usize, u32>,
}

/// In published order.
pub fn shoot(shapes: &[Shape], size: [u16; 2]) -> Vec<Found> {
    const DARK: u32 = u32::MAX;
    const LIT: u32 = DARK - 1;
    let at = |(x, y): (u16, u16)| usize::from(y) * usize::from(size[0]) + usize::from(x);
    let mut labels = vec![DARK; at((0, size[1]))];
    let lit: Vec<_> = shapes.iter().flat_map(|shape| shape.pixels(size).map(|pixel| (pixel, shape.who))).collect();
    lit.iter().for_each(|&(pixel, _)| labels[at(pixel)] = LIT);
    let mut found = Vec::new();
    for &(seed, who) in &lit {
        if labels[at(seed)] == LIT {
            labels[at(seed)] = found.len() as u32;
            let (mut pixels, mut next) = (vec![seed], 0);
            while let Some(&(x, y)) = pixels.get(next) {
                for y in y.saturating_sub(1)..(y + 2).min(size[1]) {
                    for x in x.saturating_sub(1)..(x + 2).min(size[0]) {
                        if labels[at((x, y))] == LIT {
                            labels[at((x, y))] = found.len() as u32;
                            pixels.push((x, y));
                        }
                    }
                }
                next += 1;
            }
            found.push(Found { blob: measure(&pixels), things: BTreeMap::new() });
        }
        if let Some(who) = who {
            *found[labels[at(seed)] as usize].things.entry(who).or_default() += 1;
        }
    }
    found.sort_by_key(|found| found.blob.order_key());
    found
}

fn measure(pixels: &[(u16, u16)]) -> Blob {
    let sum = |(p, q)| pixels.iter().map(|&(x, y)| u64::from(x).pow(p) * u64::from(y).pow(q)).sum::<u64>();
    let (xs, ys) = (pixels.iter().map(|pixel| pixel.0), pixels.iter().map(|pixel| pixel.1));
    let (top, first_x) = pixels.iter().map(|&(x, y)| (y, x)).min().unwrap();
    let (left, right, bottom) = (xs.clone().min().unwrap(), xs.max().unwrap(), ys.max().unwrap());
    let (moments, area) = (ORDERS.map(sum).into(), pixels.len() as u32);
    Blob { moments, area, left, top, right, bottom, first_x, ..Default::default() }
}

//! The blobs that may be a board's dots, as the daemon's own detection finds them.

use super::grey::Grey;
use super::grid::{Candidate, Rules};
use crate::board::Point;
use anyhow::Result;
use centroidd::backend::{ClassKind, ClassSettings, ComputeSettings, Level, Polarity, Threshold, cpu};
use centroidd::config::Setup;
use centroidd::frame::Stamp;
use centroidd::moments::Ellipse;
use centroidd::objects::Objects;
use centroidd::pipeline::Pipeline;
use centroidd::ring::Frame;
use std::f64::consts::FRAC_PI_4;

/// Printed dots are dark, and lamps are light. A window must be wider than a dot, and narrow where the light is uneven.
const SEARCHES: [(Polarity, usize); 3] = [(Polarity::Darker, 4), (Polarity::Darker, 12), (Polarity::Lighter, 4)];

/// A list for each way of looking, largest first. Each one's `measure` is its width.
pub fn find(smooth: &Grey) -> Result<Vec<Vec<Candidate>>> {
    let mut setup = Setup::default();
    setup.config.detect.max_objects = 4096;
    for (index, (polarity, share)) in SEARCHES.into_iter().enumerate() {
        let class = ClassSettings {
            kind: ClassKind::Local,
            polarity: Some(polarity),
            window: Some((smooth.width.min(smooth.height) / share).clamp(3, 1023) as u32 | 1),
            min: Some(Threshold::Fixed(Level::Percent(6.0))),
            min_area: 9,
            allow_edge: false,
            ..Default::default()
        };
        setup.config.class.insert(index.to_string(), class);
    }
    let (mut pipeline, mut objects) =
        (Pipeline::new(cpu::open(&ComputeSettings::default())?, &setup), Objects::default());
    let (layout, slot) = smooth.frame()?;
    pipeline.start(Frame { slot, layout, stamp: Stamp::default(), input: None });
    pipeline.finish(&mut objects)?;

    let mut lists = vec![Vec::new(); SEARCHES.len()];
    for blob in objects.iter() {
        let Some(Ellipse { major, minor, .. }) = blob.moments.ellipse() else { continue };
        // Of all shapes with the same second moments, the ellipse has the most pixels.
        if f64::from(blob.area) > 0.93 * FRAC_PI_4 * major * minor && minor > 0.2 * major {
            let (x, y) = blob.centroid();
            lists[usize::from(blob.class)].push(Candidate { place: Point::new(x, y), measure: major });
        }
    }
    Ok(lists)
}

pub struct Dots;

impl Rules for Dots {
    fn are_neighbours(&self, a: &Candidate, b: &Candidate) -> bool {
        let (narrower, wider) = (a.measure.min(b.measure), a.measure.max(b.measure));
        wider < 1.6 * narrower && (a.place - b.place).norm() < 12.0 * wider
    }
}

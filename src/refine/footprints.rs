//! Finds the pixels of published objects again, for pictures.

use super::measure;
use super::outline::{self, Outlines};
use super::regions::Regions;
use crate::backend::{Connectivity, Mask, Plan};
use crate::frame::Rect;
use crate::objects::{Objects, Run};
use serde::Serialize;

pub struct Footprints<'a> {
    objects: &'a Objects,
    size: [u32; 2],
    /// For each class whose objects do not carry their own runs.
    regions: Vec<Option<Regions>>,
}

impl<'a> Footprints<'a> {
    /// `masks` has a byte for each pixel, whose bit `i` is set if it matches class `i`.
    pub fn new(plan: &Plan, masks: &[u8], objects: &'a Objects) -> Self {
        let size @ [width, _] = plan.layout.size();
        let find = |class: usize| {
            let plane = Mask::from_fn(size, |x, y| masks[(y * width + x) as usize] >> class & 1 == 1);
            let mut regions = Regions::default();
            regions.find(plan, class, plane.words(), false);
            regions
        };
        let is_needed = |class: usize| plan.classes[class].is_measured && objects.found_in(class) > 0;
        Self {
            objects,
            size,
            regions: (0..plan.classes.len()).map(|class| is_needed(class).then(|| find(class))).collect(),
        }
    }

    /// Of the object at `index` in the published order.
    pub fn runs(&self, index: usize) -> &[Run] {
        let blob = self.objects.get(index);
        match &self.regions[usize::from(blob.class)] {
            Some(regions) => regions.of(&blob),
            None => self.objects.detail(index).map_or(&[], |detail| &self.objects.details.runs[detail.runs.clone()]),
        }
    }

    /// For each pixel, 1 more than the index of its object, or 0. Where classes overlap, it is the later object.
    pub fn labels(&self) -> Vec<u32> {
        let [width, height] = self.size.map(|side| side as usize);
        let mut labels = vec![0; width * height];
        for index in 0..self.objects.iter().len() {
            for run in self.runs(index) {
                labels[usize::from(run.y) * width..][run.columns()].fill(index as u32 + 1);
            }
        }
        labels
    }
}

/// What a viewer draws of one object, taken from a label image.
#[derive(Default, Serialize)]
pub struct Sketch {
    /// The outline of each of its parts, as the pixels at which that turns.
    pub outlines: Vec<Vec<[u16; 2]>>,
    pub heading: Option<f64>,
}

impl Sketch {
    /// An object with more runs is not drawn.
    const MAX_RUNS: usize = 8192;

    /// The pixels that have `label` are all in `bbox`.
    pub fn new(labels: &[u32], width: usize, label: u32, bbox: Rect) -> Self {
        let mut figure = Vec::new();
        for y in bbox.y..bbox.bottom() {
            let mut start = bbox.x as u16;
            for same in labels[y as usize * width..][bbox.x as usize..bbox.right() as usize].chunk_by(|a, b| a == b) {
                let end = start + same.len() as u16;
                figure.extend((same[0] == label).then_some(Run { y: y as u16, start, end }));
                start = end;
            }
        }
        if figure.is_empty() || figure.len() > Self::MAX_RUNS {
            return Self::default();
        }
        let mut traced = Outlines::default();
        traced.trace(&figure, Connectivity::Eight);
        Self { outlines: traced.of_parts().map(turns).collect(), heading: measure::moments(&figure, None).heading() }
    }
}

fn turns(outline: &[[u16; 2]]) -> Vec<[u16; 2]> {
    let mut steps: Vec<_> = outline::steps(outline).collect();
    steps.dedup_by_key(|(from, to)| [0, 1].map(|axis| to[axis].wrapping_sub(from[axis])));
    steps.into_iter().map(|(from, _)| from).collect()
}

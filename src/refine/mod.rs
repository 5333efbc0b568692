//! The steps that touch one object's pixels. They work on the planes that either back end returns, so they are written once.
//!
//! A class that fills holes, separates, groups or filters by shape is rebuilt here from its bit plane. The objects of
//! other classes stay as the back end found them, and their pixels are looked up only for the fields that need them.

mod bodies;
mod candidates;
mod claims;
mod corners;
mod footprints;
mod hull;
mod measure;
mod outline;
mod regions;
mod relief;
mod runs;
mod separate;
mod shape;
mod sharing;
mod spot;
#[cfg(test)]
mod tests;
mod watershed;

pub use footprints::{Footprints, Sketch};

use crate::backend::{Blob, ClassKind, ClassSettings, Demand, Detections, MAX_CLASSES, Plan, Planes, Separation};
use crate::frame::Pixels;
use crate::moments::Moments;
use crate::objects::{Detail, Details, Objects, Run};
use crate::tracker::Forecast;
use candidates::{Candidates, Origin};
use centroidd_client::Field;
use measure::Plane;
use regions::Regions;
use separate::Separator;
use shape::Shaper;
use spot::Spotter;
use std::collections::BTreeMap;

/// A region with more pixels, or with a larger box, is left whole.
const MAX_SEPARATED_AREA: u32 = 1 << 20;
const MAX_SEPARATED_BOX: u32 = 1 << 22;
/// A longer outline is not listed.
const MAX_OUTLINE: usize = 1 << 16;

/// One class of one frame.
struct ClassView<'a> {
    plan: &'a Plan,
    index: usize,
    settings: &'a ClassSettings,
    planes: &'a Planes,
}

impl ClassView<'_> {
    fn plane<'a, T>(&self, values: &'a [T]) -> Plane<'a, T> {
        Plane { values, width: self.plan.layout.width() as usize }
    }

    fn values(&self) -> Plane<'_, u16> {
        self.plane(&self.planes.values)
    }

    fn moments(&self, figure: &[Run]) -> Moments {
        measure::moments(figure, self.plan.classes[self.index].baseline.map(|baseline| (self.values(), baseline)))
    }

    fn accepts(&self, figure: &[Run], extent: &Blob, shaper: &mut Shaper) -> bool {
        let (Self { plan, settings, .. }, filter) = (self, &self.plan.classes[self.index].filter);
        filter.areas.contains(&extent.area)
            && filter.accepts_box(extent, &plan.roi)
            && (!settings.judges_axes() || shape::accepts_axes(settings, self.moments(figure).ellipse()))
            && (!settings.judges_outlines()
                || shape::accepts_shape(settings, shaper.measure(figure, plan.connectivity)))
    }
}

#[derive(Default)]
pub struct Refiner {
    /// In the plan's order.
    classes: Vec<ClassSettings>,
    reader: Option<Pixels<'static>>,
    /// The back end fills these. They are kept here, as the objects go on to readers who have no use for them.
    pub planes: [Planes; MAX_CLASSES],
    forecasts: Vec<Forecast>,
    separator: Separator,

    // The rest is kept only for its memory.
    regions: Regions,
    candidates: Candidates,
    shaper: Shaper,
    spotter: Spotter,
}

impl Refiner {
    pub fn configure(&mut self, classes: &BTreeMap<String, ClassSettings>, plan: &Plan) {
        self.classes = plan.classes.iter().map(|class| classes.get(&class.name).cloned().unwrap_or_default()).collect();
        self.reader = Some(Pixels::new(&plan.layout, &[]));
    }

    fn needs_tracks(&self) -> bool {
        self.classes.iter().any(|class| class.separate == Separation::Tracks)
    }

    /// Before a frame is rebuilt. If the tracks matter, `foresee` is asked to add where they are expected.
    pub fn expect(&mut self, foresee: impl FnOnce(&mut Vec<Forecast>)) {
        let mut forecasts = std::mem::take(&mut self.forecasts);
        forecasts.clear();
        if self.needs_tracks() {
            foresee(&mut forecasts);
            forecasts.sort_unstable_by_key(|forecast| forecast.id);
        }
        self.separator.bodies.follow(&forecasts);
        self.forecasts = forecasts;
    }

    /// After its objects have been tracked.
    pub fn remember(&mut self, objects: &Objects) {
        if self.needs_tracks() {
            self.separator.bodies.learn(objects, |class| self.classes[class].separate == Separation::Tracks);
        }
    }

    /// Adds the objects of the classes that the back end did not measure. `bytes` are the frame's.
    pub fn rebuild(&mut self, plan: &Plan, bytes: &[u8], detections: &mut Detections, details: &mut Details) {
        for index in (0..plan.classes.len()).filter(|&index| !plan.classes[index].is_measured) {
            self.find_candidates(plan, index);
            let class = ClassView { plan, index, settings: &self.classes[index], planes: &self.planes[index] };
            detections.found[index] = self.candidates.list.len() as u32;
            self.candidates.cap(plan.max_objects as usize);
            let clipped = self.reader.filter(|_| plan.classes[index].baseline.is_some()).map(|it| it.over(bytes));
            detections.order.clear();
            details.each.resize(detections.blobs.len(), Detail::default());
            for candidate in &self.candidates.list {
                let (figure, start) = (self.candidates.figure(candidate), details.runs.len());
                let saturated = clipped.is_some_and(|pixels| measure::is_saturated(figure, &pixels)).into();
                detections.blobs.push(Blob {
                    moments: class.moments(figure),
                    saturated,
                    ..measure::extent(figure, index)
                });
                details.runs.extend_from_slice(figure);
                details.each.push(Detail {
                    runs: start..details.runs.len(),
                    parts: class.settings.group.map(|_| candidate.parts),
                    is_shared: candidate.origin == Origin::Shared,
                    is_oversized: candidate.origin == Origin::Oversized,
                    ..Detail::default()
                });
            }
        }
    }

    /// Fills holes, joins, separates, filters and groups.
    fn find_candidates(&mut self, plan: &Plan, index: usize) {
        let Self { regions, separator, candidates, shaper, .. } = self;
        let class @ ClassView { settings, planes, .. } =
            &ClassView { plan, index, settings: &self.classes[index], planes: &self.planes[index] };
        regions.find(plan, index, &planes.bits, settings.fill_holes);
        if settings.separate == Separation::Tracks {
            separator.claims.settle(regions, &mut separator.bodies.list, (index, settings));
        }
        candidates.clear();
        for (place, region) in regions.figures.iter().enumerate() {
            let extent = measure::extent(region, index);
            if extent.area >= settings.min_area {
                separator.separate(class, place, (region, &extent), |figure, origin| {
                    let extent = if std::ptr::eq(figure, region) { extent } else { measure::extent(figure, index) };
                    if class.accepts(figure, &extent, shaper) {
                        candidates.push(figure, &extent, origin);
                    }
                });
            }
        }
        if let Some(gap) = settings.group {
            candidates.group(gap as u16, plan.layout.width() as usize);
        }
    }

    /// Refines the positions of the objects that are published, and measures the fields that the plan asks for.
    pub fn describe(&mut self, plan: &Plan, bytes: &[u8], objects: &mut Objects) {
        let Some(pixels) = self.reader.map(|reader| reader.over(bytes)) else { return };
        for index in 0..plan.classes.len() {
            if let Some(sigma) = self.classes[index].refine {
                self.refine_positions(plan, index, sigma, &pixels, objects);
            }
            if plan.demand.meets(Demand::OF_PIXELS) {
                self.measure_fields(plan, index, &pixels, objects);
            }
        }
    }

    fn refine_positions(&mut self, plan: &Plan, index: usize, sigma: f64, pixels: &Pixels, objects: &mut Objects) {
        let class = ClassView { plan, index, settings: &self.classes[index], planes: &self.planes[index] };
        let read = |run: Run, signal: &mut Vec<f64>| match class.settings.kind {
            ClassKind::Background => {
                signal.extend(class.plane(&class.planes.differences).of(run).iter().copied().map(f64::from));
            }
            ClassKind::Brightness | ClassKind::Color | ClassKind::Local => {
                pixels.each_value(run.y.into(), run.columns(), |value| signal.push(value.into()));
            }
        };
        objects.describe(index, |blob, at, details| {
            // Beyond its own box, the window has slipped to a brighter neighbour.
            let is_own = |[x, y]: &[f64; 2]| {
                let is_between =
                    |place: f64, low: u16, high: u16| place >= f64::from(low) - 1.0 && place <= f64::from(high) + 1.0;
                is_between(*x, blob.left, blob.right) && is_between(*y, blob.top, blob.bottom)
            };
            details.each[at].position =
                self.spotter.locate(blob.centroid().into(), sigma, plan.roi, read).filter(is_own);
        });
    }

    fn measure_fields(&mut self, plan: &Plan, index: usize, pixels: &Pixels, objects: &mut Objects) {
        let Self { regions, shaper, planes, .. } = self;
        let is_measured = plan.classes[index].is_measured;
        let wants = |field| plan.demand.has(field);
        // Boxes may overlap, so reading each by itself could cost many frames' worth.
        let boxes = objects.iter().filter(|blob| usize::from(blob.class) == index).map(|blob| blob.bbox());
        let is_crowded =
            boxes.map(|it| u64::from(it.width * it.height)).sum::<u64>() > u64::from(plan.roi.width * plan.roi.height);
        if is_measured && is_crowded {
            regions.find(plan, index, &planes[index].bits, false);
        }
        objects.describe(index, |blob, at, Details { each, runs, outlines }| {
            let detail = &mut each[at];
            let figure = match (is_measured, is_crowded) {
                (false, _) => &runs[detail.runs.clone()],
                (true, true) => regions.of(blob),
                (true, false) => regions.find_one(plan, &planes[index].bits, blob),
            };
            if wants(Field::Intensity) {
                detail.intensity = measure::intensity(figure, pixels);
            }
            if wants(Field::Shape) || wants(Field::Corners) {
                detail.shape = shaper.measure(figure, plan.connectivity);
                detail.corners = wants(Field::Corners).then(|| shaper.corners());
            } else if wants(Field::Outline) {
                shaper.outlines.trace(figure, plan.connectivity);
            }
            if wants(Field::Outline) {
                let (start, outline) = (outlines.len(), shaper.outlines.outline());
                detail.is_oversized |= outline.len() > MAX_OUTLINE;
                outlines.extend_from_slice(if outline.len() > MAX_OUTLINE { &[] } else { outline });
                detail.outline = start..outlines.len();
            }
        });
    }
}

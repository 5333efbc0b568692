//! Cuts one region into the objects that touch in it.

use super::bodies::Bodies;
use super::candidates::Origin;
use super::claims::Claims;
use super::measure::Plane;
use super::relief::Relief;
use super::runs::Pieces;
use super::sharing::Sharing;
use super::watershed::Watershed;
use super::{ClassView, MAX_SEPARATED_AREA, MAX_SEPARATED_BOX};
use crate::backend::{Blob, ClassKind, Prominence, Separation};
use crate::objects::Run;

#[derive(Default)]
pub struct Separator {
    pub bodies: Bodies,
    pub claims: Claims,
    pieces: Pieces,
    relief: Relief,
    watershed: Watershed,
    sharing: Sharing,
}

impl Separator {
    /// Gives `keep` each object of the region at `index`, whose pixels and extent are `region`.
    pub fn separate(
        &mut self,
        class: &ClassView,
        index: usize,
        region: (&[Run], &Blob),
        mut keep: impl FnMut(&[Run], Origin),
    ) {
        let (origin, is_cut) = match class.settings.separate {
            Separation::None => (Origin::Own, false),
            Separation::Shape => self.between_peaks(class, region, None),
            Separation::Peaks => self.between_peaks(class, region, Some(class.values())),
            Separation::Tracks => self.among_tracks(index, region),
        };
        if is_cut {
            self.pieces.figures.iter().filter(|piece| !piece.is_empty()).for_each(|piece| keep(piece, origin));
        } else {
            keep(region.0, origin);
        }
    }

    /// Without `values`, they are the peaks of the distance from its border.
    fn between_peaks(
        &mut self,
        class @ ClassView { settings, .. }: &ClassView,
        (region, extent): (&[Run], &Blob),
        values: Option<Plane<u16>>,
    ) -> (Origin, bool) {
        if extent.area > MAX_SEPARATED_AREA || extent.bbox().width * extent.bbox().height > MAX_SEPARATED_BOX {
            return (Origin::Oversized, false);
        }
        self.relief.frame(extent);
        let is_dark = settings.kind == ClassKind::Brightness && settings.min.is_none() && settings.max.is_some();
        match values {
            Some(values) => self.relief.take_values(region, values, if is_dark { -1.0 } else { 1.0 }),
            None => self.relief.take_distances(region),
        }
        let prominence = match settings.prominence() {
            Prominence::Fixed(rise) => rise,
            Prominence::Sigmas(multiple) => multiple * class.planes.noise,
        };
        let is_cut =
            self.watershed.cut(region, &self.relief, (prominence as f32, class.plan.connectivity), &mut self.pieces);
        self.relief.erase(region);
        (Origin::Own, is_cut)
    }

    fn among_tracks(&mut self, index: usize, (region, extent): (&[Run], &Blob)) -> (Origin, bool) {
        let (claims, crowd) = (self.claims.of(index), self.claims.crowd_in(index));
        let count = crowd.unwrap_or(claims.len());
        if count < 2 {
            return (Origin::Own, false);
        }
        // Each pixel is weighed against each body.
        if count as u64 * u64::from(extent.area) > 2 * u64::from(MAX_SEPARATED_AREA) {
            return (Origin::Oversized, false);
        }
        if crowd.is_some() {
            self.sharing.evenly(region, count, &mut self.pieces);
            return (Origin::Own, true);
        }
        self.sharing.among(region, claims.map(|at| self.bodies.list[at]), &mut self.pieces);
        (Origin::Shared, true)
    }
}

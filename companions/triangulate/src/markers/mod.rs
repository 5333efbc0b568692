//! Which sightings are one marker's, and which marker that is.

mod fit;
mod marker;
mod moment;
mod pairing;

use fit::{Fit, Tolerance};
use marker::Marker;
pub use moment::Moment;
use pairing::Find;
use std::cmp::Reverse;
use std::collections::HashMap;

/// A marker at one instant.
pub struct Placed {
    pub id: u64,
    pub class: usize,
    pub fit: Fit,
}

pub struct Markers {
    /// In the order of their ids.
    known: Vec<Marker>,
    last_id: u64,
    tolerance: Tolerance,
    /// How many instants the typical error has been learned from.
    lessons: f64,
}

impl Markers {
    pub fn new(max_error: f64) -> Self {
        Self {
            known: Vec::new(),
            last_id: 0,
            lessons: 0.0,
            tolerance: Tolerance { gate: max_error, typical: max_error / 5.0 },
        }
    }

    pub fn place(&mut self, moment: &mut Moment) -> Vec<Placed> {
        let mut fits = self.follow(moment);
        let finds = pairing::find(moment, self.tolerance);
        for (heir, find) in self.heirs(moment, &fits, &finds).into_iter().zip(finds) {
            let index = heir.unwrap_or_else(|| {
                self.last_id += 1;
                self.known.push(Marker::new(self.last_id, moment.time, &find.fit));
                fits.push(None);
                fits.len() - 1
            });
            (self.known[index].is_proven, fits[index]) = (find.is_proven, Some(find.fit));
        }
        let (mut fits, mut placed) = (fits.into_iter(), Vec::new());
        self.known.retain_mut(|marker| {
            let Some(fit) = fits.next().flatten() else { return marker.linger(moment) };
            marker.arrive(moment.time, &fit);
            placed.push(Placed { id: marker.id, class: marker.class, fit });
            true
        });
        self.learn_typical_error(&placed);
        placed
    }

    /// Each known marker's fit. Where two want one sighting, the better supported has it.
    fn follow(&self, moment: &mut Moment) -> Vec<Option<Fit>> {
        let claim = |(index, marker): (usize, &Marker)| {
            let fit = marker.is_proven.then(|| marker.follow(moment, self.tolerance))??;
            let miss = marker.expected(moment.time).distance(fit.place);
            Some(((Reverse(fit.sure_count()), Reverse(marker.time), miss.to_bits()), index, fit))
        };
        let mut claims: Vec<_> = self.known.iter().enumerate().filter_map(claim).collect();
        claims.sort_unstable_by_key(|claim| (claim.0, claim.1));
        let mut fits = vec![None; self.known.len()];
        for (_, index, mut fit) in claims {
            let count = fit.sightings.len();
            fit.sightings.retain(|sighting| moment.is_free(sighting));
            fits[index] = if fit.sightings.len() == count {
                Some(fit)
            } else {
                Fit::robust(moment.cameras, fit.sightings, self.tolerance).filter(|rest| rest.sure_count() > 0)
            };
            fits[index].iter().for_each(|fit| moment.take(&fit.sightings));
        }
        fits
    }

    /// For each find, the lost marker that it is: one with whose trails it goes on, or else one expected there.
    fn heirs(&self, moment: &Moment, fits: &[Option<Fit>], finds: &[Find]) -> Vec<Option<usize>> {
        let lost: Vec<_> = (0..fits.len()).filter(|&index| fits[index].is_none() && !finds.is_empty()).collect();
        let trails = |&index: &usize| self.known[index].trails.iter().map(move |&trail| (trail, index));
        let owners: HashMap<_, _> = lost.iter().flat_map(trails).collect();
        let mut offers = Vec::new();
        for (at, Find { fit, .. }) in finds.iter().enumerate() {
            let shared: Vec<_> = fit
                .sightings
                .iter()
                .filter_map(|sighting| owners.get(&(sighting.camera, sighting.key)).copied())
                .collect();
            let suspects = if shared.len() == fit.sightings.len() { &shared } else { &lost };
            for &index in suspects.iter().filter(|&&index| self.known[index].class == fit.sightings[0].class) {
                let trails = shared.iter().filter(|&&owner| owner == index).count();
                let surprise = self.known[index].surprise(moment, fit, self.tolerance.gate);
                if trails > 0 || surprise <= 1.0 {
                    offers.push((Reverse(trails), surprise.to_bits(), at, index));
                }
            }
        }
        offers.sort_unstable();
        let (mut heirs, mut is_given) = (vec![None; finds.len()], vec![false; fits.len()]);
        for (.., at, index) in offers {
            if heirs[at].is_none() && !is_given[index] {
                (heirs[at], is_given[index]) = (Some(index), true);
            }
        }
        heirs
    }

    fn learn_typical_error(&mut self, placed: &[Placed]) {
        let mut errors: Vec<_> = placed.iter().map(|marker| marker.fit.error).collect();
        if !errors.is_empty() {
            let median = *errors.select_nth_unstable_by(placed.len() / 2, f64::total_cmp).1;
            self.lessons += 1.0;
            self.tolerance.typical += (median - self.tolerance.typical) / self.lessons.min(8.0);
        }
    }
}

//! Decides which tracks have run together in which regions.

use super::bodies::Body;
use super::measure;
use super::regions::Regions;
use super::runs;
use crate::backend::ClassSettings;
use crate::objects::Run;

/// A body under this share of another's area is lost in how much that one wavers, and gets no piece of it.
const LEAST_SHARE: f64 = 0.25;
/// A region shows a further body if it has this share of that body's area to spare.
const PROOF: f64 = 0.25;
/// Areas within this factor may be those of one object.
const ALIKE: f64 = 2.0;
/// With a count, a region holds another object if it has this share of a usual one to spare.
const SURPLUS: f64 = 0.55;
/// A body is looked for in this many unclaimed regions above it, and as many below, which bounds the work in a haze of specks.
const ESCAPES: usize = 128;

#[derive(Default)]
pub struct Claims {
    /// A region and a body that is in it, by region and then from the largest body down.
    list: Vec<(usize, usize)>,
    /// The regions that hold more of a count's objects than have tracks, and how many they hold.
    crowded: Vec<(usize, usize)>,

    // The rest is kept only for its memory.
    overlaps: Vec<(usize, u32)>,
    /// The regions that are large enough and that nobody claims, with their areas and centroids, from the top down.
    free: Vec<(usize, f64, [f64; 2])>,
    areas: Vec<f64>,
}

impl Claims {
    pub fn settle(&mut self, regions: &Regions, bodies: &mut [Body], (index, class): (usize, &ClassSettings)) {
        self.list.clear();
        for (at, body) in bodies.iter().enumerate().filter(|(_, body)| body.class == index) {
            let region = self.most_covered(regions, body);
            self.list.extend(region.map(|region| (region, at)));
        }
        self.list
            .sort_unstable_by(|a, b| a.0.cmp(&b.0).then(bodies[b.1].area.total_cmp(&bodies[a.1].area)).then(a.cmp(b)));
        self.find_free(regions, class.min_area);
        self.drop_unfounded(regions, bodies, class.count.is_some());
        self.crowded.clear();
        if let Some(count) = class.count {
            self.make_up_count(regions, count as usize);
        }
    }

    /// The indices of the bodies that are in `region`.
    pub fn of(&self, region: usize) -> impl ExactSizeIterator<Item = usize> {
        let [start, end] = [region, region + 1].map(|bound| self.list.partition_point(|claim| claim.0 < bound));
        self.list[start..end].iter().map(|claim| claim.1)
    }

    /// How many objects it holds, if that is more than it has bodies.
    pub fn crowd_in(&self, region: usize) -> Option<usize> {
        self.crowded.binary_search_by_key(&region, |crowd| crowd.0).ok().map(|at| self.crowded[at].1)
    }

    fn most_covered(&mut self, regions: &Regions, body: &Body) -> Option<usize> {
        let ([x, y], [a, b, c]) = (body.position, body.form());
        let height = (a / (a * c - b * b)).sqrt();
        self.overlaps.clear();
        for row in (y - height).ceil() as u16..(y + height + 1.0) as u16 {
            let down = f64::from(row) - y;
            let (middle, half) = (x - b * down / a, ((1.0 - down * down / (height * height)).max(0.0) / a).sqrt());
            let stretch = Run { y: row, start: (middle - half).round() as u16, end: (middle + half + 1.5) as u16 };
            self.overlaps.extend(regions.within(stretch));
        }
        self.overlaps.sort_unstable();
        let totals =
            self.overlaps.chunk_by(|a, b| a.0 == b.0).map(|same| (same.iter().map(|it| it.1).sum::<u32>(), same[0].0));
        totals.max().map(|(_, region)| region)
    }

    fn find_free(&mut self, regions: &Regions, min_area: u32) {
        self.free.clear();
        for (region, figure) in regions.figures.iter().enumerate() {
            let area = runs::area(figure);
            if area >= min_area && self.of(region).len() == 0 {
                let centroid = measure::moments(figure, None).centroid().unwrap_or_default();
                self.free.push((region, area.into(), centroid.into()));
            }
        }
        self.free.sort_unstable_by(|a, b| a.2[1].total_cmp(&b.2[1]).then(a.0.cmp(&b.0)));
    }

    /// A body that its region does not show may be hidden under the others, or may not be there at all.
    fn drop_unfounded(&mut self, regions: &Regions, bodies: &mut [Body], is_counted: bool) {
        const DROPPED: usize = usize::MAX;
        for claims in self.list.chunk_by_mut(|a, b| a.0 == b.0).filter(|claims| claims.len() > 1) {
            let largest = bodies[claims[0].1].area;
            let mut spare = f64::from(runs::area(regions.figures.get(claims[0].0))) - largest;
            let mut is_short = false;
            for claim in &mut claims[1..] {
                let body = &mut bodies[claim.1];
                spare -= PROOF * body.area;
                body.unproven = if spare >= 0.0 { 0 } else { body.unproven + 1 };
                is_short |= spare < 0.0;
                if body.area < LEAST_SHARE * largest || !is_counted && body.unproven >= body.times_alone {
                    claim.0 = DROPPED;
                }
            }
            // If an object like them has turned up unclaimed, it is the one of them that is nearest to it.
            let escapes = claims.iter().enumerate().filter(|_| is_short).flat_map(|(at, claim)| {
                let body = bodies[claim.1];
                let first = self.free.partition_point(|free| free.2[1] < body.position[1]).saturating_sub(ESCAPES);
                self.free[first..].iter().take(2 * ESCAPES).filter_map(move |&(_, area, [x, y])| {
                    let apart = libm::hypot(x - body.position[0], y - body.position[1]);
                    let is_alike = area * ALIKE >= body.area && area <= ALIKE * body.area;
                    (is_alike && (is_counted || apart <= 4.0 * body.radii[0])).then_some((apart, at))
                })
            });
            if let Some((_, at)) = escapes.min_by(|a, b| a.0.total_cmp(&b.0)) {
                claims[at].0 = DROPPED;
            }
        }
        self.list.retain(|claim| claim.0 != DROPPED);
    }

    /// Objects that have touched from the start have no tracks to go by, only the size of the others.
    fn make_up_count(&mut self, regions: &Regions, count: usize) {
        let mut missing = count.saturating_sub(self.list.len() + self.free.len());
        if missing == 0 {
            return;
        }
        let area = |region: usize| f64::from(runs::area(regions.figures.get(region)));
        self.crowded.extend(self.list.chunk_by(|a, b| a.0 == b.0).map(|claims| (claims[0].0, claims.len())));
        self.crowded.extend(self.free.iter().map(|free| (free.0, 1)));
        self.crowded
            .sort_unstable_by(|a, b| (area(b.0) / b.1 as f64).total_cmp(&(area(a.0) / a.1 as f64)).then(a.cmp(b)));
        self.areas.clear();
        self.areas.extend(self.crowded.iter().map(|&(region, held)| area(region) / held as f64));
        let usual = self.areas.get(self.areas.len() / 2).copied().unwrap_or_default();
        self.crowded.retain_mut(|(region, held)| {
            let more = ((area(*region) / usual + 1.0 - SURPLUS) as usize).saturating_sub(*held);
            // What is far too large for all that are missing is something else, such as a shadow.
            let more = if more > missing + 1 { 0 } else { more.min(missing) };
            (*held, missing) = (*held + more, missing - more);
            more > 0
        });
        self.crowded.sort_unstable();
    }
}

//! What every camera saw at one instant, and which of it is still free to be some marker's.

use crate::camera::Camera;
use crate::film::Film;
use crate::grid::Grid;
use crate::trail::Glimpse;
use glam::{DVec2, DVec3};

#[derive(Clone, Copy)]
pub struct Sighting {
    pub camera: usize,
    /// Among that camera's.
    pub index: usize,
    /// Of its trail.
    pub key: u64,
    pub class: usize,
    pub glimpse: Glimpse,
}

impl Sighting {
    /// A doubtful one may stand for several markers, so it is never taken.
    pub fn is_sure(&self) -> bool {
        self.glimpse.stretch > 0
    }
}

struct Picture {
    /// In the order of their keys.
    sightings: Vec<Sighting>,
    taken: Vec<bool>,
    grid: Grid,
}

pub struct Moment<'a> {
    pub time: i64,
    pub cameras: &'a [Camera],
    pub films: &'a [Film],
    /// The cameras that take part.
    pub usable: &'a [usize],
    pictures: Vec<Picture>,
}

impl<'a> Moment<'a> {
    pub fn new(time: i64, cameras: &'a [Camera], films: &'a [Film], usable: &'a [usize]) -> Self {
        let picture = |camera: usize| {
            let seen = usable.contains(&camera).then(|| films[camera].at(time)).into_iter().flatten().enumerate();
            let sightings: Vec<_> = seen
                .map(|(index, (key, trail, glimpse))| Sighting { camera, index, key, class: trail.class, glimpse })
                .collect();
            let grid = Grid::new(cameras[camera].mount.size, sightings.iter().map(|it| it.glimpse.pixel));
            Picture { taken: vec![false; sightings.len()], sightings, grid }
        };
        Self { time, cameras, films, usable, pictures: (0..cameras.len()).map(picture).collect() }
    }

    pub fn of_trail(&self, camera: usize, key: u64) -> Option<&Sighting> {
        let sightings = &self.pictures[camera].sightings;
        sightings.binary_search_by_key(&key, |sighting| sighting.key).ok().map(|index| &sightings[index])
    }

    /// Among those that are not taken.
    pub fn nearest(&self, camera: usize, class: usize, pixel: DVec2, radius: f64) -> Option<&Sighting> {
        let Picture { sightings, taken, grid } = &self.pictures[camera];
        let place = |at: usize| (sightings[at].class == class && !taken[at]).then_some(sightings[at].glimpse.pixel);
        grid.nearest(pixel, radius, place).map(|index| &sightings[index])
    }

    /// The sure sightings near `place`, in the cameras that `known` lacks.
    pub fn more(&self, known: &[Sighting], place: DVec3, radius: f64) -> impl Iterator<Item = Sighting> {
        let lacking = self.usable.iter().filter(|&&camera| known.iter().all(|sighting| sighting.camera != camera));
        lacking
            .filter_map(move |&camera| self.nearest(camera, known[0].class, self.cameras[camera].pixel(place)?, radius))
            .copied()
            .filter(Sighting::is_sure)
    }

    /// How many cameras have `place` in their pictures.
    pub fn onlookers(&self, place: DVec3) -> usize {
        let shows = |camera: &Camera| camera.pixel(place).is_some_and(|pixel| camera.shows(pixel));
        self.usable.iter().filter(|&&camera| shows(&self.cameras[camera])).count()
    }

    pub fn free(&self, camera: usize) -> impl Iterator<Item = &Sighting> {
        self.pictures[camera].sightings.iter().filter(|sighting| sighting.is_sure() && self.is_free(sighting))
    }

    pub fn is_free(&self, sighting: &Sighting) -> bool {
        !self.pictures[sighting.camera].taken[sighting.index]
    }

    pub fn take(&mut self, sightings: &[Sighting]) {
        for sighting in sightings {
            self.pictures[sighting.camera].taken[sighting.index] = sighting.is_sure();
        }
    }

    /// Whether the camera sees something, and whether any of it is a marker's.
    pub fn outcome(&self, camera: usize) -> (bool, bool) {
        let picture = &self.pictures[camera];
        (!picture.sightings.is_empty(), picture.taken.contains(&true))
    }
}

//! Takes the cameras' frames, and gives the points at any instant among them. It has no I/O and no clock.

use crate::absence::{Absence, Remarks};
use crate::camera::Camera;
use crate::film::Film;
use crate::markers::{Markers, Moment, Placed};
use crate::skew::{self, Skews};
use crate::view::View;
use crate::{MAX_CLASSES, MAX_OBJECTS};
use centroidd::calibration::RigCamera;
use centroidd_client::{Point, Points};

/// A camera is reported once nothing that it sees has been a marker's for this long.
const UNMATCHED_US: i64 = 500_000;

#[derive(Clone, Debug)]
pub struct Limits {
    pub max_error: f64,
    pub max_skew_us: i64,
    pub min_cameras: usize,
    /// Empty for all.
    pub classes: Vec<String>,
}

/// The frame for which a message is made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tick {
    pub camera: usize,
    pub seq: u64,
    pub t_us: u64,
    /// On the clock that all cameras share.
    pub time: i64,
}

/// A camera's frames are not those that the rig file describes.
#[derive(Debug, thiserror::Error)]
#[error("the camera {camera:?} does not match the rig file: {cause}")]
pub struct Mismatch {
    camera: String,
    cause: String,
}

#[derive(Default)]
struct Standing {
    /// The cause, and the times of the first and the last frame that it held for.
    unsuitable: Option<(String, i64, i64)>,
    unmatched_since: Option<i64>,
    remarks: Remarks,
}

pub struct Rig {
    pub(crate) cameras: Vec<Camera>,
    pub(crate) films: Vec<Film>,
    pub(crate) limits: Limits,
    /// Of every camera in the rig file, with a source or not.
    names: Vec<String>,
    classes: Vec<String>,
    skews: Skews,
    markers: Markers,
    standings: Vec<Standing>,
    messages: u64,
}

impl Rig {
    /// There must be two cameras or more.
    pub fn new(cameras: Vec<RigCamera>, names: Vec<String>, limits: Limits) -> Self {
        let cameras: Vec<_> = cameras.into_iter().map(Camera::new).collect();
        Self {
            films: cameras.iter().map(|_| Film::default()).collect(),
            standings: cameras.iter().map(|_| Standing::default()).collect(),
            skews: Skews::new(cameras.len(), limits.max_skew_us, limits.max_error),
            markers: Markers::new(limits.max_error),
            classes: limits.classes.clone(),
            messages: 0,
            cameras,
            names,
            limits,
        }
    }

    /// Fails if a camera's first frame does not match. One that stops matching later is left out meanwhile.
    pub(crate) fn add(&mut self, camera: usize, time: i64, mut view: View) -> Result<(), Mismatch> {
        let mut cause = self.mismatch(camera, &view);
        if let Some(cause) = cause.take_if(|_| self.films[camera].newest().is_none()) {
            return Err(Mismatch { camera: self.cameras[camera].name().to_owned(), cause });
        }
        let classes: Vec<_> = view.classes.iter().map(|name| self.class(name)).collect();
        view.blips.retain_mut(|blip| classes[blip.class].inspect(|&class| blip.class = class).is_some());
        let crowd = || format!("it finds {} objects, and the limit is {MAX_OBJECTS}", view.blips.len());
        if let Some(cause) = cause.or_else(|| (view.blips.len() > MAX_OBJECTS).then(crowd)) {
            let (standing, newest) = (&mut self.standings[camera], self.films[camera].newest());
            let ongoing = standing.unsuitable.take().filter(|(_, _, last)| Some(*last) == newest);
            standing.unsuitable = Some((cause, ongoing.map_or(time, |(_, first, _)| first), time));
            view.blips.clear();
        }
        self.films[camera].add(&self.cameras[camera], time, &view);
        self.skews.probe(camera, &self.cameras, &self.films);
        Ok(())
    }

    /// `absences` says, for each camera that has no frames to be used around the tick, why that is.
    pub(crate) fn solve(&mut self, tick: Tick, mut absences: Vec<Option<Absence>>) -> Points {
        let Tick { time, .. } = tick;
        for (camera, absence) in absences.iter_mut().enumerate().filter(|(_, absence)| absence.is_none()) {
            *absence = self.unsuitable(camera, time);
        }
        for (camera, other, skew) in self.skews.culprits(time, |camera| absences[camera].is_none()) {
            absences[camera] = Some(Absence::Skewed(skew, self.cameras[other].name().to_owned()));
        }
        let usable: Vec<_> = (0..absences.len()).filter(|&camera| absences[camera].is_none()).collect();
        let mut moment = Moment::new(time, &self.cameras, &self.films, &usable);
        let placed = self.markers.place(&mut moment);
        let has_company = usable.iter().filter(|&&camera| moment.outcome(camera).0).count() >= 2;

        let mut message = Points::default();
        for (camera, (standing, absence)) in self.standings.iter_mut().zip(absences).enumerate() {
            let is_unmatched = has_company && moment.outcome(camera) == (true, false);
            standing.unmatched_since = is_unmatched.then(|| standing.unmatched_since.unwrap_or(time));
            let unmatched = standing.unmatched_since.filter(|since| time - since >= UNMATCHED_US);
            let (name, absence) = (self.cameras[camera].name(), absence.or(unmatched.map(|_| Absence::Unmatched)));
            standing.remarks.note(name, time, absence.as_ref());
            message.unused.extend(absence.map(|absence| (name.to_owned(), absence.word().to_owned())));
        }
        (message.seq, message.t_us, message.n) = (tick.seq, tick.t_us, self.messages);
        message.paced_by = (tick.camera > 0).then(|| self.cameras[tick.camera].name().to_owned());
        let well_seen = placed.iter().filter(|marker| marker.fit.sightings.len() >= self.limits.min_cameras);
        message.points = well_seen.map(|marker| self.point(marker)).collect();
        self.pass(time);
        message
    }

    /// Goes past an instant. Without its message, the gap in `n` tells of it.
    pub(crate) fn pass(&mut self, time: i64) {
        self.messages += 1;
        self.forget_before(time);
    }

    /// Keeps what an instant at `time` needs.
    pub(crate) fn forget_before(&mut self, time: i64) {
        self.films.iter_mut().for_each(|film| film.forget_before(time - skew::MEMORY_US));
    }

    fn mismatch(&self, camera: usize, view: &View) -> Option<String> {
        let mount = &self.cameras[camera].mount;
        if view.size != mount.size {
            let ([width, height], [own_width, own_height]) = (view.size, mount.size);
            return Some(format!("its frames are {width}×{height}, but it was calibrated at {own_width}×{own_height}"));
        }
        // Any other name may just be the daemon's default.
        let other = view.camera.as_ref().filter(|name| **name != mount.name && self.names.contains(name))?;
        Some(format!("its source gives the frames of the camera {other:?}"))
    }

    fn unsuitable(&self, camera: usize, time: i64) -> Option<Absence> {
        let (cause, first, last) = self.standings[camera].unsuitable.as_ref()?;
        let period = self.films[camera].period;
        (first - period < time && time < last + period).then(|| Absence::Unsuitable(cause.clone()))
    }

    /// None for a class that is not wanted.
    fn class(&mut self, name: &str) -> Option<usize> {
        self.classes.iter().position(|known| known == name).or_else(|| {
            (self.limits.classes.is_empty() && self.classes.len() < MAX_CLASSES).then(|| {
                self.classes.push(name.to_owned());
                self.classes.len() - 1
            })
        })
    }

    fn point(&self, Placed { id, class, fit }: &Placed) -> Point {
        let mut point = Point::default();
        (point.id, point.class, point.position) = (*id, self.classes[*class].clone(), fit.place.into());
        (point.error, point.cameras) = (fit.error, fit.sightings.len() as u32);
        point
    }
}

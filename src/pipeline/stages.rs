//! What follows the back end. Each stage adds to a frame's objects, with no I/O and no clock.

use crate::backend::{Order, Plan};
use crate::bodies::Bodies;
use crate::calibration::Calibration;
use crate::config::Setup;
use crate::counting::{Border, Counter};
use crate::frame::Stamp;
use crate::objects::{Objects, Orderer};
use crate::tracker::{Forecast, TrackSettings, TrackedClass, Tracker};
use anyhow::Result;

trait Stage: Send {
    /// Takes on new settings, or a new layout of frames, and keeps by name what it knows of each class.
    /// It fails if they do not suit each other, and returns any reasons to doubt its results.
    fn configure(&mut self, setup: &Setup, plan: &Plan) -> Result<Vec<String>>;

    fn add_to(&mut self, objects: &mut Objects, stamp: Stamp);

    /// Adds where it expects objects in the frame taken at that time.
    fn foresee(&self, _: Stamp, _: &mut Vec<Forecast>) {}

    /// The next frame has another view.
    fn forget_scene(&mut self) {}
}

pub struct Stages(Vec<Box<dyn Stage>>);

impl Stages {
    /// In the order in which they run.
    pub fn new() -> Self {
        Self(vec![
            Box::<Tracking>::default(),
            Box::<Orderer>::default(),
            Box::<Locating>::default(),
            Box::<Counter>::default(),
        ])
    }

    pub fn configure(&mut self, setup: &Setup, plan: &Plan) -> Result<Vec<String>> {
        Ok(self.0.iter_mut().map(|stage| stage.configure(setup, plan)).collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn add_to(&mut self, objects: &mut Objects, stamp: Stamp) {
        self.0.iter_mut().for_each(|stage| stage.add_to(objects, stamp));
    }

    pub fn foresee(&self, stamp: Stamp, forecasts: &mut Vec<Forecast>) {
        self.0.iter().for_each(|stage| stage.foresee(stamp, forecasts));
    }

    pub fn forget_scene(&mut self) {
        self.0.iter_mut().for_each(|stage| stage.forget_scene());
    }
}

#[derive(Default)]
struct Tracking {
    tracker: Tracker,
    settings: TrackSettings,
    size: [u32; 2],
    is_counted: bool,
}

impl Stage for Tracking {
    fn configure(&mut self, setup: &Setup, plan: &Plan) -> Result<Vec<String>> {
        if !setup.config.track.enabled || self.size != plan.layout.size() {
            self.tracker.forget();
        }
        let classes = plan.classes.iter().map(|class| {
            let settings = setup.config.class.get(&class.name);
            TrackedClass {
                name: class.name.clone(),
                count: settings.and_then(|settings| settings.count),
                hides_clipped: settings.is_some_and(|settings| !settings.allow_edge),
            }
        });
        self.tracker.configure(plan.roi, classes);
        (self.settings, self.size) = (setup.config.track, plan.layout.size());
        self.is_counted = setup.config.has_borders();
        Ok(Vec::new())
    }

    fn add_to(&mut self, objects: &mut Objects, stamp: Stamp) {
        if self.settings.enabled {
            self.tracker.update(&self.settings, stamp, objects);
        } else {
            self.tracker.keep_largest(objects);
        }
        objects.followed.clear();
        if self.is_counted {
            self.tracker.list(&mut objects.followed);
        }
    }

    fn foresee(&self, stamp: Stamp, forecasts: &mut Vec<Forecast>) {
        self.tracker.foresee(stamp, forecasts);
    }

    fn forget_scene(&mut self) {
        self.tracker.forget();
    }
}

impl Stage for Orderer {
    fn configure(&mut self, Setup { config, .. }: &Setup, plan: &Plan) -> Result<Vec<String>> {
        self.configure(plan.classes.iter().map(|class| config.class.get(&class.name)), plan.layout.size());
        let doubts = config.class.iter().filter_map(|(name, class)| {
            let doubt = match class.order {
                order if order != Order::Nearest && class.crosshair.is_some() => {
                    "crosshair does nothing without order = \"nearest\""
                }
                Order::Oldest if !config.track.enabled => "order is \"oldest\", which needs track.enabled",
                order if order != Order::Largest && class.count.unwrap_or(config.detect.max_objects) == 1 => {
                    "order has nothing to choose from, as count or detect.max_objects has already left one object"
                }
                _ => return None,
            };
            Some(format!("class.{name}.{doubt}"))
        });
        Ok(doubts.collect())
    }

    fn add_to(&mut self, objects: &mut Objects, _: Stamp) {
        self.arrange(objects);
    }
}

#[derive(Default)]
struct Locating {
    calibration: Calibration,
    bodies: Bodies,
}

impl Stage for Locating {
    fn configure(&mut self, Setup { config, resources }: &Setup, plan: &Plan) -> Result<Vec<String>> {
        let names = || plan.classes.iter().map(|class| class.name.as_str());
        let targets = names().map(|name| (name, config.class.get(name).and_then(|class| class.target_height)));
        self.calibration =
            Calibration::new(&config.calibration, resources.lens.as_ref(), plan.layout.size(), plan.roi)?
                .with_targets(&config.calibration, targets);
        let bodies = config.body.iter().filter_map(|(name, body)| {
            let class = names().position(|name| body.class.as_ref().is_none_or(|class| class == name))?;
            Some((name.as_str(), body, class))
        });
        self.bodies.configure(self.calibration.intrinsics(), plan.roi, bodies);
        Ok(self.calibration.warnings())
    }

    fn add_to(&mut self, objects: &mut Objects, stamp: Stamp) {
        self.calibration.locate(objects);
        self.bodies.find(objects, stamp.seq);
    }

    fn forget_scene(&mut self) {
        self.bodies.forget();
    }
}

impl Stage for Counter {
    fn configure(&mut self, Setup { config, .. }: &Setup, plan: &Plan) -> Result<Vec<String>> {
        let classes = plan.classes.iter().map(|class| class.name.as_str());
        Ok(self.configure(Border::list(&config.zone, &config.line), classes, plan.layout.size())?)
    }

    fn add_to(&mut self, objects: &mut Objects, _: Stamp) {
        self.update(&mut objects.followed, &mut objects.counts);
    }
}

//! Gives each frame its plan, and keeps backgrounds from one plan to the next.

use super::median::{Median, Terms};
use super::reference;
use crate::backend::{ClassKind, Demand, Images, Plan, PlanError};
use crate::config::Config;
use crate::frame::Layout;
use crate::ring::Frame;
use centroidd_client::Field;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The configuration's image files, made ready for frames of one layout.
pub struct Prepared {
    layout: Layout,
    images: Images,
}

impl Prepared {
    /// It fails unless all of the detection settings suit `layout`.
    pub fn new(config: &Config, layout: Layout) -> Result<Self, PlanError> {
        let loaded = config.images.references.iter();
        let references = loaded.map(|(name, image)| (name.clone(), Arc::new(reference::from_image(image, &layout))));
        let images = Images { mask: config.images.mask.clone(), references: references.collect() };
        Plan::with_images(layout, &config.detect, &config.class, &images)?;
        Ok(Self { layout, images })
    }
}

#[derive(Default)]
pub struct Planner {
    prepared: Option<Prepared>,
    /// For the background classes that have no file, by name.
    medians: BTreeMap<String, Median>,
    /// What the latest plan was made with.
    images: Images,
    /// `None` when it must be made anew.
    plan: Option<Arc<Plan>>,
    adds_sums: bool,
}

impl Planner {
    /// The configuration has changed.
    pub fn revise(&mut self, prepared: Option<Prepared>) {
        (self.prepared, self.plan) = (prepared, None);
    }

    /// Whether to sum the channels even if `output.fields` does not ask for that.
    pub fn add_sums(&mut self, adds_sums: bool) {
        if std::mem::replace(&mut self.adds_sums, adds_sums) != adds_sums {
            self.plan = None;
        }
    }

    /// Learned backgrounds are learned again, and adapting ones go back to their files.
    pub fn forget_backgrounds(&mut self) {
        *self = Self { adds_sums: self.adds_sums, ..Self::default() };
    }

    /// Learns from `frame` first.
    pub fn plan(&mut self, config: &Config, frame: &Frame) -> Result<Arc<Plan>, PlanError> {
        let (plan, mut has_learned) = (self.plan_for(config, frame.layout)?, false);
        for (name, median) in &mut self.medians {
            if median.offer(frame) {
                log::info!("class {name} has learned its background");
                (self.plan, has_learned) = (None, true);
            }
        }
        if has_learned { self.plan_for(config, frame.layout) } else { Ok(plan) }
    }

    pub fn plan_for(&mut self, config: &Config, layout: Layout) -> Result<Arc<Plan>, PlanError> {
        let plan = self.plan.take().filter(|plan| plan.layout == layout);
        let plan = plan.map_or_else(|| self.make(config, layout), Ok)?;
        Ok(Arc::clone(self.plan.insert(plan)))
    }

    fn choose_medians(&mut self, config: &Config, layout: Layout) {
        let mut earlier = std::mem::take(&mut self.medians);
        for (name, class) in &config.class {
            if class.kind == ClassKind::Background && !config.images.references.contains_key(name) {
                let terms @ Terms { frames, step, .. } = Terms::new(class, layout);
                let median = earlier.remove(name).filter(|median| median.terms == terms).unwrap_or_else(|| {
                    let wait = (frames - 1) * step;
                    log::info!(
                        "class {name} has no reference, and finds nothing for {wait} frames while it learns one"
                    );
                    Median::new(terms)
                });
                self.medians.insert(name.clone(), median);
            }
        }
    }

    fn make(&mut self, config: &Config, layout: Layout) -> Result<Arc<Plan>, PlanError> {
        let prepared = self.prepared.take().filter(|prepared| prepared.layout == layout);
        let prepared = prepared.map_or_else(|| Prepared::new(config, layout), Ok)?;
        let mut images = self.prepared.insert(prepared).images.clone();
        // Every change reads the files again, which must not undo what a background has adapted to.
        for (name, reference) in &mut images.references {
            if let Some(earlier) = self.images.references.get(name).filter(|earlier| earlier.has_same_values(reference))
            {
                *reference = Arc::clone(earlier);
            }
        }
        self.choose_medians(config, layout);
        let learned = self.medians.iter().filter_map(|(name, median)| Some((name.clone(), median.learned.clone()?)));
        images.references.extend(learned);
        let plan = Plan::with_images(layout, &config.detect, &config.class, &images)?;
        self.images = images;
        let sums_channels = self.adds_sums || config.output.fields.contains(&Field::Channels);
        Ok(Arc::new(Plan {
            demand: if sums_channels { Demand::of(Field::Channels) } else { Demand::default() },
            ..plan
        }))
    }
}

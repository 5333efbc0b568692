//! Gives each frame its plan, and keeps backgrounds from one plan to the next.

use super::backgrounds::Provenance;
use crate::backend::{ClassKind, Demand, Images, Plan, PlanError, Reference};
use crate::config::Setup;
use crate::frame::Layout;
use crate::ring::Frame;
use centroidd_client::Field;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The plan before anything has been learned. It fails unless all of the detection settings suit `layout`.
pub fn from_files(setup: &Setup, layout: Layout) -> Result<Plan, PlanError> {
    let references = setup.resources.references.iter().map(|(name, image)| (name.clone(), image.values_for(&layout)));
    with_references(setup, layout, references.collect())
}

fn with_references(
    Setup { config, resources }: &Setup,
    layout: Layout,
    references: BTreeMap<String, Arc<Reference>>,
) -> Result<Plan, PlanError> {
    Plan::with_images(layout, &config.detect, &config.class, &Images { mask: resources.mask.clone(), references })
}

#[derive(Default)]
pub struct Planner {
    /// By class name.
    backgrounds: BTreeMap<String, Provenance>,
    /// `None` when it must be made anew.
    plan: Option<Arc<Plan>>,
}

impl Planner {
    /// The setup or the demand has changed.
    pub fn plan_anew(&mut self) {
        self.plan = None;
    }

    /// Learns from `frame` first.
    pub fn plan(&mut self, setup: &Setup, demand: Demand, frame: &Frame) -> Result<Arc<Plan>, PlanError> {
        if self.plan.as_ref().is_none_or(|plan| plan.layout != frame.layout) {
            // A stray frame that does not suit the settings must cost no background.
            from_files(setup, frame.layout)?;
            self.choose_backgrounds(setup, frame.layout);
        }
        for (name, origin) in &mut self.backgrounds {
            if let Provenance::Median(median) = origin
                && median.offer(frame)
            {
                log::info!("class {name} has learned its background");
                self.plan = None;
            }
        }
        let plan = self.plan.take().map_or_else(|| self.make(setup, demand, frame.layout), Ok)?;
        Ok(Arc::clone(self.plan.insert(plan)))
    }

    /// A warning for each class that has no background yet.
    pub fn unlearned(&self) -> impl Iterator<Item = String> {
        let warning =
            |(name, origin): (_, &Provenance)| Some(format!("class {name} found nothing: {}", origin.shortfall()?));
        self.backgrounds.iter().filter_map(warning)
    }

    fn choose_backgrounds(&mut self, setup: &Setup, layout: Layout) {
        let mut earlier = std::mem::take(self).backgrounds;
        for (name, class) in setup.config.class.iter().filter(|(_, class)| class.kind == ClassKind::Background) {
            let origin = Provenance::new(name, class, &setup.resources, layout, earlier.remove(name));
            self.backgrounds.insert(name.clone(), origin);
        }
    }

    fn make(&self, setup: &Setup, demand: Demand, layout: Layout) -> Result<Arc<Plan>, PlanError> {
        let known =
            self.backgrounds.iter().filter_map(|(name, origin)| Some((name.clone(), origin.reference()?.clone())));
        let corners = setup.config.body.values().filter_map(|body| body.corners.and(Some(&Field::Corners)));
        let demand = (demand | corners.collect() | setup.config.output.fields.iter().collect()).measured();
        Ok(Arc::new(with_references(setup, layout, known.collect())?.measuring(demand)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{ClassSettings, MedianStep, Segmenter};
    use crate::frame::{Depth, Format, Stamp};
    use crate::ring::Slot;
    use crate::source::Image;

    fn gray(width: u32) -> Layout {
        Layout::packed(width, 1, Format::Gray, Depth::EIGHT).unwrap()
    }

    fn setup(median_frames: u32) -> Setup {
        let (kind, median_step) = (ClassKind::Background, Some(MedianStep::Frames(1)));
        let mut setup = Setup::default();
        setup.config.detect.roi = Some([0, 0, 2, 1]);
        let class = ClassSettings { kind, median_frames: Some(median_frames), median_step, ..Default::default() };
        setup.config.class.insert("a".into(), class);
        setup
    }

    fn plan(planner: &mut Planner, setup: &Setup, pixels: &[u8]) -> Result<Arc<Plan>, PlanError> {
        let (slot, layout) = (Slot::holding(pixels).unwrap(), gray(pixels.len() as u32));
        planner.plan(setup, Demand::default(), &Frame { slot, layout, stamp: Stamp::default(), input: None })
    }

    fn background(planner: &mut Planner, setup: &Setup, pixels: &[u8]) -> Option<Arc<Reference>> {
        match &plan(planner, setup, pixels).unwrap().classes[0].segmenter {
            Segmenter::Background { reference, .. } => Some(Arc::clone(reference)),
            _ => None,
        }
    }

    #[test]
    fn a_median_serves_from_its_last_frame_and_outlives_other_changes_and_stray_frames() {
        let (mut planner, mut setup) = (Planner::default(), setup(3));
        assert!([[9, 0], [1, 0]].iter().all(|pixels| background(&mut planner, &setup, pixels).is_none()));
        assert!(planner.unlearned().next().unwrap().contains("takes 3 frames, and there were 2"));
        let learned = background(&mut planner, &setup, &[5, 0]).unwrap();
        assert_eq!((learned.value(0, 0), planner.unlearned().count()), (5, 0));

        assert!(plan(&mut planner, &setup, &[0]).is_err());
        setup.config.class.insert("b".into(), ClassSettings::default());
        planner.plan_anew();
        assert_eq!(background(&mut planner, &setup, &[0, 0]), Some(learned));
        planner.plan_anew();
        assert_eq!(background(&mut planner, &self::setup(4), &[0, 0]), None);
    }

    #[test]
    fn a_file_stays_the_same_reference_until_the_planner_starts_again() {
        let (mut planner, mut setup) = (Planner::default(), setup(3));
        setup.resources.references.insert("a".into(), Arc::new(Image::new(gray(2), vec![7, 7]).into()));
        let first = background(&mut planner, &setup, &[0, 0]).unwrap();
        planner.plan_anew();
        assert_eq!(background(&mut planner, &setup, &[0, 0]).unwrap(), first);
        let again = background(&mut Planner::default(), &setup, &[0, 0]).unwrap();
        assert!(again != first && again.value(0, 0) == 7);
    }

    #[test]
    fn a_recording_says_what_was_learned_and_when() {
        let (mut planner, mut setup) = (Planner::default(), setup(1));
        setup.resources.recorded.insert("a".into(), None);
        assert_eq!(background(&mut planner, &setup, &[1, 1]), None);
        setup.resources.recorded.insert("a".into(), Some(Arc::new(Reference::from_fn([2, 1], 8, |_, _| 40))));
        planner.plan_anew();
        assert_eq!(background(&mut planner, &setup, &[1, 1]).unwrap().value(0, 0), 40);
    }

    #[test]
    fn a_plan_is_reused_and_measures_what_the_configuration_asks_for() {
        let (mut planner, mut setup) = (Planner::default(), Setup::default());
        setup.config.output.fields = vec![Field::Hu, Field::Channels];
        let [first, second, wider] =
            [&[0][..], &[1], &[0, 0]].map(|pixels| plan(&mut planner, &setup, pixels).unwrap());
        assert!(Arc::ptr_eq(&first, &second) && wider.layout == gray(2));
        assert_eq!(first.demand, Demand::of(Field::Channels));
    }
}

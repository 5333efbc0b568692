//! Where one class's background comes from.

use super::median::{Median, Schedule};
use crate::backend::{ClassSettings, MedianStep, Reference};
use crate::config::Resources;
use crate::frame::Layout;
use std::sync::Arc;

pub enum Provenance {
    /// A back end goes on adapting for as long as its reference is the same one, so starting again takes a copy.
    Given {
        original: Arc<Reference>,
        copy: Arc<Reference>,
    },
    Median(Median),
    /// The daemon that made a recording was still learning it.
    Withheld,
}

impl Provenance {
    /// It is `earlier` unless the settings that matter to it have changed.
    pub fn new(name: &str, class: &ClassSettings, files: &Resources, layout: Layout, earlier: Option<Self>) -> Self {
        let given = match files.recorded.get(name) {
            Some(None) => return Self::Withheld,
            Some(recorded) => recorded.clone(),
            None => files.references.get(name).map(|image| image.values_for(&layout)),
        };
        let schedule = Schedule::new(class, layout);
        match (given, earlier) {
            (Some(given), Some(Self::Given { original, copy })) if given == original => Self::Given { original, copy },
            (Some(given), _) => Self::Given { copy: Arc::new(Reference::clone(&given)), original: given },
            (None, Some(Self::Median(median))) if median.schedule == schedule => Self::Median(median),
            (None, _) => {
                let wait = schedule.length() - 1;
                if class.median_step == Some(MedianStep::Spread) {
                    log::warn!(
                        "class.{name}.median_step = \"spread\" needs `analyze` and a file that can be read twice; \
                         here the background is learned from the first {} frames",
                        schedule.length()
                    );
                }
                log::info!("class {name} has no reference, and finds nothing for {wait} frames while it learns one");
                Self::Median(Median::new(schedule))
            }
        }
    }

    pub fn reference(&self) -> Option<&Arc<Reference>> {
        match self {
            Self::Given { copy, .. } => Some(copy),
            Self::Median(median) => median.learned.as_ref(),
            Self::Withheld => None,
        }
    }

    /// Why there is no reference, once the frames have ended.
    pub fn shortfall(&self) -> Option<String> {
        match self {
            Self::Median(median @ Median { learned: None, .. }) => Some(format!(
                "the median that is its background takes {} frames, and there were {}; \
                 lower its median_frames or median_step, or give it a reference",
                median.schedule.length(),
                median.offered
            )),
            Self::Withheld => {
                Some("the recording ended before the daemon had the median that is its background".into())
            }
            _ => None,
        }
    }
}

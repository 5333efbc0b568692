//! The detection settings, resolved against one frame layout.

use super::settings::{ClassSettings, Connectivity, DetectSettings, Level, Weighting};
use crate::frame::{Layout, Rect};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// The name of the one class that there is when none is configured.
pub const DEFAULT_CLASS: &str = "bright";
pub const MAX_CLASSES: usize = 8;
/// The largest `detect.max_objects`.
pub const MAX_OBJECTS: u32 = 65_536;

/// Settings that are valid in themselves but do not suit the frames.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct PlanError(String);

/// Everything a back end needs to know about a frame besides its pixels.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub layout: Layout,
    /// Inside the frame, and not empty.
    pub roi: Rect,
    pub connectivity: Connectivity,
    pub max_objects: u32,
    /// One to [`MAX_CLASSES`], in order of name.
    pub classes: Vec<ClassPlan>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ClassPlan {
    pub name: String,
    /// The pixel values that match: not empty, and within full scale.
    pub values: RangeInclusive<u16>,
    /// With a baseline, which is within full scale, a pixel weighs |value − baseline|; else 1.
    pub baseline: Option<u16>,
    pub split: bool,
    /// The areas that are kept. It starts at 1 or more.
    pub areas: RangeInclusive<u32>,
}

impl Plan {
    /// With no classes there is one, named `bright`, with the default settings.
    pub fn new(
        layout: Layout,
        detect: &DetectSettings,
        classes: &BTreeMap<String, ClassSettings>,
    ) -> Result<Self, PlanError> {
        let roi = detect.roi.map_or(layout.bounds(), |[x, y, width, height]| Rect { x, y, width, height });
        let Rect { x, y, width, height } = roi;
        if width == 0 || height == 0 || roi.right() > layout.width() || roi.bottom() > layout.height() {
            return Err(PlanError(format!(
                "detect.roi = [{x}, {y}, {width}, {height}] is not a region of the {}x{} frame",
                layout.width(),
                layout.height()
            )));
        }
        if classes.len() > MAX_CLASSES {
            return Err(PlanError(format!("{} classes are configured, and the limit is {MAX_CLASSES}", classes.len())));
        }
        let classes = if classes.is_empty() {
            vec![ClassPlan::new(DEFAULT_CLASS, &ClassSettings::default(), &layout)?]
        } else {
            classes.iter().map(|(name, class)| ClassPlan::new(name, class, &layout)).collect::<Result<_, _>>()?
        };
        Ok(Self { layout, roi, connectivity: detect.connectivity, max_objects: detect.max_objects, classes })
    }

    /// Whether a moment of this class can reach 2⁶⁴ somewhere in the ROI.
    pub fn needs_wide_sums(&self, class: &ClassPlan) -> bool {
        let heaviest = class
            .baseline
            .map_or(1, |baseline| baseline.abs_diff(*class.values.start()).max(baseline.abs_diff(*class.values.end())));
        // No mixed moment exceeds the larger of m30 and m03, and Σx³ below n is (n(n − 1)/2)².
        let cubes = |end: u32| (u128::from(end) * u128::from(end - 1) / 2).pow(2);
        let m30 = cubes(self.roi.right()) * u128::from(self.roi.height);
        let m03 = cubes(self.roi.bottom()) * u128::from(self.roi.width);
        m30.max(m03) * u128::from(heaviest) > u128::from(u64::MAX)
    }
}

impl ClassPlan {
    fn new(name: &str, class: &ClassSettings, layout: &Layout) -> Result<Self, PlanError> {
        let (bits, full_scale) = (layout.depth().bits, layout.depth().full_scale());
        let reachable = |key: &str, level: Level| match level.at(full_scale) {
            sample if sample <= full_scale => Ok(sample),
            _ => Err(PlanError(format!(
                "class.{name}.{key} = {level} is above {full_scale}, the full scale of {bits}-bit frames"
            ))),
        };
        let unset_min = if class.max.is_some() { Level::Sample(0) } else { Level::Percent(50.0) };
        let min = reachable("min", class.min.unwrap_or(unset_min))?;
        let max = class.max.map_or(full_scale, |max| max.at(full_scale).min(full_scale));
        if min > max {
            return Err(PlanError(format!("class.{name}.min ({min}) is above its max ({max}) for {bits}-bit frames")));
        }
        let baseline = match class.weighting {
            Weighting::None => None,
            Weighting::Intensity => Some(reachable("baseline", class.baseline)?),
        };
        Ok(Self {
            name: name.to_owned(),
            values: min..=max,
            baseline,
            split: class.split,
            areas: class.min_area.max(1)..=class.max_area.unwrap_or(u32::MAX),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::{Depth, Format};

    fn plan((width, height, bits): (u32, u32, u8), class: ClassSettings) -> Result<Plan, PlanError> {
        let layout = Layout::packed(width, height, Format::Gray, Depth::bits(bits)).unwrap();
        Plan::new(layout, &DetectSettings::default(), &BTreeMap::from([("a".into(), class)]))
    }

    fn values(bits: u8, min: Option<Level>, max: Option<Level>) -> Result<RangeInclusive<u16>, PlanError> {
        Ok(plan((4, 4, bits), ClassSettings { min, max, ..Default::default() })?.classes[0].values.clone())
    }

    #[test]
    fn an_unset_bound_is_open_and_no_bounds_mean_the_upper_half() {
        assert_eq!(values(8, None, None).unwrap(), 128..=255);
        assert_eq!(values(10, None, Some(Level::Sample(9))).unwrap(), 0..=9);
        assert_eq!(values(12, Some(Level::Sample(9)), None).unwrap(), 9..=4095);
    }

    #[test]
    fn shares_round_up_unless_exact() {
        assert_eq!(values(8, Some(Level::Percent(20.0)), Some(Level::Percent(80.1))).unwrap(), 51..=205);
    }

    #[test]
    fn a_level_that_no_pixel_can_reach_is_named() {
        let message = values(8, Some(Level::Sample(300)), None).unwrap_err().to_string();
        assert!(message.contains("class.a.min = 300"), "{message}");
    }

    #[test]
    fn sums_are_wide_only_past_64_bits() {
        let wide = |size, weighting| {
            let plan = plan(size, ClassSettings { weighting, ..Default::default() }).unwrap();
            plan.needs_wide_sums(&plan.classes[0])
        };
        assert!(!wide((8192, 8192, 16), Weighting::None));
        assert!(!wide((3107, 3107, 8), Weighting::Intensity));
        assert!(wide((3108, 3108, 8), Weighting::Intensity));
    }
}

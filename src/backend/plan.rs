//! The detection settings, resolved against one frame layout.

use super::demand::Demand;
use super::filter::Filter;
use super::fit::{PlanError, reachable, same_size};
use super::images::{Images, Mask};
use super::leveling::{Leveling, SampledRows};
use super::planes::Exports;
use super::segmenter::Segmenter;
use super::settings::{ClassSettings, Connectivity, DetectSettings, Level, MAX_CLASSES, Weighting};
use crate::frame::{Channel, Layout, Rect, YuvToRgb};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The name of the one class that there is when none is configured.
pub const DEFAULT_CLASS: &str = "bright";

/// Everything a back end needs to know about a frame besides its pixels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    pub layout: Layout,
    /// Inside the frame, and not empty.
    pub roi: Rect,
    pub connectivity: Connectivity,
    pub max_objects: u32,
    /// One to [`MAX_CLASSES`], in order of name.
    pub classes: Vec<ClassPlan>,
    /// Of the frame's size. It applies before `open` and again after `close`.
    pub mask: Option<Arc<Mask>>,
    /// What to measure besides moments and boxes.
    pub demand: Demand,
    /// Set if the layout holds Y, U and V.
    pub yuv: Option<YuvToRgb>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassPlan {
    pub name: String,
    pub segmenter: Segmenter,
    pub leveling: Leveling,
    /// Radii. Both work on the ROI alone, and what lies outside it changes nothing.
    pub open: u32,
    pub close: u32,
    /// With a baseline, which is within full scale, a pixel weighs |value − baseline|; else 1.
    /// It is 0 where differences stand in for values.
    pub baseline: Option<u16>,
    pub split: bool,
    pub filter: Filter,
    pub exports: Exports,
    /// Without this, its objects are made from the planes, and the back end reports and counts none.
    pub is_measured: bool,
}

impl Plan {
    /// Without a mask or references.
    pub fn new(
        layout: Layout,
        detect: &DetectSettings,
        classes: &BTreeMap<String, ClassSettings>,
    ) -> Result<Self, PlanError> {
        Self::with_images(layout, detect, classes, &Images::default())
    }

    /// With no classes there is one, named `bright`, with the default settings.
    pub fn with_images(
        layout: Layout,
        detect: &DetectSettings,
        classes: &BTreeMap<String, ClassSettings>,
        images: &Images,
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
        images
            .mask
            .iter()
            .try_for_each(|mask| same_size("detect.mask", detect.mask.as_deref(), mask.size(), &layout))?;
        let plan = |name: &str, class| {
            ClassPlan::new(name, class, &layout, images).map_err(|error| PlanError(format!("class.{name}.{error}")))
        };
        let classes = if classes.is_empty() {
            vec![plan(DEFAULT_CLASS, &ClassSettings::default())?]
        } else {
            classes.iter().map(|(name, class)| plan(name, class)).collect::<Result<_, _>>()?
        };
        Ok(Self {
            layout,
            roi,
            connectivity: detect.connectivity,
            max_objects: detect.max_objects,
            classes,
            mask: images.mask.clone(),
            demand: Demand::default(),
            yuv: YuvToRgb::of(&layout),
        })
    }

    /// The same, for readers who want these measured fields.
    #[must_use]
    pub fn measuring(mut self, demand: Demand) -> Self {
        self.classes.iter_mut().for_each(|class| class.exports.bits |= demand.meets(Demand::OF_PIXELS));
        Self { demand, ..self }
    }

    /// Each channel, with the rectangle of its samples that are summed.
    pub fn summed_samples(&self) -> Vec<(Channel, Rect)> {
        self.layout.channels().into_iter().map(|channel| (channel, channel.samples_in(self.roi))).collect()
    }

    pub(super) fn sampled_rows(&self) -> SampledRows {
        SampledRows::new(self.roi, self.mask.as_deref())
    }

    /// The values of no light, and from which on light is clipped.
    pub(super) fn black_and_white(&self) -> [u16; 2] {
        [self.yuv.map_or(0, |yuv| yuv.y_black as u16), self.layout.white()]
    }

    /// Whether a moment of this class can reach 2⁶⁴ somewhere in the ROI.
    pub fn needs_wide_sums(&self, class: &ClassPlan) -> bool {
        let full_scale = self.layout.depth().full_scale();
        // Closing adds pixels that did not match.
        let [least, most] = if class.close > 0 { [0, full_scale] } else { class.segmenter.matched(full_scale) };
        let heaviest = class.baseline.map_or(1, |baseline| baseline.abs_diff(least).max(baseline.abs_diff(most)));
        // No mixed moment exceeds the larger of m30 and m03, and Σx³ below n is (n(n − 1)/2)².
        let cubes = |end: u32| (u128::from(end) * u128::from(end - 1) / 2).pow(2);
        let m30 = cubes(self.roi.right()) * u128::from(self.roi.height);
        let m03 = cubes(self.roi.bottom()) * u128::from(self.roi.width);
        m30.max(m03) * u128::from(heaviest) > u128::from(u64::MAX)
    }
}

impl ClassPlan {
    /// Whether back ends work out each pixel's level. Where only its exports need that, the same pixels match.
    pub fn has_levels(&self) -> bool {
        let Exports { values, differences, noise, .. } = self.exports;
        self.segmenter != Segmenter::Nothing && (self.leveling != Leveling::default() || values || differences || noise)
    }

    pub(super) fn measures_noise(&self) -> bool {
        self.exports.noise || self.leveling.deviations.is_some()
    }

    /// An error reads on from the class's key.
    fn new(name: &str, class: &ClassSettings, layout: &Layout, images: &Images) -> Result<Self, PlanError> {
        let baseline = || reachable("baseline", class.baseline.unwrap_or(Level::Sample(0)), layout.depth());
        Ok(Self {
            name: name.to_owned(),
            segmenter: Segmenter::new(class, layout, images.references.get(name))?,
            leveling: Leveling::new(class),
            open: class.open,
            close: class.close,
            baseline: (class.weighting == Weighting::Intensity).then(baseline).transpose()?,
            split: class.split,
            filter: Filter::new(class),
            exports: class.exports(),
            is_measured: !class.is_rebuilt(),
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

    fn values(bits: u8, min: Option<Level>, max: Option<Level>) -> Result<Segmenter, PlanError> {
        let class = ClassSettings { min: min.map(Into::into), max, ..Default::default() };
        Ok(plan((4, 4, bits), class)?.classes.remove(0).segmenter)
    }

    #[test]
    fn an_unset_bound_is_open_and_no_bounds_mean_the_upper_half() {
        assert_eq!(values(8, None, None).unwrap(), Segmenter::Brightness(128..=255));
        assert_eq!(values(10, None, Some(Level::Sample(9))).unwrap(), Segmenter::Brightness(0..=9));
        assert_eq!(values(12, Some(Level::Sample(9)), None).unwrap(), Segmenter::Brightness(9..=4095));
    }

    #[test]
    fn shares_round_up_unless_exact() {
        assert_eq!(
            values(8, Some(Level::Percent(20.0)), Some(Level::Percent(80.1))).unwrap(),
            Segmenter::Brightness(51..=205)
        );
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

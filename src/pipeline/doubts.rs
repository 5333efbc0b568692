//! Settings that suit the frames, yet are sure to find nothing in them.

use crate::backend::{ClassPlan, Plan, Segmenter};
use crate::frame::{Rect, YuvToRgb};

pub fn about(plan: &Plan) -> Vec<String> {
    let of_class = |class: &ClassPlan| {
        let cause = levels(class, plan).or_else(|| sizes(class, plan.roi))?;
        Some(format!("class {} will find next to nothing: {cause}", class.name))
    };
    mask(plan).into_iter().chain(plan.classes.iter().filter_map(of_class)).collect()
}

fn mask(Plan { mask, roi, layout, .. }: &Plan) -> Option<String> {
    let mask = mask.as_ref()?;
    let is_open = |y| {
        let (row, mut columns) = (mask.row(y), roi.x as usize..roi.right() as usize);
        row.iter().any(|&word| word != 0) && columns.any(|x| row[x / 64] >> (x % 64) & 1 == 1)
    };
    let hidden = if *roi == layout.bounds() { "the whole frame" } else { "all of detect.roi" };
    let warning =
        || format!("detect.mask hides {hidden}, so nothing will be found; it must be white where objects may be");
    (!(roi.y..roi.bottom()).any(is_open)).then(warning)
}

/// Limited-range video does not use the ends of the scale, of which shares are taken.
fn levels(class: &ClassPlan, Plan { layout, .. }: &Plan) -> Option<String> {
    let (black, white) = (YuvToRgb::of(layout).map_or(0, |yuv| yuv.y_black as u16), layout.white());
    let range = || format!("this video has a limited range, in which black is {black} and white {white}");
    match &class.segmenter {
        Segmenter::Brightness(values) if *values.start() > white => {
            Some(format!("its min is {}, and {}", values.start(), range()))
        }
        Segmenter::Brightness(values) if *values.end() < black => {
            Some(format!("its max is {}, and {}", values.end(), range()))
        }
        Segmenter::Background { difference, .. } | Segmenter::Local { difference, .. }
            if difference.min > white - black =>
        {
            Some(format!("its min is a difference of {}, and {}", difference.min, range()))
        }
        Segmenter::Color(colors) if colors.value.is_empty() => Some("no sample lies within its value".to_owned()),
        _ => None,
    }
}

fn sizes(class: &ClassPlan, Rect { width, height, .. }: Rect) -> Option<String> {
    let least = *class.filter.areas.start();
    if least > width * height {
        return Some(format!("its min_area is {least}, and only {width}x{height} pixels are looked at"));
    }
    (!class.filter.allows_edge && width.min(height) < 3)
        .then(|| format!("allow_edge is false, and all of the {width}x{height} pixels are at the edge"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{DetectSettings, Images, Mask};
    use crate::frame::{Depth, Format, Layout};
    use std::sync::Arc;

    fn doubts(format: Format, class: &str, open_column: Option<u32>) -> String {
        let layout = Layout::packed(100, 4, format, Depth::EIGHT).unwrap();
        let mask = open_column.map(|column| Arc::new(Mask::from_fn([100, 4], |x, y| (x, y) == (column, 3))));
        let (detect, classes) =
            (DetectSettings { roi: Some([0, 0, 70, 4]), ..Default::default() }, toml::from_str(class));
        let images = Images { mask, ..Default::default() };
        about(&Plan::with_images(layout, &detect, &[("a".into(), classes.unwrap())].into(), &images).unwrap()).concat()
    }

    #[test]
    fn levels_beyond_a_limited_range_are_doubted_there_alone() {
        for class in ["min = '95%'", "min = 236", "max = 15", "kind = 'local'\nmin = 220"] {
            assert!(doubts(Format::Yuyv, class, None).contains("black is 16 and white 235"), "{class}");
            assert_eq!(doubts(Format::Gray, class, None), "");
        }
        for class in ["min = 235", "max = 16", "kind = 'local'\nmin = 219", "min_area = 280"] {
            assert_eq!(doubts(Format::Yuyv, class, None), "", "{class}");
        }
        assert!(doubts(Format::Gray, "min_area = 281", None).contains("70x4"));
    }

    #[test]
    fn a_mask_must_leave_a_pixel_of_the_region() {
        assert_eq!(doubts(Format::Gray, "", Some(69)), "");
        assert!(doubts(Format::Gray, "", Some(70)).contains("detect.mask hides all of detect.roi"));
    }
}

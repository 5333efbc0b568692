//! Each step against a plain per-pixel way to the same end, on random pictures.

use super::relief::Relief;
use super::*;
use crate::backend::{Connectivity, DetectSettings, Mask};
use crate::frame::{Depth, Format, Layout};
use fastrand::Rng;
use std::collections::BTreeSet;

type Pixel = (i32, i32);
type Picture = BTreeSet<Pixel>;

const SIZE: [u32; 2] = [70, 24];
const CONNECTIVITIES: [Connectivity; 2] = [Connectivity::Four, Connectivity::Eight];

/// Pixels are (y, x), so that they are in raster order.
fn pictures() -> impl Iterator<Item = Picture> {
    (0..24).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let (grain, share) = (rng.i32(1..5), rng.f64());
        let is_set =
            |&(y, x): &Pixel| Rng::with_seed((seed << 32) + (y / grain * 1000 + x / grain) as u64).f64() < share;
        all().filter(is_set).filter(|_| rng.u8(..) > 3).collect()
    })
}

fn all() -> impl Iterator<Item = Pixel> {
    (0..SIZE[1] as i32).flat_map(|y| (0..SIZE[0] as i32).map(move |x| (y, x)))
}

fn pixels(figure: &[Run]) -> Picture {
    figure.iter().flat_map(|run| run.columns().map(|x| (run.y.into(), x as i32))).collect()
}

fn neighbors((y, x): Pixel, connectivity: Connectivity) -> impl Iterator<Item = Pixel> {
    let steps = [(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)];
    steps.into_iter().take(connectivity as usize).map(move |(dy, dx)| (y + dy, x + dx))
}

fn components(mut rest: Picture, connectivity: Connectivity) -> Vec<Picture> {
    let mut found = Vec::new();
    while let Some(first) = rest.pop_first() {
        let (mut component, mut pending) = (Picture::new(), vec![first]);
        while let Some(pixel) = pending.pop() {
            component.insert(pixel);
            pending.extend(neighbors(pixel, connectivity).filter(|other| rest.remove(other)));
        }
        found.push(component);
    }
    found
}

/// What is not in `picture`, within a margin around it: first the outside, and then the holes.
fn gaps(picture: &Picture, connectivity: Connectivity) -> Vec<Picture> {
    let span = |of: fn(&Pixel) -> i32| {
        picture.iter().map(of).min().unwrap_or(0) - 1..=picture.iter().map(of).max().unwrap_or(0) + 1
    };
    let columns = span(|pixel| pixel.1);
    let around = span(|pixel| pixel.0).flat_map(|y| columns.clone().map(move |x| (y, x)));
    components(
        around.filter(|pixel| !picture.contains(pixel)).collect(),
        CONNECTIVITIES[usize::from(connectivity == Connectivity::Four)],
    )
}

fn plan(class: &str, connectivity: Connectivity) -> (BTreeMap<String, ClassSettings>, Plan) {
    let classes = [("a".to_owned(), toml::from_str(class).unwrap())].into();
    let layout = Layout::packed(SIZE[0], SIZE[1], Format::Gray, Depth::EIGHT).unwrap();
    let plan = Plan::new(layout, &DetectSettings { connectivity, ..Default::default() }, &classes).unwrap();
    (classes, plan)
}

fn value((y, x): Pixel) -> u16 {
    Rng::with_seed((y * 1000 + x) as u64).u16(..256)
}

/// The objects that a class makes of `picture`, in raster order.
fn rebuilt(picture: &Picture, class: &str, connectivity: Connectivity) -> Vec<(Blob, Vec<Run>)> {
    let ((classes, plan), mut refiner) = (plan(class, connectivity), Refiner::default());
    refiner.configure(&classes, &plan);
    refiner.planes[0].bits = Mask::from_fn(SIZE, |x, y| picture.contains(&(y as i32, x as i32))).words().to_vec();
    refiner.planes[0].values = all().map(value).collect();
    let (mut detections, mut details) = Default::default();
    refiner.rebuild(&plan, &all().map(|pixel| value(pixel) as u8).collect::<Vec<_>>(), &mut detections, &mut details);
    let figures = details.each.iter().map(|detail| details.runs[detail.runs.clone()].to_vec());
    let mut found: Vec<_> = detections.blobs.iter().copied().zip(figures).collect();
    found.sort_by_key(|(_, figure)| figure[0]);
    found
}

fn figures(picture: &Picture, class: &str, connectivity: Connectivity) -> Vec<Picture> {
    rebuilt(picture, class, connectivity).iter().map(|(_, figure)| pixels(figure)).collect()
}

fn cases() -> impl Iterator<Item = (Picture, Connectivity)> {
    pictures().zip(CONNECTIVITIES.into_iter().cycle())
}

#[test]
fn filled_objects_hold_what_they_enclose() {
    for (picture, connectivity) in cases() {
        let filled = picture.iter().chain(gaps(&picture, connectivity)[1..].iter().flatten()).copied().collect();
        assert_eq!(figures(&picture, "fill_holes = true", connectivity), components(filled, connectivity));
    }
}

#[test]
fn pieces_are_connected_share_out_every_pixel_and_have_exact_moments() {
    for (picture, connectivity) in cases() {
        for class in ["separate = 'shape'\nprominence = 0.3", "separate = 'peaks'\nprominence = 40"] {
            let pieces = rebuilt(&picture, &format!("{class}\nweighting = 'intensity'\nbaseline = 99"), connectivity);
            let mut dealt: Vec<_> = pieces.iter().flat_map(|(_, figure)| pixels(figure)).collect();
            dealt.sort_unstable();
            assert!(dealt.iter().eq(&picture));
            for (blob, figure) in pieces {
                let own = pixels(&figure);
                let term = |&(y, x): &Pixel, (p, q)| {
                    u128::from(value((y, x)).abs_diff(99)) * (x as u128).pow(p) * (y as u128).pow(q)
                };
                assert_eq!(
                    blob.moments.exact(),
                    crate::moments::ORDERS.map(|order| own.iter().map(|it| term(it, order)).sum())
                );
                assert_eq!(blob.saturated == 1, own.iter().any(|&pixel| value(pixel) == 255));
                assert_eq!(components(own, connectivity).len(), 1);
            }
        }
    }
}

#[test]
fn sums_without_weights_hold_at_the_largest_size() {
    let run = Run { y: 16_383, start: 3, end: 16_384 };
    let sum = |(p, q)| (3..16_384u128).map(|x| x.pow(p) * 16_383u128.pow(q)).sum();
    assert_eq!(measure::moments(&[run], None).exact(), crate::moments::ORDERS.map(sum));
}

#[test]
fn distances_are_exact() {
    let mut relief = Relief::default();
    for picture in pictures() {
        for (blob, figure) in rebuilt(&picture, "min_solidity = 0", Connectivity::Eight) {
            let own = pixels(&figure);
            let border: Picture =
                own.iter().flat_map(|&it| neighbors(it, Connectivity::Four)).filter(|it| !own.contains(it)).collect();
            relief.frame(&blob);
            relief.take_distances(&figure);
            for &(y, x) in &own {
                let nearest = border.iter().map(|other| (other.0 - y).pow(2) + (other.1 - x).pow(2)).min().unwrap();
                assert_eq!(relief.heights[relief.index(x as u16, y as u16)], (nearest as f32).sqrt());
            }
            relief.erase(&figure);
        }
    }
}

#[test]
fn an_outline_is_the_pixels_beside_the_outside_in_order() {
    let mut shaper = Shaper::default();
    for (picture, connectivity) in cases() {
        for (_, figure) in rebuilt(&picture, "min_solidity = 0", connectivity) {
            let (own, shape) = (pixels(&figure), shaper.measure(&figure, connectivity));
            assert_eq!(shape.holes as usize, gaps(&own, connectivity).len() - 1);
            let outside = gaps(&own, Connectivity::Eight).swap_remove(0);
            let is_outer =
                |&&pixel: &&Pixel| neighbors(pixel, Connectivity::Four).any(|other| outside.contains(&other));
            let outline: Vec<Pixel> = shaper.outlines.outline().iter().map(|&[x, y]| (y.into(), x.into())).collect();
            assert!(Picture::from_iter(outline.clone()).iter().eq(own.iter().filter(is_outer)));
            let is_step = |(from, to)| neighbors(from, Connectivity::Eight).any(|other| other == to);
            assert!(own.len() == 1 || outline::steps(&outline).all(is_step));
            let sum = |term: fn(Pixel, Pixel) -> f64| outline::steps(&outline).map(|(a, b)| term(a, b)).sum::<f64>();
            let length = sum(|a, b| f64::from(a.0 - b.0).hypot((a.1 - b.1).into()));
            let area = sum(|a, b| f64::from(a.0 * b.1 - a.1 * b.0)) / 2.0;
            assert!((shape.perimeter - length).abs() < 1e-6);
            assert!(
                shape
                    .circularity
                    .is_none_or(|it| (it * length * length / 4.0 / std::f64::consts::PI - area).abs() < 1e-6)
            );
        }
    }
}

#[test]
fn groups_are_chains_of_near_boxes() {
    for (picture, gap) in pictures().zip([0, 1, 2, 5].into_iter().cycle()) {
        let sparse = picture.into_iter().filter(|&(y, x)| value((y / 2, x / 3)) < 50).collect();
        let mut groups: Vec<_> =
            rebuilt(&sparse, "min_solidity = 0", Connectivity::Eight).into_iter().map(|it| vec![it]).collect();
        let is_near = |a: &Blob, b: &Blob| {
            a.left.max(b.left) <= a.right.min(b.right) + gap + 1 && a.top.max(b.top) <= a.bottom.min(b.bottom) + gap + 1
        };
        let mut expected = Vec::new();
        while !groups.is_empty() {
            let mut group = groups.remove(0);
            while let Some(at) = groups.iter().position(|other| group.iter().any(|own| is_near(&own.0, &other[0].0))) {
                group.extend(groups.remove(at));
            }
            expected.push(group.iter().flat_map(|(_, figure)| pixels(figure)).collect::<Picture>());
        }
        assert_eq!(figures(&sparse, &format!("group = {gap}"), Connectivity::Eight), expected);
    }
}

#[test]
fn shapes_of_simple_figures_have_their_known_values() {
    let rows = |widths: &[(u16, u16)]| {
        widths.iter().zip(0..).map(|(&(start, end), y)| Run { y, start, end }).collect::<Vec<_>>()
    };
    let mut shaper = Shaper::default();
    let square = shaper.measure(&rows(&[(2, 7); 5]), Connectivity::Eight);
    assert_eq!((square.perimeter, square.circularity, square.solidity), (16.0, Some(std::f64::consts::FRAC_PI_4), 1.0));
    assert_eq!(shaper.corners(), [[1.5, -0.5], [6.5, -0.5], [6.5, 4.5], [1.5, 4.5]]);
    let corner = shaper.measure(&rows(&[(0, 1), (0, 2)]), Connectivity::Eight);
    assert_eq!((corner.perimeter, corner.solidity), (2.0 + std::f64::consts::SQRT_2, 3.0 / 3.5));
    let dot = shaper.measure(&rows(&[(0, 1)]), Connectivity::Eight);
    assert_eq!((dot.perimeter, dot.circularity), (0.0, None));
}

#[test]
fn corners_are_found_to_a_fraction_of_a_pixel_though_they_are_rounded() {
    let (mut shaper, mut rng, mut errors) = (Shaper::default(), Rng::with_seed(1), Vec::new());
    for _ in 0..50 {
        let truth = [[20.0, 20.0], [130.0, 20.0], [130.0, 90.0], [20.0, 90.0]]
            .map(|it: [f64; 2]| it.map(|at| at + 16.0 * rng.f64()));
        let is_inside = |x: f64, y: f64| {
            let is_clear = truth.iter().all(|corner| (corner[0] - x).hypot(corner[1] - y) > 3.0);
            is_clear && outline::steps(&truth).all(|(a, b)| (b[0] - a[0]) * (y - a[1]) >= (b[1] - a[1]) * (x - a[0]))
        };
        let row = |y: u16| {
            let mut inside = (0..160).filter(|&x| is_inside(f64::from(x), y.into()));
            inside.next().map(|start| Run { y, start, end: inside.next_back().unwrap_or(start) + 1 })
        };
        shaper.measure(&(0..120).filter_map(row).collect::<Vec<_>>(), Connectivity::Eight);
        errors.extend(shaper.corners().into_iter().zip(truth).map(|(a, b)| (a[0] - b[0]).hypot(a[1] - b[1])));
    }
    errors.sort_by(f64::total_cmp);
    // Whole pixels place a side that is nearly upright or level only to half a pixel.
    assert!(errors[100] < 0.12 && errors[199] < 1.0, "{} and {}", errors[100], errors[199]);
}

#[test]
fn a_window_settles_on_a_light_or_dark_spot_and_not_on_nothing() {
    let (mut spotter, roi) = (Spotter::default(), crate::frame::Rect { x: 0, y: 0, width: 40, height: 40 });
    let mut locate = |height: f64, width: f64| {
        let signal = |x: usize, y: u16| {
            1000.0 + height * (-(x as f64 - 20.3).hypot(f64::from(y) - 18.6).powi(2) / 2.0 / width / width).exp()
        };
        spotter.locate([21.0, 18.0], 1.5, roi, |run, patch| patch.extend(run.columns().map(|x| signal(x, run.y))))
    };
    for (height, width) in [(50.0, 1.5), (-50.0, 1.5), (50.0, 0.9), (50.0, 4.0)] {
        let [x, y] = locate(height, width).unwrap();
        assert!((x - 20.3).hypot(y - 18.6) < 0.005, "{x} {y} for {height} {width}");
    }
    assert_eq!(locate(0.0, 1.5), None);
}

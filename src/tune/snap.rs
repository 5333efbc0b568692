//! Moves a click that just missed a tiny object onto it.

use super::seen::Seen;
use std::array::from_fn;

/// In pixels. It bounds the work.
const MAX_REACH: u32 = 400;
/// A peak stands out by this many times the median contrast around it, and by this share of white besides.
const NOISE_FACTOR: u32 = 4;
const LEAST_CONTRAST: f32 = 0.03;
/// The frame's usual colour is found from about this many rows and columns.
const GROUND_SAMPLES: u32 = 100;

type Point = [u32; 2];

/// The nearest peak within `reach` of a `click` on the ground. One that is much fainter than another must be all but
/// hit. Any other click stays where it is.
pub fn snap(seen: &Seen, click: Point, reach: u32) -> Point {
    let (pixels, size, reach) = (seen.pixels(), seen.layout.size(), reach.min(MAX_REACH));
    let color = |[x, y]: Point| pixels.rgb(x, y);
    // Wider than the reach, so that the object is the lesser part of it.
    let surroundings: Vec<_> = square(click, 2 * reach + 2, size).step_by(reach as usize / 8 + 1).map(color).collect();
    let usual = median_color(&surroundings);
    let contrast = |at| difference(color(at), usual);
    let noise = median(surroundings.iter().map(|&color| difference(color, usual)).collect());
    let least = NOISE_FACTOR * noise + (LEAST_CONTRAST * f32::from(seen.white)) as u32;

    let is_peak = |&at: &Point| contrast(at) > least && square(at, 1, size).all(|next| contrast(next) <= contrast(at));
    let distance = |[x, y]: &Point| x.abs_diff(click[0]).pow(2) + y.abs_diff(click[1]).pow(2);
    let peaks: Vec<_> = square(click, reach, size).filter(is_peak).collect();
    let highest = peaks.iter().copied().map(contrast).max().unwrap_or(0);
    let is_meant = |peak: &Point| 2 * contrast(*peak) >= highest || distance(peak) <= (reach / 4).pow(2);
    let Some(peak) = peaks.into_iter().filter(is_meant).min_by_key(distance) else { return click };

    // A highlight is a peak too, but the ball around it is not the frame's usual colour.
    let spread = |side: u32| (0..side).step_by(side.div_ceil(GROUND_SAMPLES) as usize);
    let samples: Vec<_> = spread(size[1]).flat_map(|y| spread(size[0]).map(move |x| [x, y])).map(color).collect();
    if 2 * difference(color(click), median_color(&samples)) < contrast(peak) { peak } else { click }
}

/// The pixels within `radius` of `centre` that are in a frame of this `size`.
fn square(centre: Point, radius: u32, size: [u32; 2]) -> impl Iterator<Item = Point> {
    let [columns, rows] =
        from_fn(|axis| centre[axis].saturating_sub(radius)..size[axis].min(centre[axis] + radius + 1));
    rows.flat_map(move |y| columns.clone().map(move |x| [x, y]))
}

fn difference(a: [u16; 3], b: [u16; 3]) -> u32 {
    a.into_iter().zip(b).map(|(a, b)| a.abs_diff(b)).fold(0, u16::max).into()
}

fn median_color(colors: &[[u16; 3]]) -> [u16; 3] {
    from_fn(|channel| median(colors.iter().map(|color| color[channel]).collect()))
}

pub fn median<T: Ord + Copy>(mut values: Vec<T>) -> T {
    let middle = values.len() / 2;
    *values.select_nth_unstable(middle).1
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Grey noise from 20 to 26, with these pixels set.
    fn sky(stars: &[(Point, u8)]) -> Seen {
        let noise = |x, y| 20 + fastrand::Rng::with_seed(u64::from(x << 8 | y)).u8(..7);
        Seen::painted([60, 60], |x, y| [stars.iter().find(|it| it.0 == [x, y]).map_or(noise(x, y), |it| it.1); 3])
    }

    #[test]
    fn a_miss_goes_to_the_nearest_peak_within_reach() {
        let seen = sky(&[([30, 30], 250), ([31, 30], 90), ([38, 30], 60), ([0, 59], 200)]);
        assert_eq!(snap(&seen, [26, 33], 6), [30, 30]);
        assert_eq!(snap(&seen, [31, 30], 6), [30, 30], "from its skirt");
        assert_eq!(snap(&seen, [36, 30], 9), [38, 30], "though another is brighter");
        assert_eq!(snap(&seen, [35, 32], 9), [30, 30], "unless the faint one is well missed too");
        assert_eq!(snap(&seen, [38, 30], 9), [38, 30]);
        assert_eq!(snap(&seen, [2, 57], u32::MAX), [0, 59]);
    }

    #[test]
    fn noise_and_what_is_out_of_reach_are_left_alone() {
        let seen = sky(&[([30, 30], 250)]);
        assert_eq!(snap(&seen, [20, 20], 6), [20, 20]);
        assert_eq!(snap(&seen, [29, 30], 0), [29, 30]);
    }

    #[test]
    fn a_dark_speck_is_a_peak_and_a_balls_highlight_is_not() {
        let seen = Seen::painted([90, 90], |x, y| match (x, y) {
            (20, 20) => [255; 3],
            (..40, ..40) => [200, 10, 20],
            (70, 70) => [30; 3],
            _ => [230; 3],
        });
        assert_eq!(snap(&seen, [67, 72], 5), [70, 70]);
        assert_eq!(snap(&seen, [22, 22], 5), [22, 22]);
        assert_eq!(snap(&seen, [38, 38], 5), [38, 38], "nor is the ground beside the ball");
    }
}

//! Otsu's threshold.

use std::ops::RangeInclusive;

/// The values that lie above the threshold and not above `max`. There may be none.
/// `counts` says how many pixels have each value from 0 to full scale.
pub fn otsu_values(counts: &[u32], max: u16) -> RangeInclusive<u16> {
    <&[u32; 256]>::try_from(counts).map_or_else(|_| deep_threshold(counts), opencv_threshold) + 1..=max
}

/// The last value of the darker class, which is below full scale; 0 if no split leaves pixels on both sides.
///
/// Each split is scored from exact sums, so the scores can be worked out in any order and agree to the last bit.
fn deep_threshold(counts: &[u32]) -> u16 {
    let values = || (0..).zip(counts).map(|(value, &count)| (value, u64::from(count)));
    let (pixels, sum) = values().fold((0, 0), |(pixels, sum), (value, count)| (pixels + count, sum + value * count));
    let (mut dark, mut dark_sum, mut best) = (0, 0, (0, 0.0));
    for (value, count) in values().filter(|&(_, count)| count > 0) {
        (dark, dark_sum) = (dark + count, dark_sum + value * count);
        if dark < pixels {
            let gap = (sum - dark_sum) as f64 / (pixels - dark) as f64 - dark_sum as f64 / dark as f64;
            let score = (dark * (pixels - dark)) as f64 * gap * gap;
            if score > best.1 {
                best = (value as u16, score);
            }
        }
    }
    best.0
}

/// The same for 8 bits. The steps follow OpenCV's order, so that near ties fall the same way.
fn opencv_threshold(histogram: &[u32; 256]) -> u16 {
    const NEGLIGIBLE: f64 = f32::EPSILON as f64;
    let bins = || (0..).zip(histogram.map(f64::from));
    let per_pixel = 1.0 / bins().map(|(_, count)| count).sum::<f64>().max(1.0);
    let mean = bins().map(|(bin, count)| f64::from(bin) * count).sum::<f64>() * per_pixel;
    let (mut dark_share, mut dark_mean, mut best) = (0.0, 0.0, (0, 0.0));
    for (bin, count) in bins() {
        let share = count * per_pixel;
        dark_mean *= dark_share;
        dark_share += share;
        let light_share = 1.0 - dark_share;
        if dark_share.min(light_share) < NEGLIGIBLE || dark_share.max(light_share) > 1.0 - NEGLIGIBLE {
            continue;
        }
        dark_mean = (dark_mean + f64::from(bin) * share) / dark_share;
        let gap = dark_mean - (mean - dark_share * dark_mean) / light_share;
        let variance = dark_share * light_share * gap * gap;
        if variance > best.1 {
            best = (bin, variance);
        }
    }
    best.0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(counts: &[(usize, u32)], bits: u8) -> RangeInclusive<u16> {
        let mut histogram = vec![0; 1 << bits];
        counts.iter().for_each(|&(bin, count)| histogram[bin] = count);
        otsu_values(&histogram, 4000)
    }

    #[test]
    fn the_split_comes_right_after_the_darker_cluster() {
        let clusters = [(10, 4), (12, 4), (200, 6), (210, 2)];
        assert_eq!(values(&clusters, 8), 13..=4000);
        assert_eq!(values(&clusters, 12), 13..=4000);
    }

    #[test]
    fn clusters_that_share_their_top_8_bits_are_told_apart() {
        assert_eq!(values(&[(2050, 90), (2053, 80), (2070, 6), (2071, 2)], 16), 2054..=4000);
    }

    #[test]
    fn a_flat_or_empty_histogram_has_threshold_0() {
        for bits in [8, 16] {
            assert_eq!(values(&[((1 << bits) - 1, 9)], bits), 1..=4000);
            assert_eq!(values(&[], bits), 1..=4000);
        }
    }
}

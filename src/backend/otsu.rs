//! Otsu's threshold. The steps follow OpenCV's order, so that near ties fall the same way.

use std::ops::RangeInclusive;

/// How many pixels have each value, judged by its top 8 bits.
pub type Histogram = [u32; 256];

/// The values of `bits` bits that lie above the threshold and not above `max`. There may be none.
pub fn otsu_values(histogram: &Histogram, bits: u8, max: u16) -> RangeInclusive<u16> {
    (threshold(histogram) + 1) << (bits - 8)..=max
}

/// The last bin of the darker class, which is below 255; 0 if no split leaves pixels on both sides.
fn threshold(histogram: &Histogram) -> u16 {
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
        let mut histogram = [0; 256];
        counts.iter().for_each(|&(bin, count)| histogram[bin] = count);
        otsu_values(&histogram, bits, 4000)
    }

    #[test]
    fn the_split_comes_right_after_the_darker_cluster() {
        let clusters = [(10, 4), (12, 4), (200, 6), (210, 2)];
        assert_eq!(values(&clusters, 8), 13..=4000);
        assert_eq!(values(&clusters, 12), 13 * 16..=4000);
    }

    #[test]
    fn a_flat_or_empty_histogram_has_threshold_0() {
        assert_eq!(values(&[(255, 9)], 8), 1..=4000);
        assert_eq!(values(&[], 8), 1..=4000);
    }
}

//! Smoothing, noise and light, from their definitions and with sorting in place of histograms.

/// Of a sample.
pub const ONE: i64 = 128;

/// The level at `at`, from the whole `number` of each pixel between `first` and `last`.
pub fn smoothed(
    number: impl Fn([usize; 2]) -> i64,
    at: [usize; 2],
    [first, last]: [[usize; 2]; 2],
    passes: u32,
) -> i64 {
    let weights: &[i64] =
        [&[1][..], &[1, 2, 1], &[1, 4, 6, 4, 1], &[1, 6, 15, 20, 15, 6, 1], &[1, 8, 28, 56, 70, 56, 28, 8, 1]]
            [passes as usize];
    let mirrored = |axis: usize, tap: usize| {
        let period = (2 * (last[axis] - first[axis])).max(1) as i64;
        let phase = ((at[axis] - first[axis] + tap) as i64 - i64::from(passes)).rem_euclid(period);
        first[axis] + phase.min(period - phase) as usize
    };
    let mut sum = 0;
    for (down, &row_weight) in weights.iter().enumerate() {
        let y = mirrored(1, down);
        for (across, &weight) in weights.iter().enumerate() {
            sum += row_weight * weight * number([mirrored(0, across), y]);
        }
    }
    (sum * ONE).div_euclid(1 << (4 * passes))
}

/// It is even only if it is exact.
pub fn mean(sum: i64, count: i64) -> i64 {
    2 * (sum * ONE / 2 / count) + i64::from(sum * ONE / 2 % count != 0)
}

/// Of numbers that come with their weights.
fn median_and_deviation(samples: &[(i64, i64)]) -> (i64, i64) {
    let median = |mut samples: Vec<(i64, i64)>| {
        samples.sort_unstable();
        let (total, mut through) = (samples.iter().map(|(_, weight)| weight).sum::<i64>(), 0);
        let is_past_half = |(_, weight): &(i64, i64)| {
            through += weight;
            2 * through >= total
        };
        samples.into_iter().find(is_past_half).map_or(0, |(number, _)| number)
    };
    let middle = median(samples.to_vec());
    (middle, median(samples.iter().map(|&(number, weight)| ((number - middle).abs(), weight)).collect()))
}

/// The median and the deviation, of levels that have lost as few of their low bits as lets 2,048 steps span it.
pub fn noise(levels: &[i64], bits: u8, passes: u32) -> (i64, i64) {
    let (mut shift, mut found) = (bits - 4, (0, 0));
    for _ in 0..if bits > 13 { 3 } else { 2 } {
        let (median, deviation) =
            median_and_deviation(&levels.iter().map(|level| (level >> shift, 1)).collect::<Vec<_>>());
        found = (median << shift, deviation << shift);
        shift = (0..shift).find(|finer| (deviation + 3) << shift < 2048 << finer).unwrap_or(shift);
    }
    (found.0, found.1.max([64, 24, 18, 14, 13][passes as usize]))
}

#[derive(Clone, Copy)]
pub struct Light {
    pub black: i64,
    pub white: i64,
    pub bits: u8,
}

impl Light {
    fn of(self, value: i64) -> i64 {
        (value - self.black).max(0)
    }

    /// In 4096ths, for comparing. `samples` are values and their bases.
    pub fn robust_scale(self, samples: &[(i64, i64)]) -> i64 {
        let usable = samples.iter().filter(|&&(value, base)| self.of(base) > 0 && value.max(base) < self.white);
        let ratio = |&(value, base): &(i64, i64)| {
            let (light, base) = (self.of(value), self.of(base));
            (((512 * light + base / 2) / base).min(4095), 1 + (base >> (self.bits - 8)))
        };
        let mut ratios: Vec<_> = usable.map(ratio).collect();
        let (median, deviation) = median_and_deviation(&ratios);
        ratios.retain(|(ratio, _)| (ratio - median).abs() <= 3 * deviation);
        scale(ratios.iter().map(|(ratio, weight)| (ratio * weight, 512 * weight)))
    }

    /// The same for learning.
    pub fn conserving_scale(self, samples: &[(i64, i64)]) -> i64 {
        let usable = samples.iter().filter(|&&(value, _)| value < self.white);
        scale(usable.map(|&(value, base)| (self.of(value), self.of(base))))
    }

    pub fn normalized(self, scale: i64, value: i64, base: i64) -> i64 {
        let scaled = (value.min(self.black) + (self.of(value) * scale + 2048) / 4096).min(self.white.max(base));
        if value >= self.white { scaled.max(base) } else { scaled }
    }
}

fn scale(lights: impl Iterator<Item = (i64, i64)>) -> i64 {
    match lights.fold((0, 0), |sums, more| (sums.0 + more.0, sums.1 + more.1)) {
        (0, 0) => 4096,
        (0, _) => 65_535,
        (light, base_light) => ((4096 * base_light + light / 2) / light).min(65_535),
    }
}

//! Rules out blocks that cannot hold a colour, at a fraction of the cost of the exact tests.
//!
//! Over a narrow range of hues some channel always leads another, as red leads blue in any orange. The lead is at
//! least a share of the chroma, and the chroma at least a share of the value.

use super::lane::Lane;
use super::sample::Sample;
use crate::backend::ColorRange;
use crate::backend::cpu::simd::BLOCK;
use std::ops::Range;

const TURN: u32 = 6 * ColorRange::HUE_SECTOR;
pub const WHOLE_SHARE: u16 = 256;

pub struct Sieve {
    /// The largest two, in order. With a share of 0, a lead rules nothing out.
    pub leads: [Lead; 2],
    pub darkest: u16,
}

/// In every pixel that matches, one channel is above another by at least `share` of the pixel's value.
#[derive(Clone, Copy)]
pub struct Lead {
    pub above: usize,
    pub below: usize,
    pub share: u16,
}

impl Sieve {
    pub fn new(range: &ColorRange) -> Self {
        let pairs = [(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)];
        let mut leads = pairs.map(|(above, below)| Lead::new(above, below, range));
        leads.sort_by_key(|lead| lead.share);
        let [.., second, first] = leads;
        Self { leads: [first, second], darkest: 1.max(*range.value.start()) }
    }

    /// Whether it rules nothing out.
    #[inline(always)]
    pub fn is_open(&self) -> bool {
        self.leads[0].share == 0
    }

    /// Sets the flag of each block of a row that may hold the colour.
    #[inline(always)]
    pub fn flag<L: Lane>(&self, rgb: [&[[L::Sample; BLOCK]]; 3], flags: &mut [bool]) {
        let [one, other] = self.leads;
        if self.is_open() {
            return flags.fill(true);
        }
        let shortfall = |lead: Lead, above: L::Sample, below: L::Sample| {
            let (above, below): (u16, u16) = (above.into(), below.into());
            let needed = L::from(above.max(self.darkest)) * L::from(lead.share);
            needed - needed.min(L::from(above.saturating_sub(below)) * L::from(WHOLE_SHARE))
        };
        // With the shares rounded down to powers of two, the samples need no widening. That rules out most blocks.
        let darkest = L::Sample::narrow(self.darkest.into());
        let halvings = |lead: Lead| lead.share.checked_ilog2().map_or(u16::BITS, |bits| WHOLE_SHARE.ilog2() - bits);
        let rough_shortfall =
            |lead: Lead, above: L::Sample, below| above.max(darkest).halved(halvings(lead)).excess(above.excess(below));
        let blocks = rgb[one.above].iter().zip(rgb[one.below]).zip(rgb[other.above].iter().zip(rgb[other.below]));
        for (flag, ((a, b), (c, d))) in flags.iter_mut().zip(blocks) {
            let mut may_pass = false;
            for x in 0..BLOCK {
                may_pass |=
                    rough_shortfall(one, a[x], b[x]).max(rough_shortfall(other, c[x], d[x])) == L::Sample::default();
            }
            if !may_pass {
                continue;
            }
            let mut least = L::from(1);
            for x in 0..BLOCK {
                least = least.min(shortfall(one, a[x], b[x]).max(shortfall(other, c[x], d[x])));
            }
            *flag |= least == L::from(0);
        }
    }
}

/// The next neighbouring blocks that are flagged, from `end` on. Moves `end` past them.
/// Inlined, it would step all its caller's pointers along with the flags.
#[inline(never)]
pub fn next_stretch(flags: &[bool], end: &mut usize) -> Option<Range<usize>> {
    let start = *end + flags[*end..].iter().position(|&flag| flag)?;
    *end = start + flags[start..].iter().take_while(|&&flag| flag).count();
    Some(start..*end)
}

impl Lead {
    fn new(above: usize, below: usize, range: &ColorRange) -> Self {
        let [first, last] = range.hue;
        let last = if first > last { last + TURN } else { last };
        // Between the corners of the hue hexagon, each height is a straight line.
        let corners = (first.next_multiple_of(ColorRange::HUE_SECTOR)..last).step_by(ColorRange::HUE_SECTOR as usize);
        let leads = corners.chain([first, last]).map(|hue| height(above, hue).saturating_sub(height(below, hue)));
        let of_value = leads.min().unwrap_or(0) * range.saturation[0] / ColorRange::HUE_SECTOR;
        Self { above, below, share: (of_value * u32::from(WHOLE_SHARE) / ColorRange::FULL_SATURATION) as u16 }
    }
}

/// How far a channel is above the lowest at this hue, where the highest is at [`ColorRange::HUE_SECTOR`].
fn height(channel: usize, hue: u32) -> u32 {
    let apart = (hue % TURN).abs_diff(channel as u32 * TURN / 3);
    (TURN / 3).saturating_sub(apart.min(TURN - apart)).min(ColorRange::HUE_SECTOR)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn may_hold(range: &ColorRange, color: [u16; 3]) -> bool {
        let (rgb, mut flags) = (color.map(|sample| [[sample as u8; BLOCK]]), [false]);
        Sieve::new(range).flag::<u16>([&rgb[0], &rgb[1], &rgb[2]], &mut flags);
        flags[0]
    }

    #[test]
    fn a_colour_passes_the_tightest_bounds_around_it() {
        for (max, min) in [(255, 0), (255, 254), (200, 100), (77, 13), (3, 1), (1, 0)] {
            let chroma = u32::from(max - min);
            for (step, sector) in (0..=max - min).flat_map(|step| (0..6).map(move |sector| (step, sector))) {
                let (up, down) = (min + step, max - step);
                let colors = [
                    [max, up, min],
                    [down, max, min],
                    [min, max, up],
                    [min, down, max],
                    [up, min, max],
                    [max, min, down],
                ];
                let hue = (sector * chroma + u32::from(step)) * ColorRange::HUE_SECTOR;
                let (low, high) = (hue / chroma, hue.div_ceil(chroma));
                let saturation = [chroma * ColorRange::FULL_SATURATION / u32::from(max), ColorRange::FULL_SATURATION];
                for hue in [[low, high], [(low + TURN - 7000) % TURN, high], [low, (high + 7000) % TURN]] {
                    let range = ColorRange { hue, saturation, value: max..=max };
                    assert!(may_hold(&range, colors[sector as usize]), "{:?} in {range:?}", colors[sector as usize]);
                }
            }
        }
    }

    #[test]
    fn other_hues_and_dull_or_dark_pixels_are_ruled_out() {
        let red = ColorRange { hue: [34_000, 2000], saturation: [5000, 10_000], value: 51..=255 };
        assert!(may_hold(&red, [200, 30, 30]));
        for color in [[200, 180, 30], [200, 30, 180], [30, 200, 30], [200, 150, 150], [12, 0, 0], [0, 0, 0]] {
            assert!(!may_hold(&red, color), "{color:?}");
        }
    }
}

//! Counts bytes two at a time. Each count is a store, and stores are what limits a histogram.

use crate::backend::cpu::simd::BLOCK;

/// Fewer pixels do not repay adding up the tables.
pub const FEWEST_PIXELS: usize = 1 << 18;

/// Neighbours, which are often equal, go in different tables so that no count waits for the one before.
const TABLES: usize = 2;
/// The padding keeps a pair's two counts out of one set of the cache.
const TABLE: usize = (1 << 16) + 1088;

/// The counts go on from frame to frame, and wrap. That spares clearing them.
pub struct Pairs {
    tables: Vec<u32>,
    /// How many of each byte the tables held when they were last added up.
    totals: [u32; 256],
}

impl Pairs {
    pub fn new() -> Self {
        Self { tables: vec![0; TABLES * TABLE], totals: [0; 256] }
    }

    #[inline(always)]
    pub fn count(&mut self, block: &[u8; BLOCK]) {
        let tables = &mut self.tables[..TABLES * TABLE];
        for neighbours in block.as_chunks().0.as_chunks::<TABLES>().0 {
            for (table, &pair) in neighbours.iter().enumerate() {
                let count = &mut tables[table * TABLE + usize::from(u16::from_le_bytes(pair))];
                *count = count.wrapping_add(1);
            }
        }
    }

    /// Adds what was counted since the last time.
    #[inline(always)]
    pub fn add_to(&mut self, counts: &mut [u32]) {
        let (mut firsts, mut seconds) = ([0_u32; 256], [0_u32; 256]);
        let (one, other) = self.tables.split_at(TABLE);
        for ((second, one), other) in seconds.iter_mut().zip(one.as_chunks::<256>().0).zip(other.as_chunks::<256>().0) {
            for ((first, one), other) in firsts.iter_mut().zip(one).zip(other) {
                let both = one.wrapping_add(*other);
                (*first, *second) = (first.wrapping_add(both), second.wrapping_add(both));
            }
        }
        for (((count, total), first), second) in counts.iter_mut().zip(&mut self.totals).zip(firsts).zip(seconds) {
            let earlier = std::mem::replace(total, first.wrapping_add(second));
            *count += total.wrapping_sub(earlier);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_frame_is_counted_by_itself_even_where_the_counts_wrap() {
        let (mut pairs, mut rng) = (Pairs::new(), fastrand::Rng::with_seed(1));
        pairs.tables.fill(u32::MAX);
        pairs.add_to(&mut [0; 256]);
        for blocks in [300, 0, 7] {
            let (mut counts, mut expected, mut block) = ([0; 256], [0; 256], [0; BLOCK]);
            for _ in 0..blocks {
                rng.fill(&mut block);
                block.iter().for_each(|&value| expected[usize::from(value)] += 1);
                pairs.count(&block);
            }
            pairs.add_to(&mut counts);
            assert_eq!(counts, expected);
        }
    }
}

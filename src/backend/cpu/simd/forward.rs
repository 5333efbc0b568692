//! Lets an instruction set's functions serve as the methods of [`Simd`](super::Simd).

/// Defines each listed method as a call of the function of its name, which needs the set's instructions.
/// Without a list, it defines those that every set has.
macro_rules! forward {
    () => {
        forward! {
            fn bytes_within(blocks: &[[u8; BLOCK]], min: u8, max: u8, mask: &mut [u64]);
            fn words_within(blocks: &[[u16; BLOCK]], min: u16, max: u16, mask: &mut [u64]);
            fn find_edges(words: &[u64; GROUP + 1], edges: &mut [u64; GROUP]) -> u8;
            fn weigh_bytes(block: &[u8; BLOCK], bits: u64, baseline: u8) -> Weighed<Self::Lanes>;
            fn total_lanes(sums: [Self::Lanes; 4]) -> [i32; 4];
            fn prefetch_after(data: &[u8]);
            fn weigh_words(block: &[u16; BLOCK], bits: u64, baseline: u16, full_scale: u16) -> Weighed<i64>;
            fn accumulate_bytes(new: &[u8], old: &[u8], totals: &mut [Wrapping<i32>]);
            fn accumulate_words(new: &[u16], old: &[u16], totals: &mut [Wrapping<i32>]);
            fn smooth_across(bytes: &[u8; STRIPE + 2 * REACH], weights: [u8; 3]) -> [u16; STRIPE];
            fn judge_sums(sums: [u16; STRIPE], bounds: [u16; 2]) -> (u32, [u8; STRIPE]);
            fn luma<N, RED>(row: &[u8], out: &mut [[u8; BLOCK]]);
        }
    };
    ($(fn $name:ident $(<$($constant:ident),+>)? ($($argument:ident: $type:ty),*) $(-> $output:ty)?;)+) => {$(
        #[inline(always)]
        fn $name $(<$(const $constant: usize),+>)? (self, $($argument: $type),*) $(-> $output)? {
            // SAFETY: `self` proves that the processor has the instructions.
            unsafe { $name $(::<$($constant),+>)? ($($argument),*) }
        }
    )+};
}

pub(super) use forward;

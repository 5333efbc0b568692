//! A small object in a quarter of a [`Blob`]'s bytes. Crowds consist of these, and their time goes in moving them.

use super::blob::Blob;

/// Its fields follow each other from the lowest bit up, as `kernels/records.cuh` writes them.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub struct SmallBlob([u64; 4]);

/// The bits of the area, `left`, `top`, and then `right`, `bottom` and `first_x` from that corner; of the class and
/// `saturated`; and of the ten moments about that corner.
const WIDTHS: [usize; 18] = [11, 14, 14, 6, 6, 6, 3, 1, 14, 16, 16, 19, 19, 19, 23, 23, 23, 23];

const STARTS: [usize; WIDTHS.len()] = {
    let (mut starts, mut field) = ([0; WIDTHS.len()], 1);
    while field < WIDTHS.len() {
        starts[field] = starts[field - 1] + WIDTHS[field - 1];
        field += 1;
    }
    starts
};

impl SmallBlob {
    #[inline(always)]
    fn field<const INDEX: usize>(&self) -> u64 {
        let (word, shift) = const { (STARTS[INDEX] / 64, STARTS[INDEX] % 64) };
        let spilled = if shift + WIDTHS[INDEX] > 64 { self.0[word + 1] << (64 - shift) } else { 0 };
        (self.0[word] >> shift | spilled) & ((1 << WIDTHS[INDEX]) - 1)
    }

    /// Inlined, so that a caller pays only for the fields that it reads.
    #[inline(always)]
    pub fn expand(&self) -> Blob {
        let (left, top) = (self.field::<1>(), self.field::<2>());
        // The binomial theorem moves the sums of the powers 0 to 3 of one coordinate.
        let moved = |[s0, s1, s2, s3]: [u64; 4], by: u64| {
            [s0, s1 + by * s0, s2 + by * (2 * s1 + by * s0), s3 + by * (3 * s2 + by * (3 * s1 + by * s0))]
        };
        let y0 = moved([self.field::<8>(), self.field::<9>(), self.field::<11>(), self.field::<14>()], left);
        let y1 = moved([self.field::<10>(), self.field::<12>(), self.field::<15>(), 0], left);
        let y2 = moved([self.field::<13>(), self.field::<16>(), 0, 0], left);
        let [m00, m01, m02, m03] = moved([y0[0], y1[0], y2[0], self.field::<17>()], top);
        let [m10, m11, m12, _] = moved([y0[1], y1[1], y2[1], 0], top);
        let [m20, m21, ..] = moved([y0[2], y1[2], 0, 0], top);
        Blob {
            moments: [m00, m10, m01, m20, m11, m02, y0[3], m21, m12, m03].into(),
            area: self.field::<0>() as u32,
            left: left as u16,
            top: top as u16,
            right: (left + self.field::<3>()) as u16,
            bottom: (top + self.field::<4>()) as u16,
            first_x: (left + self.field::<5>()) as u16,
            class: self.field::<6>() as u16,
            saturated: self.field::<7>() as u32,
        }
    }
}

// Moves pieces into the frame's coordinates, adds them up, and decides which objects are kept.
#pragma once

#include "job.cuh"
#include "warp.cuh"

// Open pieces form a forest in which the smaller node is the parent. A node is a piece's index,
// scrambled: neighbours in the frame then have unrelated nodes, which keeps the trees shallow.
DEVICE u32 node_of(u32 piece) { return piece * 0x9e3779b1u; }
DEVICE u32 piece_of(u32 node) { return node * 0x0e8b2f51u; }

const u32 SATURATED = 0x80000000u;

DEVICE Wide operator+(Wide a, Wide b) {
  const u64 low = a.low + b.low;
  return Wide{low, a.high + b.high + (low < a.low)};
}

DEVICE Wide operator*(Wide a, u32 b) {
  const u64 bottom = (a.low & 0xffffffffu) * b, middle = (a.low >> 32) * b + (bottom >> 32);
  return Wide{middle << 32 | static_cast<u32>(bottom), a.high * b + static_cast<u32>(middle >> 32)};
}

// Some or all of an object, in the frame's coordinates.
struct Sums {
  Wide moments[MOMENTS];
  Extent extent;
};

DEVICE Extent extent_of(const Piece& piece) {
  const u32 first = ~piece.first;
  return Extent{(piece.counts & 0xffff) | (piece.counts >> 16 ? SATURATED : 0),
                ~(piece.tile_x + lowest_bit(piece.columns)), piece.tile_x + highest_bit(piece.columns),
                piece.tile_y + highest_bit(piece.rows),
                ~((piece.tile_y + first / TILE) << 16 | (piece.tile_x + first % TILE))};
}

DEVICE Extent operator+(const Extent& a, const Extent& b) {
  return Extent{((a.area & ~SATURATED) + b.area) | (a.area & SATURATED), larger(a.not_left, b.not_left),
                larger(a.right, b.right), larger(a.bottom, b.bottom), larger(a.not_first, b.not_first)};
}

// Adds `by` to one coordinate in the sums of its powers 0, 1, 2 and 3. The steps build the
// binomial coefficients as Pascal's triangle does.
DEVICE void shift_line(u32 by, Wide& s0, Wide& s1) { s1 = s1 + s0 * by; }

DEVICE void shift_line(u32 by, Wide& s0, Wide& s1, Wide& s2) {
  shift_line(by, s1, s2);
  shift_line(by, s0, s1);
  shift_line(by, s1, s2);
}

DEVICE void shift_line(u32 by, Wide& s0, Wide& s1, Wide& s2, Wide& s3) {
  shift_line(by, s2, s3);
  shift_line(by, s1, s2);
  shift_line(by, s0, s1);
  shift_line(by, s2, s3);
  shift_line(by, s1, s2);
  shift_line(by, s2, s3);
}

DEVICE Sums sums_of_piece(const Class& of, u32 index) {
  const Piece piece = of.pieces[index];
  Sums sums;
  Wide(&m)[MOMENTS] = sums.moments;
#pragma unroll
  for (u32 i = 0; i < MOMENTS; ++i) m[i] = Wide{piece.moments[i], 0};
  if (of.weight_bytes == 2) {
    const HighMoments high = of.high_moments[index];
#pragma unroll
    for (u32 i = 0; i < MOMENTS; ++i) m[i].low += static_cast<u64>(high.moments[i]) << 8;
  }
  shift_line(piece.tile_x, m[M00], m[M10], m[M20], m[M30]);
  shift_line(piece.tile_x, m[M01], m[M11], m[M21]);
  shift_line(piece.tile_x, m[M02], m[M12]);
  m[M10].high = 0;
  shift_line(piece.tile_y, m[M00], m[M01], m[M02], m[M03]);
  shift_line(piece.tile_y, m[M10], m[M11], m[M12]);
  shift_line(piece.tile_y, m[M20], m[M21]);
  m[M01].high = 0;
  sums.extent = extent_of(piece);
  return sums;
}

// Smaller keys come first: largest area, then first pixel. Keys have KEY_BITS bits.
const u32 KEY_BITS = 56;

DEVICE u64 order_key(const Extent& extent) {
  const u32 first = ~extent.not_first;
  return static_cast<u64>(~extent.area & bits_below(28)) << 28 | (first >> 16 << 14 | (first & 0xffff));
}

DEVICE bool is_ratio_within(u32 above, u32 below, u32 min_thousandths, u32 max_thousandths) {
  const u64 scaled = u64{above} * 1000;
  return u64{min_thousandths} * below <= scaled && scaled <= u64{max_thousandths} * below;
}

DEVICE bool has_wanted_shape(const Region& roi, const Class& of, const Extent& extent) {
  const u32 left = ~extent.not_left, top = ~extent.not_first >> 16, right = extent.right + 1,
            bottom = extent.bottom + 1;
  const bool is_on_edge = left == roi.left || top == roi.top || right == roi.right || bottom == roi.bottom;
  return (of.allows_edge || !is_on_edge) && is_ratio_within(right - left, bottom - top, of.min_aspect, of.max_aspect) &&
         is_ratio_within(extent.area & ~SATURATED, (right - left) * (bottom - top), of.min_fill, of.max_fill);
}

DEVICE bool is_kept(const Job& job, const Class& of, const Extent& extent) {
  const u32 area = extent.area & ~SATURATED;
  return area >= of.min_area && area <= of.max_area &&
         (!of.filters_shape || has_wanted_shape(job.region, of, extent)) &&
         (!job.applies_cutoff || order_key(extent) <= of.counters->cutoff);
}

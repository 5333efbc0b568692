// Moves pieces into the frame's coordinates, adds them up, and decides which objects are kept.
#pragma once

#include "tallies.cuh"

// Open pieces form a forest in which the smaller node is the parent. A node is a piece's index,
// scrambled: neighbours in the frame then have unrelated nodes, which keeps the trees shallow.
DEVICE u32 node_of(u32 piece) { return piece * 0x9e3779b1u; }
DEVICE u32 piece_of(u32 node) { return node * 0x0e8b2f51u; }

// Neighbours along a side are in one piece, so two pixels share an entry.
DEVICE u32 border_index(u32 tile, u32 side, u32 pixel) { return (tile * 4 + side) * (TILE / 2) + pixel / 2; }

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

DEVICE u32 ends_of(u32 first, u32 bottom) { return bottom << 16 | first; }

DEVICE bool touches_border(const Outline& outline) {
  return ((outline.columns & 0x80000001u) != 0) | ((outline.ends & 0xffff) < TILE) |
         (outline.ends >= ends_of(0, TILE - 1));
}

DEVICE Extent extent_of(const Outline& outline, u32 area) {
  const u32 x = outline.origin & 0xffff, first = outline.ends & 0xffff;
  return Extent{area, ~(x + lowest_bit(outline.columns)), x + highest_bit(outline.columns),
                (outline.origin + outline.ends) >> 16, ~(outline.origin + (first / TILE << 16 | first % TILE))};
}

DEVICE Extent operator+(const Extent& a, const Extent& b) {
  return Extent{((a.area & ~SATURATED) + b.area) | (a.area & SATURATED), larger(a.not_left, b.not_left),
                larger(a.right, b.right), larger(a.bottom, b.bottom), larger(a.not_first, b.not_first)};
}

// Adds `by` to one coordinate in the sums of its powers 0, 1, 2 and 3. The steps build the
// binomial coefficients as Pascal's triangle does.
template <typename Sum>
DEVICE void shift_line(u32 by, Sum& s0, Sum& s1) {
  s1 = s1 + s0 * by;
}

template <typename Sum>
DEVICE void shift_line(u32 by, Sum& s0, Sum& s1, Sum& s2) {
  shift_line(by, s1, s2);
  shift_line(by, s0, s1);
  shift_line(by, s1, s2);
}

template <typename Sum>
DEVICE void shift_line(u32 by, Sum& s0, Sum& s1, Sum& s2, Sum& s3) {
  shift_line(by, s2, s3);
  shift_line(by, s1, s2);
  shift_line(by, s0, s1);
  shift_line(by, s2, s3);
  shift_line(by, s1, s2);
  shift_line(by, s2, s3);
}

template <typename Sum>
DEVICE void shift_moments(Sum (&m)[MOMENTS], u32 x, u32 y) {
  shift_line(x, m[M00], m[M10], m[M20], m[M30]);
  shift_line(x, m[M01], m[M11], m[M21]);
  shift_line(x, m[M02], m[M12]);
  shift_line(y, m[M00], m[M01], m[M02], m[M03]);
  shift_line(y, m[M10], m[M11], m[M12]);
  shift_line(y, m[M20], m[M21]);
}

// Copies whole Quads, which an assignment does not.
template <typename Record>
DEVICE Record read_record(const Record* from) {
  union {
    Record record;
    u32 words[sizeof(Record) / sizeof(u32)];
  } copy;
  read_quads(reinterpret_cast<const Quad*>(from), copy.words);
  return copy.record;
}

// `piece` is a copy of the one at `index`, so that the caller can ask for it early.
DEVICE Sums sums_of_piece(const Class& of, u32 index, const Piece& piece) {
  WeightedTally tally;
#pragma unroll
  for (u32 i = 0; i < WeightedTally::WORDS; ++i) tally.sums[i] = piece.sums[i];
  u32 local[MOMENTS];
  unpack_plain(piece.sums, local);
  Sums sums;
  sums.extent = extent_of(piece.outline, of.weight_bytes ? area_of(tally) : local[M00]);
  u64 narrow[MOMENTS];
#pragma unroll
  for (u32 i = 0; i < MOMENTS; ++i) narrow[i] = of.weight_bytes ? piece.sums[i] : local[i];
  if (of.weight_bytes == 2) {
    const HighMoments high = read_record(of.high_moments + index);
#pragma unroll
    for (u32 i = 0; i < MOMENTS; ++i) narrow[i] += static_cast<u64>(high.moments[i]) << 8;
  }
  const u32 x = piece.outline.origin & 0xffff, y = piece.outline.origin >> 16;
  if (!of.needs_wide_sums) shift_moments(narrow, x, y);
#pragma unroll
  for (u32 i = 0; i < MOMENTS; ++i) sums.moments[i] = Wide{narrow[i], 0};
  if (of.needs_wide_sums) shift_moments(sums.moments, x, y);
  return sums;
}

// Smaller keys come first: largest area, then first pixel. Keys have KEY_BITS bits.
const u32 KEY_BITS = 56;
// Keys are selected and sorted a digit at a time.
const u32 DIGIT_BITS = 8;
const u32 DIGITS = 1 << DIGIT_BITS;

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

DEVICE bool has_wanted_area(const Class& of, u32 area) {
  return ((area & ~SATURATED) >= of.min_area) & ((area & ~SATURATED) <= of.max_area);
}

DEVICE bool has_wanted_place(const Job& job, const Class& of, const Extent& extent) {
  return has_wanted_shape(job.region, of, extent) && (!job.applies_cutoff || order_key(extent) <= of.counters->cutoff);
}

DEVICE bool is_kept(const Job& job, const Class& of, const Extent& extent) {
  return has_wanted_area(of, extent.area) && (!of.judges_place || has_wanted_place(job, of, extent));
}

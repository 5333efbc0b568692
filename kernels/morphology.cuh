// Erodes, dilates and erodes a plane of bits with squares, all in registers. What lies outside the ROI changes nothing.
#pragma once

#include "region.cuh"

const u32 MORPH_THREADS = 64;
// A lane holds this many rows of a column of tiles, with half of the column on either side.
const u32 MORPH_ROWS = 4;

struct MorphJob {
  // Its mask, if any, applies to `from`.
  Region region;
  const u32* from;
  u32* to;
  // Together at most half a tile.
  u32 radii[3];
  // At least their sum, in whole lanes. A warp gets that many rows wrong at each end, and leaves them to others.
  u32 margin;
};
static_assert(sizeof(MorphJob) == 80, "the host fills it");

DEVICE Quad read_bits(const MorphJob& job, u32 column, u32 row) {
  const Region& region = job.region;
  if (column >= region.tiles_across || row >= region.bottom - region.top) return Quad();
  Quad bits = *reinterpret_cast<const Quad*>(job.from + bits_index(region, column, row));
  if (region.mask) {
    const Quad mask = *reinterpret_cast<const Quad*>(region.mask + bits_index(region, column, row));
#pragma unroll
    for (u32 i = 0; i < MORPH_ROWS; ++i) bits.word[i] &= mask.word[i];
  }
  return bits;
}

DEVICE u64 with_sides(u32 left, u32 own, u32 right) {
  return u64{__byte_perm(own, right, 0x5432)} << 32 | __byte_perm(left, own, 0x5432);
}

DEVICE void dilate_by_one(u64 (&rows)[MORPH_ROWS]) {
  u64 wider[MORPH_ROWS + 2];
#pragma unroll
  for (u32 i = 0; i < MORPH_ROWS; ++i) wider[i + 1] = rows[i] | rows[i] << 1 | rows[i] >> 1;
  wider[0] = shuffle(wider[MORPH_ROWS], this_lane() - 1);
  wider[MORPH_ROWS + 1] = shuffle(wider[1], this_lane() + 1);
#pragma unroll
  for (u32 i = 0; i < MORPH_ROWS; ++i) rows[i] = wider[i] | wider[i + 1] | wider[i + 2];
}

// blockIdx.y counts down the ROI.
KERNEL(MORPH_THREADS) reshape_bits(const MorphJob job) {
  const Region& region = job.region;
  const u32 column = (blockIdx.x * MORPH_THREADS + threadIdx.x) / WARP, height = region.bottom - region.top;
  // Above the ROI these wrap, and so count as below it.
  const u32 own_rows = WARP * MORPH_ROWS - 2 * job.margin, offset = this_lane() * MORPH_ROWS - job.margin;
  const u32 row = blockIdx.y * own_rows + offset;
  const Quad left = read_bits(job, column - 1, row), own = read_bits(job, column, row),
             right = read_bits(job, column + 1, row);
  u64 rows[MORPH_ROWS], any = 0;
#pragma unroll
  for (u32 i = 0; i < MORPH_ROWS; ++i) any |= rows[i] = with_sides(left.word[i], own.word[i], right.word[i]);

  Quad result = Quad();
  if (any_lane(any != 0)) {
    const u64 columns = with_sides(column ? roi_columns(region, column - 1) : 0, roi_columns(region, column),
                                   roi_columns(region, column + 1));
    u64 inside[MORPH_ROWS];
#pragma unroll
    for (u32 i = 0; i < MORPH_ROWS; ++i) inside[i] = row + i < height ? columns : 0;
      // To erode is to dilate the complement.
#pragma unroll
    for (u32 pass = 0; pass < 3; ++pass) {
#pragma unroll
      for (u32 i = 0; i < MORPH_ROWS; ++i) rows[i] = ~rows[i] & inside[i];
#pragma unroll 1
      for (u32 step = 0; step < job.radii[pass]; ++step) dilate_by_one(rows);
    }
#pragma unroll
    for (u32 i = 0; i < MORPH_ROWS; ++i) result.word[i] = (~rows[i] & inside[i]) >> TILE / 2;
  }
  if (offset < own_rows && row < height) *reinterpret_cast<Quad*>(job.to + bits_index(region, column, row)) = result;
}

// Dilates or erodes a plane of bits with a square. What lies outside the ROI changes nothing.
#pragma once

#include "region.cuh"

const u32 MORPH_THREADS = 128;

struct MorphJob {
  // Its mask, if any, applies to `from`.
  Region region;
  const u32* from;
  u32* to;
  // Under TILE, so that only the neighbouring words matter.
  u32 radius;
  // All ones to erode, which is to dilate the complement; else 0.
  u32 inversion;
};
static_assert(sizeof(MorphJob) == 64, "the host fills it");

// The union of one column's words within the radius of `row`.
DEVICE u32 spread_vertically(const MorphJob& job, u32 column, u32 row) {
  const Region& region = job.region;
  if (column >= region.tiles_across) return 0;
  const u32 end = bits_index(region, column, smaller(row + job.radius + 1, region.bottom - region.top));
  u32 bits = 0;
  for (u32 at = bits_index(region, column, larger(row, job.radius) - job.radius); at < end; ++at) {
    bits |= (job.from[at] & (region.mask ? region.mask[at] : ~0u)) ^ job.inversion;
  }
  return bits & roi_columns(region, column);
}

// A thread takes a word. blockIdx.y is its column of tiles.
KERNEL(MORPH_THREADS) dilate_bits(const MorphJob job) {
  const u32 column = blockIdx.y, row = blockIdx.x * MORPH_THREADS + threadIdx.x;
  if (row >= job.region.bottom - job.region.top) return;
  const u64 own = spread_vertically(job, column, row);
  u64 from_left = own << 32 | spread_vertically(job, column - 1, row);
  u64 from_right = u64{spread_vertically(job, column + 1, row)} << 32 | own;
  // Each step may go one further than all the steps before it.
  for (u32 reached = 0; reached < job.radius;) {
    const u32 step = smaller(reached + 1, job.radius - reached);
    from_left |= from_left << step;
    from_right |= from_right >> step;
    reached += step;
  }
  job.to[bits_index(job.region, column, row)] = static_cast<u32>(from_left >> 32 | from_right) ^ job.inversion;
}

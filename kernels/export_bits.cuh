// Lays a plane of bits out for the host: in rows of the whole frame, and 0 outside the ROI and the mask.
#pragma once

#include "region.cuh"

const u32 EXPORT_THREADS = 256;

struct ExportJob {
  Region region;
  const u32* from;
  u32* to;
  u32 words_across;
  u32 rows;
};
static_assert(sizeof(ExportJob) == 72, "the host fills it");

// A thread takes a word.
KERNEL(EXPORT_THREADS) export_bits(const ExportJob job) {
  const Region& region = job.region;
  const u32 index = blockIdx.x * EXPORT_THREADS + threadIdx.x, x = index % job.words_across * TILE,
            y = index / job.words_across;
  if (y >= job.rows) return;
  const bool is_inside = x >= region.tiles_x && x < region.right && y >= region.top && y < region.bottom;
  const u32 column = (x - region.tiles_x) / TILE, row = y - region.top;
  job.to[index] = is_inside ? job.from[bits_index(region, column, row)] & watched_pixels(region, column, row) : 0;
}

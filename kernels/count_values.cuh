// Counts the pixels at each value, from which the host finds Otsu's threshold.
#pragma once

#include "region.cuh"

const u32 LEVELS = 256;

struct CountJob {
  Pixels pixels;
  Region region;
  u32* histogram;
};
static_assert(sizeof(CountJob) == 112, "the host fills it");

__shared__ u32 block_histogram[LEVELS];

template <bool Deep>
DEVICE void count_chunks(const CountJob& job) {
  const ChunkPair at(job.region);
  Values<Deep> values[2];
  read_values(job.pixels, at.x, at.y, values);
#pragma unroll
  for (u32 i = 0; i < 2; ++i) {
    const u32 watched = watched_pixels(job.region, at.column(), at.region_row(i)) >> at.chunk % 2 * CHUNK;
#pragma unroll
    for (u32 pixel = 0; pixel < CHUNK; ++pixel) {
      atomicAdd((Deep ? job.histogram : block_histogram) + value_at(values[i], pixel), watched >> pixel & 1);
    }
  }
}

KERNEL(TILE_THREADS) count_values(const CountJob job) {
  for (u32 level = threadIdx.x; level < LEVELS; level += TILE_THREADS) block_histogram[level] = 0;
  __syncthreads();
  if (job.pixels.is_deep) {
    count_chunks<true>(job);
  } else {
    count_chunks<false>(job);
  }
  __syncthreads();
  for (u32 level = threadIdx.x; level < LEVELS; level += TILE_THREADS) {
    if (block_histogram[level]) atomicAdd(&job.histogram[level], block_histogram[level]);
  }
}

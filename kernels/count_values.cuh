// Counts the pixels that have each value.
#pragma once

#include "region.cuh"

// A block counts this many values in shared memory: all of a byte's, or a span of deeper ones.
const u32 BYTE_LEVELS = 256;
const u32 SPAN_LEVELS = 1024;

// A block takes two rows of tiles.
const u32 COUNT_THREADS = 2 * TILE_THREADS;

struct Picked {
  // The first value above the threshold.
  Bound bound;
  // Zero between frames.
  u32 finished_blocks;
};

struct CountJob {
  Pixels pixels;
  Region region;
  // An entry for each value up to full scale. All zero between frames.
  u32* histogram;
  Picked* picked;
};
static_assert(sizeof(CountJob) == 128 && sizeof(Picked) == 12, "the host fills it");

__shared__ u32 block_counts[SPAN_LEVELS];
__shared__ u32 span_start;

template <bool Deep>
DEVICE void count_block(const CountJob& job) {
  const u32 levels = Deep ? SPAN_LEVELS : BYTE_LEVELS;
  const ChunkPair at(job.region,
                     blockIdx.y * TILE + threadIdx.x / CHUNKS_ACROSS + threadIdx.x / TILE_THREADS * (TILE / 2));
  Values<Deep> values[2];
  read_values(job.pixels, at.x, at.y, values);
#pragma unroll
  for (u32 i = 0; i < levels / COUNT_THREADS; ++i) block_counts[i * COUNT_THREADS + threadIdx.x] = 0;
  // Values that lie close together would queue on their atomics in global memory. The span goes around them.
  if (Deep && threadIdx.x == 0) {
    const u32 top = smaller(value_at(values[0], 0) + levels / 2, job.pixels.full_scale + 1);
    span_start = larger(top, levels) - levels;
  }
  __syncthreads();
  const bool is_clear = !job.region.mask && at.x >= job.region.left && at.x + CHUNK <= job.region.right;
  const u32 start = Deep ? span_start : 0;
#pragma unroll
  for (u32 i = 0; i < 2; ++i) {
    if (!Deep && at.is_inside[i] && is_clear) {
#pragma unroll
      for (u32 pixel = 0; pixel < CHUNK; ++pixel) atomicAdd(&block_counts[value_at(values[i], pixel)], 1);
    } else if (at.is_inside[i]) {
      const u32 watched = watched_pixels(job.region, at.column(), at.region_row(i)) >> at.chunk % 2 * CHUNK;
#pragma unroll
      for (u32 pixel = 0; pixel < CHUNK; ++pixel) {
        const u32 value = value_at(values[i], pixel);
        if (!(watched >> pixel & 1)) continue;
        if (value - start < levels) {
          atomicAdd(&block_counts[value - start], 1);
        } else {
          atomicAdd(&job.histogram[value], 1);
        }
      }
    }
  }
  __syncthreads();
#pragma unroll
  for (u32 i = 0; i < levels / COUNT_THREADS; ++i) {
    const u32 level = i * COUNT_THREADS + threadIdx.x;
    if (block_counts[level]) atomicAdd(&job.histogram[start + level], block_counts[level]);
  }
}

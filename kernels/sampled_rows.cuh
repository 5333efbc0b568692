// Counts something of the sampled rows in a histogram, whose median the last block to finish then finds.
#pragma once

#include "levels.cuh"

const u32 SAMPLE_THREADS = 256;
const u32 BINS = 4096;
const u32 OWN_BINS = BINS / SAMPLE_THREADS;

// An entry of padding after each thread's own bins gives it a bank of its own.
__shared__ u32 bin_counts[BINS + SAMPLE_THREADS];
__shared__ u32 samples_of_warps[SAMPLE_THREADS / WARP];

DEVICE u32& bin_count(u32 bin) { return bin_counts[bin + bin / OWN_BINS]; }

// The chunk that a thread takes. Threads past the last row repeat it, and watch nothing.
struct SampledChunk {
  u32 x;
  u32 y;
  // In its low half, a bit for each pixel in the ROI and the mask.
  u32 watched;

  METHOD explicit SampledChunk(const LevelJob& job) {
    const Region& region = job.region;
    const u32 index = blockIdx.x * SAMPLE_THREADS + threadIdx.x,
              across = (region.last_chunk - region.tiles_x) / CHUNK + 1;
    x = region.tiles_x + index % across * CHUNK;
    y = job.first_row + smaller(index / across, job.row_count - 1) * job.row_step;
    watched = index / across < job.row_count ? watched_pixels(region, column(region), y - region.top) >> x % TILE : 0;
  }

  METHOD u32 column(const Region& region) const { return (x - region.tiles_x) / TILE; }

  template <bool Deep>
  METHOD Values<Deep> values(const Pixels& pixels) const {
    const u32 rows[2] = {y, y};
    Values<Deep> both[2];
    read_values(pixels, x, rows, both);
    return both[0];
  }
};

DEVICE void start_counting() {
#pragma unroll
  for (u32 i = 0; i < OWN_BINS; ++i) bin_count(i * SAMPLE_THREADS + threadIdx.x) = 0;
  __syncthreads();
}

// Adds the block's counts to the histogram, and says whether it is the last block to do so. That one takes the whole
// histogram, and its bins then hold running totals.
DEVICE bool finish_counting(const LevelJob& job) {
  __syncthreads();
#pragma unroll
  for (u32 i = 0; i < OWN_BINS; ++i) {
    const u32 bin = i * SAMPLE_THREADS + threadIdx.x;
    if (bin_count(bin)) atomicAdd(&job.histogram[bin], bin_count(bin));
  }
  if (!finishes_last(job.findings->finished_blocks, gridDim.x)) return false;

  // The other blocks' counts are not in this multiprocessor's cache, so the loads must pass it by.
  const volatile u32* histogram = job.histogram;
  u32 counts[OWN_BINS], own = 0;
#pragma unroll
  for (u32 i = 0; i < OWN_BINS; ++i) counts[i] = histogram[i * SAMPLE_THREADS + threadIdx.x];
#pragma unroll
  for (u32 i = 0; i < OWN_BINS; ++i) {
    bin_count(i * SAMPLE_THREADS + threadIdx.x) = counts[i];
    job.histogram[i * SAMPLE_THREADS + threadIdx.x] = 0;
  }
  __syncthreads();
#pragma unroll
  for (u32 i = 0; i < OWN_BINS; ++i) own += counts[i] = bin_count(threadIdx.x * OWN_BINS + i);
  u32 total = total_before(own, samples_of_warps);
#pragma unroll
  for (u32 i = 0; i < OWN_BINS; ++i) bin_count(threadIdx.x * OWN_BINS + i) = total += counts[i];
  __syncthreads();
  return true;
}

// From the running totals. `first` is a bin or before them, and `last` a bin or after them.
DEVICE u32 counted_within(int first, u32 last) {
  return bin_count(smaller(last, BINS - 1)) - (first > 0 ? bin_count(first - 1) : 0);
}

// In bins. Of two middle values, each takes the lower.
struct Spread {
  u32 median;
  u32 deviation;

  METHOD Spread() : median(0), deviation(0) {
    const u32 half = (bin_count(BINS - 1) + 1) / 2;
#pragma unroll 1
    for (u32 step = BINS / 2; step; step /= 2) {
      if (counted_within(0, median + step - 1) < half) median += step;
    }
#pragma unroll 1
    for (u32 step = BINS / 2; step; step /= 2) {
      const u32 reach = deviation + step - 1;
      if (counted_within(median - reach, median + reach) < half) deviation += step;
    }
  }
};

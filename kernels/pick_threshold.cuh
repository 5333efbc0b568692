// Counts the values. The last block then finds Otsu's threshold exactly as src/backend/otsu.rs does, and empties the
// histogram.
//
// Every product goes through __dmul_rn, so that none is fused with a sum.
#pragma once

#include "count_values.cuh"

const u32 PICK_THREADS = BYTE_LEVELS;
static_assert(PICK_THREADS == COUNT_THREADS, "one block does both");
// Up to here OpenCV neglects no pixel.
const u32 MOST_PIXELS_SCORED = 8000000;

__shared__ u32 pixels_of_warps[PICK_THREADS / WARP];
__shared__ u64 sums_of_warps[PICK_THREADS / WARP];
__shared__ u64 scores_of_warps[PICK_THREADS / WARP];
// How many splits may have the best score, and the first of them.
__shared__ u32 contenders;
__shared__ u32 first_contender;

// OpenCV's recurrence, whose rounding decides near ties.
DEVICE u32 opencv_threshold(const u32* counts, u32 pixels, u64 sum) {
  const double NEGLIGIBLE = 1.0 / (1 << 23), per_pixel = 1.0 / larger(pixels, 1), mean = __dmul_rn(sum, per_pixel);
  double dark_share = 0, dark_mean = 0, best = 0;
  u32 threshold = 0;
#pragma unroll 1
  for (u32 level = 0; level < BYTE_LEVELS; ++level) {
    const double share = __dmul_rn(counts[level], per_pixel);
    dark_mean = __dmul_rn(dark_mean, dark_share);
    dark_share += share;
    const double light_share = 1.0 - dark_share;
    if (dark_share < NEGLIGIBLE || light_share < NEGLIGIBLE) continue;
    if (dark_share > 1.0 - NEGLIGIBLE || light_share > 1.0 - NEGLIGIBLE) continue;
    dark_mean = (dark_mean + __dmul_rn(level, share)) / dark_share;
    const double gap = dark_mean - (mean - __dmul_rn(dark_share, dark_mean)) / light_share;
    const double variance = __dmul_rn(__dmul_rn(__dmul_rn(dark_share, light_share), gap), gap);
    if (variance > best) {
      best = variance;
      threshold = level;
    }
  }
  return threshold;
}

// Every thread of the block gets the largest of their numbers, none of which is negative.
DEVICE double largest_in_block(double number) {
  // Such doubles are in the order of their bits.
  u64 largest = __double_as_longlong(number);
#pragma unroll
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    const u64 other = shuffle(largest, this_lane() ^ distance);
    if (other > largest) largest = other;
  }
  if (this_lane() == 0) scores_of_warps[threadIdx.x / WARP] = largest;
  __syncthreads();
#pragma unroll
  for (u32 warp = 0; warp < PICK_THREADS / WARP; ++warp) {
    if (scores_of_warps[warp] > largest) largest = scores_of_warps[warp];
  }
  return __longlong_as_double(largest);
}

// Calls `visit` with each value of this thread's stretch that some pixels have, and how many they are.
template <typename Visit>
DEVICE void for_own_values(const CountJob& job, Visit visit) {
  const u32 stretch = (job.pixels.full_scale + 1) / PICK_THREADS, first = threadIdx.x * stretch;
#pragma unroll 1
  for (u32 value = first; value < first + stretch; value += 4) {
    u32 counts[4] = {};
    if (stretch < 4) {
      counts[0] = job.histogram[value];
      if (stretch == 2) counts[1] = job.histogram[value + 1];
    } else {
      read_quads(reinterpret_cast<const Quad*>(job.histogram + value), counts);
    }
#pragma unroll
    for (u32 i = 0; i < 4; ++i) {
      if (counts[i]) visit(value + i, counts[i]);
    }
  }
}

// Each thread scores the splits after a stretch of values.
DEVICE void pick_from_histogram(const CountJob& job) {
  u32 own_pixels = 0;
  u64 own_sum = 0;
  for_own_values(job, [&](u32 value, u32 count) {
    own_pixels += count;
    own_sum += u64{count} * value;
  });
  block_counts[threadIdx.x] = own_pixels;
  if (threadIdx.x == 0) {
    first_contender = ~0u;
    contenders = 0;
  }
  u32 dark = total_before(own_pixels, pixels_of_warps), pixels = 0;
  u64 dark_sum = total_before(own_sum, sums_of_warps), sum = 0;
#pragma unroll
  for (u32 warp = 0; warp < PICK_THREADS / WARP; ++warp) {
    pixels += pixels_of_warps[warp];
    sum += sums_of_warps[warp];
  }

  double best = 0;
  u32 best_value = 0;
  for_own_values(job, [&](u32 value, u32 count) {
    dark += count;
    dark_sum += u64{count} * value;
    if (dark == pixels) return;
    const double gap = static_cast<double>(sum - dark_sum) / (pixels - dark) - static_cast<double>(dark_sum) / dark;
    const double score = __dmul_rn(__dmul_rn(u64{dark} * (pixels - dark), gap), gap);
    if (score > best) {
      best = score;
      best_value = value;
    }
  });
  __syncthreads();
  for (u32 value = threadIdx.x; value <= job.pixels.full_scale; value += PICK_THREADS) job.histogram[value] = 0;

  // This bounds how far the recurrence strays from a score. Where that cannot change the winner, it need not run.
  const bool is_deep = job.pixels.is_deep;
  const double doubt = is_deep ? 0 : best * (1e-9 * (pixels / larger(smaller(dark, pixels - dark), 1) + 1));
  const double surely_reached = largest_in_block(best > doubt ? best - doubt : 0);
  if (best > 0 && best + doubt >= surely_reached) {
    atomicMin(&first_contender, best_value);
    atomicAdd(&contenders, 1);
  }
  __syncthreads();
  if (threadIdx.x != 0) return;
  const bool is_decided = is_deep || (contenders < 2 && pixels <= MOST_PIXELS_SCORED);
  const u32 least = 1 + (!is_decided ? opencv_threshold(block_counts, pixels, sum) : contenders ? first_contender : 0);
  const u32 top_bit = is_deep ? 0x8000 : 0x80;
  job.picked->bound =
      Bound{(top_bit - (least & (top_bit - 1))) * (is_deep ? 0x00010001u : 0x01010101u), least < top_bit ? ~0u : 0};
}

KERNEL(PICK_THREADS) pick_threshold(const CountJob job) {
  if (job.pixels.is_deep) {
    count_block<true>(job);
  } else {
    count_block<false>(job);
  }
  if (finishes_last(job.picked->finished_blocks, gridDim.x * gridDim.y)) pick_from_histogram(job);
}

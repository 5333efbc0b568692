// Adds up the stored samples of one channel.
#pragma once

#include "channels.cuh"
#include "warp.cuh"

const u32 SUM_THREADS = 128;

struct SumJob {
  Pixels pixels;
  // It starts at the first sample to add.
  Channel channel;
  u64* sum;
  u32 width;
  u32 height;
};
static_assert(sizeof(SumJob) == 104, "the host fills it");

template <bool Deep>
DEVICE u32 sum_share_of_row(const SumJob& job, u32 row) {
  u32 sum = 0;
#pragma unroll 8
  for (u32 i = this_lane(); i < job.width; i += WARP) sum += read_sample<Deep>(job.pixels, job.channel, i, row);
  return sum;
}

// A warp takes a row, whose sum stays under 2³⁰.
KERNEL(SUM_THREADS) sum_channel(const SumJob job) {
  const u32 row = (blockIdx.x * SUM_THREADS + threadIdx.x) / WARP;
  if (row >= job.height) return;
  const u32 sum =
      running_total(job.pixels.is_deep ? sum_share_of_row<true>(job, row) : sum_share_of_row<false>(job, row));
  if (this_lane() == WARP - 1) atomicAdd(job.sum, u64{sum});
}

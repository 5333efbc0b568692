// Adds up the stored samples of one channel.
#pragma once

#include "job.cuh"
#include "warp.cuh"

const u32 SUM_THREADS = 128;

struct SumJob {
  Pixels pixels;
  // Sample (i, j) is at first + j * stride + i * step.
  const u8* first;
  u32 stride;
  u32 step;
  u64* sum;
  u32 width;
  u32 height;
};
static_assert(sizeof(SumJob) == 96, "the host fills it");

template <bool Deep>
DEVICE u32 sum_share_of_row(const SumJob& job, u32 row) {
  u32 sum = 0;
#pragma unroll 8
  for (u32 i = this_lane(); i < job.width; i += WARP) {
    const u8* at = job.first + (row * job.stride + i * job.step);
    sum += Deep ? *reinterpret_cast<const u16*>(at) >> job.pixels.shift & job.pixels.full_scale : *at;
  }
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

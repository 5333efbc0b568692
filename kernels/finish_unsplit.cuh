// Stands in for kernels 2 to 4 when no class is split. Each class then has one object at most,
// whose root is piece 0, so the last block to finish folding can emit it.
#pragma once

#include "emit_objects.cuh"
#include "fold_pieces.cuh"

// blockIdx.y is the class.
KERNEL(FOLD_THREADS) finish_unsplit(const Job job) {
  const Class& of = job.classes[blockIdx.y];
  const bool has_pixels = of.counters->pieces != 0;
  fold_class(of);
  __threadfence();
  __syncthreads();
  if (threadIdx.x >= WARP) return;
  if (!any_lane(threadIdx.x == 0 && atomicAdd(&of.counters->finished_blocks, 1) + 1 == gridDim.x)) return;

  __threadfence();
  Sums sums = Sums();
  if (threadIdx.x == 0 && has_pixels) {
    sums = sums_of_piece(of, 0);
    take_total(of.totals[0], sums);
  }
  const u32 found = ballot(threadIdx.x == 0 && has_pixels && is_kept(job, of, sums.extent));
  send_blobs(job, of, found, 0, sums);
  __threadfence_system();
  warp_barrier();
  if (threadIdx.x == 0) announce(of, found);
}

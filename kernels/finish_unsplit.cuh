// Stands in for kernels 2 to 4 when no class is split. Each class then has one object at most,
// whose root is piece 0, so the last block to finish folding can emit it.
#pragma once

#include "emit_objects.cuh"
#include "fold_pieces.cuh"

// blockIdx.y is the class.
KERNEL(FOLD_THREADS) finish_unsplit(const Job job) {
  const Class& of = job.classes[blockIdx.y];
  Counters& counters = *of.counters;
  const u32 count = counters.new_pieces.of[OPEN];
  fold_class(of, count);
  __threadfence();
  __syncthreads();
  if (threadIdx.x >= WARP) return;
  // No piece is whole, so their counter is free to count the blocks.
  if (!any_lane(threadIdx.x == 0 && atomicAdd(&counters.new_pieces.of[WHOLE], 1) + 1 == gridDim.x)) return;

  __threadfence();
  Sums sums = Sums();
  if (threadIdx.x == 0 && count) sums = take_object(of, 0, true);
  const u32 found = ballot(threadIdx.x == 0 && count && is_kept(job, of, sums.extent));
  send_records(job, of.large_records, 0, found, large_record(sums, blockIdx.y).word);
  if (threadIdx.x == 0) counters.new_pieces = PieceCounts();
  if (threadIdx.x == 0 && found) {
    of.keys[0] = order_key(sums.extent);
    of.places[0] = IS_LARGE;
  }
  __threadfence_system();
  warp_barrier();
  if (threadIdx.x == 0) announce(of, found, found);
}

// Every warp primitive that differs between CUDA versions. CUDA 8 has only the forms without a
// lane mask; sm_72 schedules lanes independently and needs the forms with one.
//
// All 32 lanes must make each of these calls together.
#pragma once

#include "bits.cuh"

const u32 WARP = 32;
const u32 ALL_LANES = 0xffffffffu;

#if defined(__clang__) && defined(__CUDA__) && __CUDA_ARCH__ >= 700
DEVICE u32 shuffle(u32 value, u32 lane) { return __nvvm_shfl_sync_idx_i32(ALL_LANES, value, lane, WARP - 1); }
DEVICE u32 ballot(bool vote) { return __nvvm_vote_ballot_sync(ALL_LANES, vote); }
DEVICE bool any_lane(bool vote) { return __nvvm_vote_any_sync(ALL_LANES, vote); }
DEVICE void warp_barrier() { __nvvm_bar_warp_sync(ALL_LANES); }
#elif __CUDACC_VER_MAJOR__ >= 9
DEVICE u32 shuffle(u32 value, u32 lane) { return __shfl_sync(ALL_LANES, value, lane); }
DEVICE u32 ballot(bool vote) { return __ballot_sync(ALL_LANES, vote); }
DEVICE bool any_lane(bool vote) { return __any_sync(ALL_LANES, vote); }
DEVICE void warp_barrier() { __syncwarp(); }
#else
#ifdef __clang__
DEVICE u32 shuffle(u32 value, u32 lane) { return __nvvm_shfl_idx_i32(value, lane, WARP - 1); }
// Clang offers the votes without a mask only from ISA 6.0, although CUDA 8 has them.
DEVICE u32 ballot(bool vote) {
  u32 lanes;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.ballot.b32 %0, p; }" : "=r"(lanes) : "r"(u32(vote)));
  return lanes;
}
DEVICE bool any_lane(bool vote) {
  u32 any;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.any.pred p, p; selp.u32 %0, 1, 0, p; }"
               : "=r"(any)
               : "r"(u32(vote)));
  return any;
}
#else
DEVICE u32 shuffle(u32 value, u32 lane) { return __shfl(static_cast<int>(value), lane); }
DEVICE u32 ballot(bool vote) { return __ballot(vote); }
DEVICE bool any_lane(bool vote) { return __any(vote); }
#endif
// CUDA 8 has no warp barrier, so each warp takes a block barrier of its own. Number 0 is __syncthreads.
DEVICE void warp_barrier() { asm volatile("bar.sync %0, 32;" : : "r"(threadIdx.x / WARP + 1) : "memory"); }
#endif

// The hardware shuffles 32 bits at a time. As with those, `lane` counts modulo 32.
DEVICE u64 shuffle(u64 value, u32 lane) {
  const u32 low = shuffle(static_cast<u32>(value), lane);
  return static_cast<u64>(shuffle(static_cast<u32>(value >> 32), lane)) << 32 | low;
}

// A whole number of up to 96 bits, which holds any moment of any accepted frame.
struct Wide {
  u64 low;
  u32 high;
};

DEVICE Wide shuffle(Wide value, u32 lane) { return Wide{shuffle(value.low, lane), shuffle(value.high, lane)}; }

DEVICE u32 this_lane() { return threadIdx.x % WARP; }

// The sum over this lane and all before it.
template <typename Sum>
DEVICE Sum running_total(Sum value) {
#pragma unroll
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    const Sum earlier = shuffle(value, this_lane() - distance);
    if (this_lane() >= distance) value += earlier;
  }
  return value;
}

// The sum over the block's threads before this one. It passes a block barrier, and leaves each warp's own sum in
// `warp_totals`, which is in shared memory.
template <typename Sum>
DEVICE Sum total_before(Sum value, Sum* warp_totals) {
  Sum total = running_total(value);
  if (this_lane() == WARP - 1) warp_totals[threadIdx.x / WARP] = total;
  __syncthreads();
#pragma unroll 1
  for (u32 warp = threadIdx.x / WARP; warp; --warp) total += warp_totals[warp - 1];
  return total - value;
}

// How many of `lanes` come before this one.
DEVICE u32 rank_among(u32 lanes) { return __popc(lanes & bits_below(this_lane())); }

__shared__ u32 blocks_finished_before;

// Whether this block is the last of `blocks` to get here. It then sees what the others wrote, and resets the count.
DEVICE bool finishes_last(u32& finished_blocks, u32 blocks) {
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) blocks_finished_before = atomicAdd(&finished_blocks, 1);
  __syncthreads();
  if (blocks_finished_before + 1 != blocks) return false;
  __threadfence();
  if (threadIdx.x == 0) finished_blocks = 0;
  return true;
}

// Kernel 3: adds every open piece that is not a root to its root's total.
#pragma once

#include "objects.cuh"

const u32 FOLD_THREADS = 64;
// With fewer pieces of one object in a warp, their atomics cost less than adding them up first.
const u32 CROWD = 6;

DEVICE u32 root_piece(const u32* parents, u32 piece) {
  for (u32 parent = piece_of(parents[piece]); parent != piece; parent = piece_of(parents[piece])) piece = parent;
  return piece;
}

// The lanes in `members` get the sum of theirs; the others keep their own.
DEVICE void add_up(Sums& sums, u32 members) {
  const u32 lane = this_lane();
  const bool is_member = members >> lane & 1;
  Sums total = is_member ? sums : Sums();
#pragma unroll 1
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    const u32 partner = lane ^ distance;
#pragma unroll
    for (u32 i = 0; i < MOMENTS; ++i) {
      Wide& sum = total.moments[i];
      sum = i < FIRST_WIDE_MOMENT ? Wide{sum.low + shuffle(sum.low, partner), 0} : sum + shuffle(sum, partner);
    }
    const Extent& own = total.extent;
    total.extent = own + Extent{shuffle(own.area, partner), shuffle(own.not_left, partner), shuffle(own.right, partner),
                                shuffle(own.bottom, partner), shuffle(own.not_first, partner)};
  }
  if (is_member) sums = total;
}

DEVICE void add_to_total(const Class& of, Total& total, const Sums& sums) {
  atomicAdd(&total.extent.area, sums.extent.area & ~SATURATED);
  if (sums.extent.area & SATURATED) atomicOr(&total.extent.area, SATURATED);
  atomicMax(&total.extent.not_left, sums.extent.not_left);
  atomicMax(&total.extent.right, sums.extent.right);
  atomicMax(&total.extent.bottom, sums.extent.bottom);
  atomicMax(&total.extent.not_first, sums.extent.not_first);
#pragma unroll
  for (u32 i = 0; i < FIRST_WIDE_MOMENT; ++i) atomicAdd(&total.low[i], sums.moments[i].low);
  if (!of.needs_wide_sums) {
#pragma unroll
    for (u32 i = FIRST_WIDE_MOMENT; i < MOMENTS; ++i) atomicAdd(&total.low[i], sums.moments[i].low);
    return;
  }
  // Whoever makes the low word wrap adds the carry, so the order of additions does not matter.
  u32 high[MOMENTS];
#pragma unroll
  for (u32 i = FIRST_WIDE_MOMENT; i < MOMENTS; ++i) {
    high[i] = (Wide{atomicAdd(&total.low[i], sums.moments[i].low), 0} + sums.moments[i]).high;
  }
#pragma unroll
  for (u32 i = FIRST_WIDE_MOMENT; i < MOMENTS; ++i) {
    if (high[i]) atomicAdd(&total.high[i - FIRST_WIDE_MOMENT], high[i]);
  }
}

// The warps of the grid take turns at the open pieces.
DEVICE void fold_class(const Class& of) {
  const u32 lane = this_lane(), count = static_cast<u32>(of.counters->pieces);
  for (u32 base = blockIdx.x * FOLD_THREADS + threadIdx.x - lane; base < count; base += gridDim.x * FOLD_THREADS) {
    const u32 piece = smaller(base + lane, count - 1);
    Sums sums = sums_of_piece(of, piece);
    const u32 root = root_piece(of.parents, piece);
    bool adds = base + lane < count && root != piece;
    for (u32 unseen = ballot(adds); __popc(unseen) >= static_cast<int>(CROWD);) {
      const u32 leader = highest_bit(unseen), members = ballot(root == shuffle(root, leader)) & unseen;
      unseen ^= members;
      if (__popc(members) < static_cast<int>(CROWD)) continue;
      add_up(sums, members);
      if (members >> lane & 1) adds = lane == leader;
    }
    if (adds) add_to_total(of, of.totals[root], sums);
  }
}

// blockIdx.y is the class.
KERNEL(FOLD_THREADS) fold_pieces(const Job job) { fold_class(job.classes[blockIdx.y]); }

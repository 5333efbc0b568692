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
template <bool IsWide>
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
      sum =
          !IsWide || i < FIRST_WIDE_MOMENT ? Wide{sum.low + shuffle(sum.low, partner), 0} : sum + shuffle(sum, partner);
    }
    const Extent& own = total.extent;
    total.extent = own + Extent{shuffle(own.area, partner), shuffle(own.not_left, partner), shuffle(own.right, partner),
                                shuffle(own.bottom, partner), shuffle(own.not_first, partner)};
  }
  if (is_member) sums = total;
}

// What a piece adds to its root, apart from its area.
struct Addend {
  u64 low[MOMENTS];
  // Those of an Extent.
  u32 bounds[4];
  u32 root;
};
__shared__ Addend addends[FOLD_THREADS / WARP][WARP];

// Whoever makes a low word wrap adds the carry, so the order of additions does not matter.
DEVICE void add_wide_moments(Total& total, const Sums& sums) {
  u32 high[MOMENTS];
#pragma unroll
  for (u32 i = 0; i < MOMENTS; ++i) {
    high[i] = (Wide{atomicAdd(&total.low[i], sums.moments[i].low), 0} + sums.moments[i]).high;
  }
#pragma unroll
  for (u32 i = FIRST_WIDE_MOMENT; i < MOMENTS; ++i) {
    if (high[i]) atomicAdd(&total.high[i - FIRST_WIDE_MOMENT], high[i]);
  }
}

// Adds the sums of the lanes with `adds` to their roots. Neighbouring lanes then take neighbouring words of a total,
// because an atomic costs as much for one word of a line as for all of them.
DEVICE void add_to_totals(const Class& of, bool adds, u32 root, const Sums& sums) {
  Addend* list = addends[threadIdx.x / WARP];
  const u32 lanes = ballot(adds), count = __popc(lanes), lane = this_lane();
  if (adds) {
    const Extent& extent = sums.extent;
    Addend& addend = list[rank_among(lanes)];
#pragma unroll
    for (u32 i = 0; i < MOMENTS; ++i) addend.low[i] = sums.moments[i].low;
    addend.bounds[0] = extent.not_left;
    addend.bounds[1] = extent.right;
    addend.bounds[2] = extent.bottom;
    addend.bounds[3] = extent.not_first;
    addend.root = root;
    atomicAdd(&of.totals[root].extent.area, extent.area & ~SATURATED);
    if (extent.area & SATURATED) atomicOr(&of.totals[root].extent.area, SATURATED);
    if (of.needs_wide_sums) add_wide_moments(of.totals[root], sums);
  }
  warp_barrier();
  const u32 moment = lane % MOMENTS, AT_ONCE = WARP / MOMENTS;
#pragma unroll 1
  for (u32 i = of.needs_wide_sums || lane >= AT_ONCE * MOMENTS ? count : lane / MOMENTS; i < count; i += AT_ONCE) {
    atomicAdd(&of.totals[list[i].root].low[moment], list[i].low[moment]);
  }
  const u32 bound = lane % 4;
#pragma unroll 1
  for (u32 i = lane / 4; i < count; i += WARP / 4) {
    atomicMax(&of.totals[list[i].root].extent.not_left + bound, list[i].bounds[bound]);
  }
  warp_barrier();
}

// The warps of the grid take turns at the open pieces.
DEVICE void fold_class(const Class& of, u32 count) {
  const u32 lane = this_lane();
  for (u32 base = blockIdx.x * FOLD_THREADS + threadIdx.x - lane; base < count; base += gridDim.x * FOLD_THREADS) {
    const u32 piece = smaller(base + lane, count - 1);
    const Piece stored = read_record(of.pieces + piece);
    const u32 root = root_piece(of.parents, piece);
    Sums sums = sums_of_piece(of, piece, stored);
    bool adds = base + lane < count && root != piece;
    for (u32 unseen = ballot(adds); __popc(unseen) >= static_cast<int>(CROWD);) {
      const u32 leader = highest_bit(unseen), members = ballot(root == shuffle(root, leader)) & unseen;
      unseen ^= members;
      if (__popc(members) < static_cast<int>(CROWD)) continue;
      if (of.needs_wide_sums) {
        add_up<true>(sums, members);
      } else {
        add_up<false>(sums, members);
      }
      if (members >> lane & 1) adds = lane == leader;
    }
    add_to_totals(of, adds, root, sums);
  }
}

// blockIdx.y is the class.
KERNEL(FOLD_THREADS) fold_pieces(const Job job) {
  const Class& of = job.classes[blockIdx.y];
  fold_class(of, of.counters->pieces.of[OPEN]);
}

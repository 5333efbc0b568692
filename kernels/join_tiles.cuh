// Kernel 2: unites the pieces that touch across the seams between tiles.
#pragma once

#include "objects.cuh"

const u32 JOIN_THREADS = 64;
// A thread waits for one contact after another, so a seam is shared.
const u32 SEAM_PARTS = 2;

// Lock-free: when the larger node turns out to have a parent, that parent is united in its place.
DEVICE void unite(u32* parents, u32 a, u32 b) {
  while (a != b) {
    const u32 child = larger(a, b);
    b = smaller(a, b);
    a = atomicMin(&parents[piece_of(child)], b);
    if (a == child) return;
  }
}

// The pixels along one side of a seam, and for each of them its neighbours on that side.
struct Line {
  u32 at;
  u32 before;
  u32 after;
};

// Only lines along a row run on into the next tiles, which settles the corners once.
DEVICE Line line_of(const Quad* borders, u32 tile, u32 side, bool has_before, bool has_after) {
  const u32 at = borders[tile].word[side];
  return Line{at, at << 1 | (has_before ? borders[tile - 1].word[side] >> 31 : 0),
              at >> 1 | (has_after ? borders[tile + 1].word[side] << 31 : 0)};
}

// Resetting the counters here spares the last kernel a fence, which the host would wait for.
DEVICE void settle_counts(Counters& counters) {
  counters.pieces = counters.new_pieces;
  counters.new_pieces = PieceCounts();
  counters.progress = 0;
}

// A thread takes part of one seam of one tile: the top if blockIdx.y is 0, else the left. blockIdx.z is the class.
KERNEL(JOIN_THREADS) join_tiles(const Job job) {
  const Class& of = job.classes[blockIdx.z];
  const u32 thread = blockIdx.x * JOIN_THREADS + threadIdx.x, tile = thread / SEAM_PARTS;
  const bool is_top = blockIdx.y == 0;
  if (thread + blockIdx.y == 0) settle_counts(*of.counters);
  if (tile >= job.tile_count) return;
  const u32 part = bits_below(TILE / SEAM_PARTS) << thread % SEAM_PARTS * (TILE / SEAM_PARTS);
  if (!(of.borders[tile].word[is_top ? TOP : LEFT] & part)) return;
  const u32 column = tile % job.region.tiles_across;
  if (!of.split || (is_top ? tile < job.region.tiles_across : column == 0)) return;

  const u32 other = tile - (is_top ? job.region.tiles_across : 1);
  const u32 side = is_top ? TOP : LEFT, other_side = is_top ? BOTTOM : RIGHT;
  const bool has_before = is_top && column > 0, has_after = is_top && column + 1 < job.region.tiles_across;
  const Line mine = line_of(of.borders, tile, side, has_before, has_after);
  const Line theirs = line_of(of.borders, other, other_side, has_before, has_after);

  // One contact for each pair of touching runs. A diagonal counts only if no straight step joins the two.
  const u32 unmatched = job.is_eight_connected ? mine.at & ~theirs.at & part : 0;
  u32 straight = run_starts(mine.at & theirs.at) & part;
  u32 backward = unmatched & theirs.before & ~mine.before, forward = unmatched & theirs.after & ~mine.after;
  u32 last_a = 0, last_b = 0;
  while (const u32 contacts = straight | backward | forward) {
    const u32 bit = contacts & (0 - contacts), at = highest_bit(bit);
    u32 other_at = at;
    if (backward & bit) {
      backward ^= bit;
      --other_at;
    } else if (forward & bit) {
      forward ^= bit;
      ++other_at;
    } else {
      straight ^= bit;
    }
    const u32 a = of.border_nodes[border_index(tile, side, at)];
    // A corner's contact is in the next tile along.
    const u32 b = of.border_nodes[border_index(other + (static_cast<int>(other_at) >> 5), other_side, other_at % TILE)];
    if (a != last_a || b != last_b) unite(of.parents, a, b);
    last_a = a;
    last_b = b;
  }
}

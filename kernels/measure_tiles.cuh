// Kernel 1: thresholds the frame, and measures the components of each tile as pieces.
#pragma once

#include "tile_pieces.cuh"
#include "weights.cuh"

// A warp's own shared memory.
template <bool Weighs>
struct TileRoom {
  u32 runs[MAX_RUNS];
  u32 table[sizeof(TallyTable < Weighs ? u32{WeightedTally::WORDS} : u32{PlainTally::WORDS} >) / sizeof(u32)];
};

__shared__ TileRoom<false> plain_rooms[TILES_PER_BLOCK];
__shared__ TileRoom<true> weighing_rooms[TILES_PER_BLOCK];

template <bool Weighs>
DEVICE bool has_weights(const Class& of) {
  return Weighs && of.weight_bytes;
}

// Calls `measure` for each byte of the class's weights, and stores the pieces that it returns.
// `clipped` is of this lane's row.
template <bool Weighs, typename Measure>
DEVICE u32 measure_and_store(const Job& job, const Class& of, const Tile& tile, u32 clipped, bool has_piece,
                             const Measure& measure) {
  if (!has_weights<Weighs>(of)) return store_pieces(job, of, tile, has_piece, measure(Unweighted()));
  u32 index = NOWHERE;
#pragma unroll 1
  for (u32 byte = 0; byte < of.weight_bytes; ++byte) {
    const Component<WeightedTally> part =
        measure(Weighted{job, of, tile.origin & 0xffff, tile.origin >> 16, byte, clipped});
    if (byte == 0) {
      index = store_pieces(job, of, tile, has_piece, part);
    } else if (index != NOWHERE) {
      HighMoments high;
#pragma unroll
      for (u32 i = 0; i < MOMENTS; ++i) high.moments[i] = part.tally.sums[i];
      of.high_moments[index] = high;
    }
  }
  return index;
}

// This and the two below return the nodes along the tile's sides. The inside of a large object needs no adding up.
DEVICE Quad measure_full_tile(const Job& job, const Class& of, const Tile& tile) {
  const Component<PlainTally> all = {full_tile_tally(), ends_of(0, TILE - 1)};
  const u32 node = node_of(shuffle(store_pieces(job, of, tile, this_lane() == 0, all), 0));
  return Quad{{node, node, node, node}};
}

// With at most one run in each row, which is how most objects cross a tile, a ballot is all the labelling there is.
template <bool Weighs>
DEVICE Quad measure_simple_tile(const Job& job, const Class& of, const Tile& tile, u32 clipped) {
  const u32 lane = this_lane();
  const u32 heads =
      of.split ? ballot(!(reach(job, tile.row) & tile.above)) : 1 | 1u << lowest_bit(ballot(tile.row != 0));
  const MeasureStacks measure = {tile.row, of.split != 0, lowest_bit((heads >> 1 | 0x80000000u) >> lane)};
  const u32 index = measure_and_store<Weighs>(job, of, tile, clipped, (heads >> lane & 1) & (tile.row != 0), measure);
  const u32 node = shuffle(node_of(index), start_of_run_at(heads, lane));
  return Quad{{shuffle(node, 0), shuffle(node, WARP - 1), node, node}};
}

template <bool Weighs>
DEVICE Quad measure_tangled_tile(const Job& job, const Class& of, const Tile& tile, u32 clipped, const Quad& border,
                                 TileRoom<Weighs>& room) {
  const u32 lane = this_lane(), own_runs = __popc(run_starts(tile.row));
  const u32 through_row = running_total(own_runs), count = shuffle(through_row, WARP - 1);
  list_runs(job, room.runs, through_row - own_runs, tile.row, tile.above);
  join_runs(room.runs, count);
  const u32 components = number_components(room.runs, count), busiest = busiest_component(room.runs, count);

  // Where a side has no pixel, any run will do.
  const u32 runs_along[4] = {__popc(run_starts(border.word[TOP]) & bits_through(lane)) - 1u,
                             count - 1 - __popc(run_starts(border.word[BOTTOM]) & ~bits_through(lane)),
                             through_row - own_runs, through_row - 1};
  Quad along, nodes = {{0, 0, 0, 0}};
#pragma unroll
  for (u32 side = 0; side < 4; ++side) along.word[side] = link_of(room.runs[runs_along[side] % MAX_RUNS]);
#pragma unroll 1
  for (u32 first = 0; first < components; first += WARP) {
    const MeasureComponents measure = {room.runs, count, first, busiest, room.table};
    const u32 node = node_of(measure_and_store<Weighs>(job, of, tile, clipped, first + lane < components, measure));
#pragma unroll
    for (u32 side = 0; side < 4; ++side) {
      const u32 of_component = shuffle(node, along.word[side]);
      if (along.word[side] >= first) nodes.word[side] = of_component;
    }
  }
  return nodes;
}

// Stores the tile's pieces and nodes, and returns the pixels along its sides. Some lane's `row` has a pixel.
template <bool Weighs>
DEVICE Quad measure_tile(const Job& job, const Class& of, u32 column, u32 row, TileRoom<Weighs>& room) {
  const u32 lane = this_lane(), above = shuffle(row, lane - 1), starts = run_starts(row);
  const u32 x = job.region.tiles_x + column * TILE, y = job.region.top + blockIdx.y * TILE;
  const Tile tile = {y << 16 | x, row, lane ? above : 0};
  const Quad border = {{shuffle(row, 0), shuffle(row, TILE - 1), ballot(row & 1), ballot(row >> (TILE - 1))}};
  const bool is_weighted = has_weights<Weighs>(of);
  const u32 clipped = !is_weighted         ? 0
                      : job.pixels.is_deep ? clipped_pixels<true>(job, x, y)
                                           : clipped_pixels<false>(job, x, y);
  Quad nodes;
  if (any_lane(of.split && (starts & (starts - 1)))) {
    nodes = measure_tangled_tile(job, of, tile, clipped, border, room);
  } else if (any_lane(is_weighted || row != ~0u)) {
    nodes = measure_simple_tile<Weighs>(job, of, tile, clipped);
  } else {
    nodes = measure_full_tile(job, of, tile);
  }
  u32* stored = of.border_nodes + border_index(blockIdx.y * job.region.tiles_across + column, TOP, lane);
#pragma unroll
  for (u32 side = 0; side < 4; ++side) {
    if (border.word[side] & 1u << lane) stored[border_index(0, side, 0)] = nodes.word[side];
  }
  return border;
}

DEVICE u32 own_column() { return blockIdx.x * TILES_PER_BLOCK + threadIdx.x / WARP; }
DEVICE u32 own_row() { return blockIdx.y * TILE + this_lane(); }

template <bool Weighs>
DEVICE void measure_class(const Job& job, const Class& of, u32 matches, TileRoom<Weighs>* rooms) {
  const Region& region = job.region;
  if (blockIdx.x - job.first_inner_block >= job.inner_blocks_across || blockIdx.y >= job.inner_blocks_down) {
    if (any_lane(matches != 0)) matches &= watched_pixels(region, own_column(), own_row());
  }
  Quad border = {{0, 0, 0, 0}};
  if (any_lane(matches != 0)) border = measure_tile(job, of, own_column(), matches, rooms[threadIdx.x / WARP]);
  if (this_lane() == 0) write_quads(of.borders + (blockIdx.y * region.tiles_across + own_column()), border.word);
}

DEVICE u32 stored_matches(const Job& job, const Class& of) {
  // Merged with a load from shared memory, this would become a slower load from either.
  return opaque(of.matches[bits_index(job.region, own_column(), own_row())]);
}

// For one unweighted class, whose settings are then operands that need no loading.
KERNEL(TILE_THREADS) measure_tiles(const Job job) {
  const Class& of = job.classes[0];
  u32 matches;
  if (job.is_plain) {
    stage_plain_block(job);
    matches = staged_rows(0)[threadIdx.x];
  } else if (job.reads_frame) {
    stage_block<false>(job, 1);
    matches = staged_rows(0)[threadIdx.x];
  } else {
    matches = stored_matches(job, of);
  }
  measure_class(job, of, matches, plain_rooms);
}

// For any classes.
KERNEL(TILE_THREADS) weigh_tiles(const Job job) {
  if (job.reads_frame) stage_block<true>(job, job.class_count);
  u32 class_index = 0;
#pragma unroll 1
  do {
    const Class& of = job.classes[class_index];
    measure_class(job, of, of.matches ? stored_matches(job, of) : staged_rows(class_index)[threadIdx.x],
                  weighing_rooms);
    // The next class takes the same room.
    warp_barrier();
  } while (++class_index < job.class_count);
}

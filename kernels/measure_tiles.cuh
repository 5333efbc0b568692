// Kernel 1: thresholds the frame, and measures the components of each tile as pieces.
#pragma once

#include "objects.cuh"
#include "row_sums.cuh"
#include "tile_labels.cuh"

const u32 NOWHERE = ~0u;

// Running sums for up to 32 components of a tile, one in each bank.
struct PieceTable {
  u32 moments[MOMENTS][WARP];
  u32 counts[WARP];
  u32 columns[WARP];
  u32 rows[WARP];
  u32 first[WARP];

  METHOD void clear(u32 at) {
#pragma unroll
    for (u32 i = 0; i < MOMENTS; ++i) moments[i][at] = 0;
    counts[at] = columns[at] = rows[at] = first[at] = 0;
  }

  METHOD void add(u32 at, const Piece& piece) {
#pragma unroll
    for (u32 i = 0; i < MOMENTS; ++i) atomicAdd(&moments[i][at], piece.moments[i]);
    atomicAdd(&counts[at], piece.counts);
    atomicOr(&columns[at], piece.columns);
    atomicOr(&rows[at], piece.rows);
    atomicMax(&first[at], piece.first);
  }

  METHOD Piece get(u32 at) const {
    Piece piece = {{}, counts[at], columns[at], rows[at], first[at], 0, 0};
#pragma unroll
    for (u32 i = 0; i < MOMENTS; ++i) piece.moments[i] = moments[i][at];
    return piece;
  }
};

__shared__ u32 forests[TILES_PER_BLOCK][MAX_RUNS];
__shared__ PieceTable piece_tables[TILES_PER_BLOCK];

// One class in one tile, as this lane sees it.
struct Tile {
  u32 x;
  u32 y;
  // The matching pixels of this lane's row, and of the row above it within the tile.
  u32 row;
  u32 above;
};

// Stores the pieces of the lanes that have one, and returns where this lane's went. A whole piece
// is a finished object, so it is filtered at once; beyond the capacity only its key is stored.
DEVICE u32 store_pieces(const Job& job, const Class& of, const Tile& tile, bool has_piece, Piece piece) {
  piece.tile_x = tile.x;
  piece.tile_y = tile.y;
  const bool is_open = has_piece && (!of.split || ((piece.columns | piece.rows) & 0x80000001u));
  const bool is_whole = has_piece && !is_open && is_kept(job, of, extent_of(piece));
  const u32 open_lanes = ballot(is_open), whole_lanes = ballot(is_whole);
  u64 before = 0;
  if (this_lane() == 0) {
    before = atomicAdd(&of.counters->pieces, static_cast<u64>(__popc(whole_lanes)) << 32 | __popc(open_lanes));
  }
  before = shuffle(before, 0);
  u32 index = NOWHERE;
  if (is_open) {
    index = static_cast<u32>(before) + rank_among(open_lanes);
    of.parents[index] = node_of(of.split ? index : 0);
  } else if (is_whole) {
    const u32 number = static_cast<u32>(before >> 32) + rank_among(whole_lanes);
    of.keys[number] = order_key(extent_of(piece));
    if (number < job.blob_capacity) index = of.open_capacity + number;
  }
  if (index != NOWHERE) of.pieces[index] = piece;
  return index;
}

// Calls `measure` for each byte of the class's weights, and stores the pieces that it returns.
template <typename Measure>
DEVICE u32 measure_and_store(const Job& job, const Class& of, const Tile& tile, bool has_piece,
                             const Measure& measure) {
  if (of.weight_bytes == 0) return store_pieces(job, of, tile, has_piece, measure(Unweighted()));
  u32 index = NOWHERE;
#pragma unroll 1
  for (u32 byte = 0; byte < of.weight_bytes; ++byte) {
    const Piece piece = measure(weigh_row(job, of, tile.x, tile.y, byte));
    if (byte == 0) {
      index = store_pieces(job, of, tile, has_piece, piece);
    } else if (index != NOWHERE) {
      HighMoments high;
#pragma unroll
      for (u32 i = 0; i < MOMENTS; ++i) high.moments[i] = piece.moments[i];
      of.high_moments[index] = high;
    }
  }
  return index;
}

// Measures components that each lie in one stack of rows and own all its pixels.
struct MeasureStacks {
  u32 row;
  Stack stack;

  template <typename Weights>
  METHOD Piece operator()(const Weights& weights) const {
    return measure_stack(row, weights, stack);
  }
};

// With at most one run in each row, which is how most real objects cross a tile, a ballot is all
// the labelling there is. Returns the nodes along the tile's sides.
DEVICE Quad measure_simple_tile(const Job& job, const Class& of, const Tile& tile) {
  const u32 lane = this_lane();
  const u32 heads =
      of.split ? ballot(!(reach(job, tile.row) & tile.above)) : 1 | 1u << lowest_bit(ballot(tile.row != 0));
  const MeasureStacks measure = {tile.row, stack_of(heads)};
  const u32 index = measure_and_store(job, of, tile, measure.stack.is_head && tile.row, measure);
  const u32 node = shuffle(node_of(index), start_of_run_at(heads, lane));
  return Quad{{shuffle(node, 0), shuffle(node, WARP - 1), node, node}};
}

// Measures 32 labelled components; each lane gets one.
struct MeasureComponents {
  const u32* forest;
  PieceTable* table;
  // This lane's pixels in those components.
  u32 pixels;

  template <typename Weights>
  METHOD Piece operator()(const Weights& weights) const {
    const u32 lane = this_lane();
    table->clear(lane);
    warp_barrier();
    // In each round a lane takes one component's pixels from its row. Neighbouring lanes mostly
    // take the same one, and adding those up first keeps them from queueing on its atomics.
    for (u32 pending = pixels; any_lane(pending != 0);) {
      u32 component = NOWHERE, taken = 0;
      for (u32 rest = pending; rest;) {
        const u32 run = first_run(rest), of_run = component_of(forest, lane, lowest_bit(rest));
        rest ^= run;
        if (!taken) component = of_run;
        if (of_run == component) taken |= run;
      }
      pending ^= taken;
      const u32 component_above = shuffle(component, lane - 1);
      const Stack stack = stack_of(ballot(!taken || component != component_above) | 1);
      const Piece piece = measure_stack(taken, weights, stack);
      if (stack.is_head && taken) table->add(component % WARP, piece);
    }
    warp_barrier();
    return table->get(lane);
  }
};

DEVICE u32 component_at(const u32* forest, u32 y, u32 row, u32 x) {
  return row >> x & 1 ? component_of(forest, y, start_of_run_at(run_starts(row), x)) : NOWHERE;
}

DEVICE u32 pixels_in_batch(const u32* forest, u32 row, u32 batch) {
  u32 pixels = 0;
  while (row) {
    const u32 run = first_run(row);
    if (component_of(forest, this_lane(), lowest_bit(row)) / WARP == batch) pixels |= run;
    row ^= run;
  }
  return pixels;
}

// Returns the nodes along the tile's sides.
DEVICE Quad measure_tangled_tile(const Job& job, const Class& of, const Tile& tile, const Quad& border) {
  const u32 lane = this_lane();
  u32* forest = forests[threadIdx.x / WARP];
  const u32 count = label_tile(job, forest, tile.row, tile.above);
  const Quad components = {{component_at(forest, 0, border.word[TOP], lane),
                            component_at(forest, TILE - 1, border.word[BOTTOM], lane),
                            component_at(forest, lane, tile.row, 0), component_at(forest, lane, tile.row, TILE - 1)}};
  Quad nodes = {{0, 0, 0, 0}};
#pragma unroll 1
  for (u32 batch = 0; batch * WARP < count; ++batch) {
    const MeasureComponents measure = {forest, &piece_tables[threadIdx.x / WARP],
                                       count <= WARP ? tile.row : pixels_in_batch(forest, tile.row, batch)};
    const u32 node = node_of(measure_and_store(job, of, tile, batch * WARP + lane < count, measure));
#pragma unroll
    for (u32 side = 0; side < 4; ++side) {
      const u32 of_component = shuffle(node, components.word[side]);
      if (components.word[side] / WARP == batch) nodes.word[side] = of_component;
    }
  }
  return nodes;
}

DEVICE void measure_tile(const Job& job, const Class& of, u32 index, u32 x, u32 y, u32 row) {
  const u32 lane = this_lane();
  Quad border = {{0, 0, 0, 0}};
  if (any_lane(row != 0)) {
    const u32 above = shuffle(row, lane - 1), starts = run_starts(row);
    const Tile tile = {x, y, row, lane ? above : 0};
    border = Quad{{shuffle(row, 0), shuffle(row, TILE - 1), ballot(row & 1), ballot(row >> (TILE - 1))}};
    const bool is_tangled = any_lane(of.split && (starts & (starts - 1)));
    of.border_nodes[index * TILE + lane] =
        is_tangled ? measure_tangled_tile(job, of, tile, border) : measure_simple_tile(job, of, tile);
  }
  if (lane == 0) of.borders[index] = border;
}

KERNEL(TILE_THREADS) measure_tiles(const Job job) {
  if (job.reads_frame) {
    if (job.pixels.is_deep) {
      stage_block<true>(job);
    } else {
      stage_block<false>(job);
    }
  }
  __syncthreads();

  const Region& region = job.region;
  const u32 column = blockIdx.x * TILES_PER_BLOCK + threadIdx.x / WARP, row = blockIdx.y * TILE + this_lane();
  const u32 watched = watched_pixels(region, column, row);
  u32 class_index = 0;
#pragma unroll 1
  do {
    const Class& of = job.classes[class_index];
    const u32 matches =
        of.matches ? of.matches[bits_index(region, column, row)] : staged_rows(class_index)[threadIdx.x];
    measure_tile(job, of, blockIdx.y * region.tiles_across + column, region.tiles_x + column * TILE,
                 region.top + blockIdx.y * TILE, matches & watched);
  } while (++class_index < job.class_count);
}

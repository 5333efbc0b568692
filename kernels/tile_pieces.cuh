// Adds up each component of a tile, and stores it as a piece.
#pragma once

#include "objects.cuh"
#include "tile_labels.cuh"

const u32 NOWHERE = ~0u;

// One class in one tile, as this lane sees it.
struct Tile {
  // Of its top-left pixel, as in a Piece.
  u32 origin;
  // The matching pixels of this lane's row, and of the row above it within the tile.
  u32 row;
  u32 above;
};

template <typename Sums>
struct Component {
  Sums tally;
  // As in a Piece.
  u32 ends;
};

// Stores the pieces of the lanes that have one, and returns where this lane's went. A whole piece
// is a finished object, so it is filtered at once; beyond the capacity only its key is stored.
template <typename Sums>
DEVICE u32 store_pieces(const Job& job, const Class& of, const Tile& tile, bool has_piece,
                        const Component<Sums>& part) {
  const Outline outline = {part.tally.columns, part.ends, tile.origin};
  const bool is_open = has_piece & (!of.split | touches_border(outline));
  const u32 area = area_of(part.tally);
  bool is_whole = has_piece & !is_open & has_wanted_area(of, area);
  if (of.judges_place && is_whole) is_whole = has_wanted_place(job, of, extent_of(outline, area));
  const u32 open_lanes = ballot(is_open), whole_lanes = ballot(is_whole), lane = this_lane();
  u32 before = 0;
  if (lane <= WHOLE)
    before = atomicAdd(&of.counters->new_pieces.of[lane], __popc(lane == OPEN ? open_lanes : whole_lanes));
  const u32 number = shuffle(before, is_open ? OPEN : WHOLE) + rank_among(is_open ? open_lanes : whole_lanes);
  if (is_open) of.parents[number] = of.split ? node_of(number) : 0;
  const bool overflows = is_whole & (number >= job.blob_capacity);
  if (overflows) of.keys[number] = order_key(extent_of(outline, area));
  const u32 index = is_open ? number : is_whole && !overflows ? of.open_capacity + number : NOWHERE;
  u32 words[(3 + Sums::WORDS + 3) / 4 * 4] = {outline.columns, outline.ends, outline.origin};
#pragma unroll
  for (u32 i = 0; i < Sums::WORDS; ++i) words[3 + i] = part.tally.sums[i];
  if (index != NOWHERE) write_quads(reinterpret_cast<Quad*>(of.pieces + index), words);
  return index;
}

// Measures components that each lie in a stack of neighbouring rows, and own all its pixels. The stack's first lane
// gets the sum.
struct MeasureStacks {
  u32 row;
  // Whether no row has more than one run.
  bool are_runs;
  // How many lanes of the stack come after this one.
  u32 lanes_after;

  template <typename Weights>
  METHOD Component<typename Weights::Sums> operator()(const Weights& weights) const {
    const u32 y = this_lane();
    typename Weights::Sums tally = weights.tally_row(row, are_runs);
#pragma unroll
    for (u32 distance = 1; distance < WARP; distance *= 2) {
      const bool takes = distance <= lanes_after;
      if ((distance == 4 || distance == 16) && !any_lane(takes)) break;
      const typename Weights::Sums further = shuffle(tally, y + distance);
      if (takes) tally += further;
    }
    const u32 bottom = highest_bit(ballot(row != 0) & bits_through(y + lanes_after));
    return Component<typename Weights::Sums>{tally, ends_of(y * TILE + lowest_bit(row), bottom)};
  }
};

// Running sums for up to 32 components, one in each bank: a tally's, then its columns, last row and first pixel.
template <u32 Words>
struct TallyTable {
  u32 cells[Words + 3][WARP];

  METHOD void clear(u32 at) {
#pragma unroll
    for (u32 i = 0; i < Words + 2; ++i) cells[i][at] = 0;
  }

  METHOD void add(u32 at, const Tally<Words>& tally, u32 bottom) {
#pragma unroll
    for (u32 i = 0; i < Words; ++i) atomicAdd(&cells[i][at], tally.sums[i]);
    atomicOr(&cells[Words][at], tally.columns);
    atomicMax(&cells[Words + 1][at], bottom);
  }

  METHOD void set_first(u32 at, u32 first) { cells[Words + 2][at] = first; }

  METHOD Component<Tally<Words> > get(u32 at) const {
    Component<Tally<Words> > component;
#pragma unroll
    for (u32 i = 0; i < Words; ++i) component.tally.sums[i] = cells[i][at];
    component.tally.columns = cells[Words][at];
    component.ends = ends_of(cells[Words + 2][at], cells[Words + 1][at]);
    return component;
  }
};

// The component that seems to have the most runs, if they are enough to queue on its atomics.
DEVICE u32 busiest_component(const u32* runs, u32 count) {
  const u32 QUEUE = 10;
  if (count < QUEUE) return NOWHERE;
  const u32 sample = link_of(runs[this_lane() * count / WARP]);
  const u32 one = shuffle(sample, 10), other = shuffle(sample, 21);
  const u32 of_one = __popc(ballot(sample == one)), of_other = __popc(ballot(sample == other));
  return larger(of_one, of_other) * count < QUEUE * WARP ? NOWHERE : of_one < of_other ? other : one;
}

// Measures the 32 labelled components from `first_component` on; each lane gets one.
struct MeasureComponents {
  const u32* runs;
  u32 count;
  u32 first_component;
  // Its runs are added up in registers.
  u32 busiest;
  // Room for a TallyTable.
  u32* room;

  template <typename Weights>
  METHOD Component<typename Weights::Sums> operator()(const Weights& weights) const {
    typedef typename Weights::Sums Sums;
    TallyTable<Sums::WORDS>& table = *reinterpret_cast<TallyTable<Sums::WORDS>*>(room);
    const u32 lane = this_lane();
    table.clear(lane);
    warp_barrier();
    Sums held = Sums();
    u32 held_bottom = 0;
#pragma unroll 1
    for (u32 base = 0; base < count; base += WARP) {
      const u32 entry = runs[base + lane], at = link_of(entry) - first_component;
      const bool takes = base + lane < count && at < WARP;
      if (!any_lane(takes)) continue;
      const Sums tally = weights.tally_run(row_of(entry), start_of(entry), last_of(entry));
      if (!takes) continue;
      if (entry & IS_FIRST) table.set_first(at, entry >> 5 & 1023);
      if (link_of(entry) == busiest) {
        held += tally;
        held_bottom = row_of(entry);
      } else {
        table.add(at, tally, row_of(entry));
      }
    }
    if (busiest - first_component < WARP) {
      // The last few additions cost less as atomics.
      const u32 FEW = 4;
#pragma unroll
      for (u32 distance = WARP / 2; distance >= FEW; distance /= 2) {
        held += shuffle(held, lane ^ distance);
        held_bottom = larger(held_bottom, shuffle(held_bottom, lane ^ distance));
      }
      if (lane < FEW) table.add(busiest - first_component, held, held_bottom);
    }
    warp_barrier();
    return table.get(lane);
  }
};

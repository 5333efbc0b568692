// Finds the connected components of one tile with a union-find over its runs.
//
// The runs are listed in raster order, and lanes take 32 of them at a time, however they are spread over the rows.
// Barriers part every read of the list from every write, so no result depends on timing.
#pragma once

#include "job.cuh"
#include "warp.cuh"

const u32 MAX_RUNS = TILE * TILE / 2;

// A run's entry has five bits each for its last column, its first and its row, and then a flag. Its high half is its
// parent, which never comes after it, and in the end its component's number.
const u32 RUN_SHAPE = 0x7fff;
// The flag, at first: a run in the row below touches both it and the run before it.
const u32 JOINS_PREVIOUS = 0x8000;
// The flag, in the end: it holds its component's first pixel.
const u32 IS_FIRST = 0x8000;

DEVICE u32 link_of(u32 entry) { return entry >> 16; }
DEVICE u32 row_of(u32 entry) { return entry >> 10 & 31; }
DEVICE u32 start_of(u32 entry) { return entry >> 5 & 31; }
DEVICE u32 last_of(u32 entry) { return entry & 31; }

// The columns of the next row up or down that touch these pixels.
DEVICE u32 reach(const Job& job, u32 pixels) {
  return pixels | pixels << job.is_eight_connected | pixels >> job.is_eight_connected;
}

// The starts of the runs that a run below joins to the one before. A carry crosses each gap that it spans.
DEVICE u32 bridged_starts(const Job& job, u32 row, u32 below) {
  const u32 bridges = (job.is_eight_connected ? below : below & below << 1 & below >> 1) & ~row;
  return (bridges + (row << 1 & bridges)) & row;
}

// Lists this lane's runs from `index` on. Each hangs under the leftmost run that it touches above.
DEVICE void list_runs(const Job& job, u32* runs, u32 index, u32 row, u32 above) {
  const u32 y = this_lane(), below = shuffle(row, y + 1);
  const u32 bridged = bridged_starts(job, row, y + 1 < TILE ? below : 0);
  const u32 starts_above = run_starts(above), before_above = index - __popc(starts_above) - 1;
#pragma unroll 1
  for (; row; ++index) {
    const u32 start = row & (0 - row), run = first_run(row), contacts = reach(job, run) & above;
    const u32 parent = contacts ? before_above + __popc(starts_above & (contacts ^ (contacts - 1))) : index;
    runs[index] = (parent << 16) + (bridged & start ? JOINS_PREVIOUS : 0) + (y << 10) + (highest_bit(start) << 5) +
                  highest_bit(run);
    row ^= run;
  }
  warp_barrier();
}

DEVICE u32 root_entry(const u32* runs, u32 run) {
  u32 entry = runs[run];
#pragma unroll 1
  for (; link_of(entry) != run; entry = runs[run]) run = link_of(entry);
  return entry;
}

// Unites runs `a` and `b` in each lane where they differ. When a root turns out to have just got a parent, that
// parent is united in its place.
DEVICE void unite_runs(u32* runs, u32 a, u32 b) {
#pragma unroll 1
  while (any_lane(a != b)) {
    u32 child = 0, parent = 0;
    if (a != b) {
      const u32 one = root_entry(runs, a), other = root_entry(runs, b);
      child = larger(one, other);
      parent = smaller(one, other);
    }
    warp_barrier();
    a = b = link_of(parent);
    if (child != parent) {
      const u32 displaced = atomicMin(&runs[link_of(child)], __byte_perm(child, parent, 0x7610));
      if (displaced != child) a = link_of(displaced);
    }
    warp_barrier();
  }
}

// Shortens the links upward, and adds those through the row below.
DEVICE void join_runs(u32* runs, u32 count) {
  const u32 lane = this_lane();
#pragma unroll 1
  for (u32 base = 0; base < count; base += WARP) {
    const u32 index = base + lane, entry = index < count ? runs[index] : index << 16;
    u32 parent = link_of(entry);
    if (parent < base) parent = link_of(runs[parent]);
      // Lanes jump together, so a chain of 32 takes five steps. Asking whether fewer would do costs more than it saves.
#pragma unroll
    for (u32 reached = 1; reached < WARP; reached *= 2) {
      const u32 ancestor = shuffle(parent, parent);
      if (parent >= base) parent = ancestor;
    }
    runs[index] = __byte_perm(entry, parent, 0x5410);
    const u32 previous = shuffle(parent, lane - 1);
    warp_barrier();
    unite_runs(runs, parent, entry & JOINS_PREVIOUS ? lane ? previous : base - 1 : parent);
  }
}

// Replaces each link with the component's number, and returns how many there are.
DEVICE u32 number_components(u32* runs, u32 count) {
  const u32 NUMBERED = 0x10000;
  u32 components = 0;
#pragma unroll 1
  for (u32 base = 0; base < count; base += WARP) {
    const u32 index = base + this_lane(), entry = runs[index];
    u32 label = link_of(entry);
    const bool is_root = label == index;
    const u32 roots = ballot(is_root && index < count);
    if (label < base) label = NUMBERED | link_of(runs[label]);
    if (is_root) label = NUMBERED | (components + rank_among(roots));
#pragma unroll 1
    while (any_lane(label < NUMBERED)) {
      const u32 of_parent = shuffle(label, label);
      if (label < NUMBERED) label = of_parent;
    }
    runs[index] = label << 16 | (is_root ? IS_FIRST : 0) | (entry & RUN_SHAPE);
    components += __popc(roots);
    warp_barrier();
  }
  return components;
}

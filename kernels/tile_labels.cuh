// Finds the connected components of one tile with a union-find over its runs.
//
// Barriers part every read of the forest from every write, so no result depends on timing.
#pragma once

#include "warp.cuh"
#include "job.cuh"

// A row holds at most 16 runs, and no two start in the same pair of columns.
const u32 MAX_RUNS = TILE * TILE / 2;
// A root's entry in the forest ends up as this bit and its component's number.
const u32 NUMBERED = 0x80000000u;

// Each row has a bank of shared memory to itself.
DEVICE u32 run_index(u32 row, u32 start) { return start / 2 * TILE + row; }

// The columns of the next row up or down that touch these pixels.
DEVICE u32 reach(const Job& job, u32 pixels) {
  return job.is_eight_connected ? pixels | pixels << 1 | pixels >> 1 : pixels;
}

struct FirstLinks {
  // The starts of this row's runs that touch nothing above.
  u32 tops;
  // The starts of the runs above that one of this row's runs touches, but not first.
  u32 further_contacts;
};

// Hangs each run under the leftmost run that it touches above, which settles most contacts.
DEVICE FirstLinks link_upward(const Job& job, u32* forest, u32 row, u32 above) {
  const u32 y = this_lane(), starts_above = run_starts(above);
  FirstLinks links = {0, 0};
  while (row) {
    const u32 start = row & (0 - row), run = first_run(row), contacts = reach(job, run) & above;
    row ^= run;
    const u32 self = run_index(y, highest_bit(start));
    const u32 through_first_contact = contacts ^ (contacts - 1);
    forest[self] = contacts ? run_index(y - 1, highest_bit(starts_above & through_first_contact)) : self;
    links.tops |= contacts ? 0 : start;
    links.further_contacts |= starts_above & contacts & ~through_first_contact;
  }
  warp_barrier();
  return links;
}

// Points every run at its root. Rows jump together, so a chain of 32 takes about five steps.
DEVICE void flatten(u32* forest, u32 starts) {
  for (; any_lane(starts != 0); starts &= starts - 1) {
    const u32 self = run_index(this_lane(), lowest_bit(starts));
    u32 parent = starts ? forest[self] : 0;
    for (;;) {
      const u32 ancestor = starts ? forest[forest[parent]] : 0;
      if (!any_lane(ancestor != parent)) break;
      parent = ancestor;
      warp_barrier();
      if (starts) forest[self] = parent;
      warp_barrier();
    }
  }
}

DEVICE u32 root_of(const u32* forest, u32 run) {
  for (u32 parent = forest[run]; parent != run; parent = forest[run]) run = parent;
  return run;
}

// Roots only ever go under roots with smaller indices, so no cycle can form.
DEVICE void unite_contacts(u32* forest, u32 starts, u32 contacts) {
  const u32 y = this_lane();
  while (any_lane(contacts != 0)) {
    u32 upper = 0, lower = 0;
    if (contacts) {
      const u32 x = lowest_bit(contacts);
      upper = root_of(forest, run_index(y - 1, x));
      lower = root_of(forest, run_index(y, start_of_run_at(starts, x - 1)));
    }
    warp_barrier();
    const u32 child = larger(upper, lower), parent = smaller(upper, lower);
    const u32 previous = child == parent ? parent : atomicCAS(&forest[child], child, parent);
    if (previous == child || previous == parent) contacts &= contacts - 1;
    warp_barrier();
  }
}

// Numbers the roots down the tile's columns, so that 32 in a row are spread over the lanes.
DEVICE u32 number_roots(u32* forest, u32 tops) {
  u32 count = 0;
  warp_barrier();
  for (; any_lane(tops != 0); tops &= tops - 1) {
    const u32 self = run_index(this_lane(), lowest_bit(tops));
    const bool is_root = tops && forest[self] == self;
    const u32 roots = ballot(is_root);
    if (is_root) forest[self] = NUMBERED | (count + rank_among(roots));
    count += __popc(roots);
  }
  warp_barrier();
  return count;
}

// Returns how many components the tile has; component_of then tells which one a run is in.
DEVICE u32 label_tile(const Job& job, u32* forest, u32 row, u32 above) {
  warp_barrier();
  const FirstLinks links = link_upward(job, forest, row, above);
  flatten(forest, run_starts(row));
  unite_contacts(forest, run_starts(row), links.further_contacts);
  return number_roots(forest, links.tops);
}

DEVICE u32 component_of(const u32* forest, u32 y, u32 start) {
  u32 entry = run_index(y, start);
  do {
    entry = forest[entry];
  } while (!(entry & NUMBERED));
  return entry ^ NUMBERED;
}

// Leaves a comparison's matches in a plane: for morphology, or because a background adapts. A frame with too many
// objects is measured twice, and must be learned once.
#pragma once

#include "comparison.cuh"

struct CompareJob {
  Pixels pixels;
  Region region;
  Comparison comparison;
  u32* matches;
};
static_assert(sizeof(CompareJob) == 184, "the host fills it");

template <bool Deep>
DEVICE void compare_into_plane(const CompareJob& job) {
  const ChunkPair at(job.region);
  Values<Deep> values[2];
  read_values(job.pixels, at.x, at.y, values);
  u32 matches[2];
  compare_chunks<Deep, true>(job.region, job.comparison, at, values, matches);
  u16* halves = reinterpret_cast<u16*>(job.matches + bits_index(job.region, at.column(), at.region_row(0)));
  halves[at.chunk % 2] = matches[0];
  halves[at.chunk % 2 + TILE] = matches[1];
}

KERNEL(TILE_THREADS) compare_pixels(const CompareJob job) {
  if (job.pixels.is_deep) {
    compare_into_plane<true>(job);
  } else {
    compare_into_plane<false>(job);
  }
}

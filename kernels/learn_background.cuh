// Moves the background of a class with levels toward the frame, once the class's pixels are known.
#pragma once

#include "levels.cuh"

template <bool Deep>
DEVICE void learn_chunks(const LevelJob& job) {
  const Region& region = job.region;
  const ChunkPair at(region);
  Values<Deep> values[2];
  read_values(job.pixels, at.x, at.y, values);
  const u32 scale = job.normalizes ? scale_undoing(job.findings->lights[0], job.findings->lights[1]) : 0;
#pragma unroll
  for (u32 i = 0; i < 2; ++i) {
    if (!at.is_inside[i]) continue;
    const Values<Deep> bases = read_plane<Deep>(region, job.comparison.bases, at.x, at.y[i]);
    const u32 unlearned = job.unlearned ? job.unlearned[bits_index(region, at.column(), at.region_row(i))] : 0;
    u32 goals[CHUNK];
#pragma unroll
    for (u32 pixel = 0; pixel < CHUNK; ++pixel) {
      const u32 value = value_at(values[i], pixel), base = value_at(bases, pixel);
      goals[pixel] = unlearned >> (at.x % TILE + pixel) & 1 ? base
                     : job.normalizes                       ? normalized(job, scale, value, base)
                                                            : value;
    }
    adapt(region, job.comparison, at.x, at.y[i], bases, packed<Deep>(goals));
  }
}

KERNEL(TILE_THREADS) learn_background(const LevelJob job) {
  if (job.pixels.is_deep) {
    learn_chunks<true>(job);
  } else {
    learn_chunks<false>(job);
  }
}

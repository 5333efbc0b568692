// Turns a plane of levels into a class's matches, its weights and the values that go to the host.
#pragma once

#include "levels.cuh"

// A level matches if it lies outside `below` to `above`, and no farther from 0 than `farthest`.
struct LevelBounds {
  int above;
  int below;
  int farthest;

  METHOD explicit LevelBounds(const LevelJob& job) : farthest(((job.max + 1) << FRACTION_BITS) - 1) {
    const int UNREACHED = 1 << 28;
    int centre = 0, margin = job.min << FRACTION_BITS;
    if (job.follows_noise) {
      const u64 wanted = (u64{job.findings->deviation} * job.deviations + 0xffff) >> 16;
      centre = job.findings->median;
      margin = wanted < UNREACHED ? wanted : UNREACHED;
    } else if (job.comparison.picked) {
      const Bound picked = *job.comparison.picked;
      const u32 top_bit = job.pixels.is_deep ? 0x8000 : 0x80;
      margin = ((picked.is_low ? top_bit : 2 * top_bit) - (picked.addend & (2 * top_bit - 1))) << FRACTION_BITS;
    }
    above = job.comparison.polarity == DARKER ? UNREACHED : centre + margin - 1;
    below = job.comparison.polarity == LIGHTER ? -UNREACHED : centre - margin + 1;
  }

  METHOD bool hold(int level) const {
    return ((level > above) | (level < below)) & (level <= farthest) & (level >= -farthest);
  }
};

// Returns a bit for each pixel that matches.
template <bool Deep>
DEVICE u32 compare_chunk(const LevelJob& job, const LevelBounds& bounds, u32 x, u32 y) {
  int levels[CHUNK];
  read_levels<Deep>(job.region, job.levels, x, y, levels);
  u32 matches = 0;
#pragma unroll
  for (u32 pixel = 0; pixel < CHUNK; ++pixel) matches |= u32{bounds.hold(levels[pixel])} << pixel;
  if (!job.values && !job.comparison.weights) return matches;

  const u32 polarity = job.comparison.polarity;
  u32 wholes[CHUNK];
#pragma unroll
  for (u32 pixel = 0; pixel < CHUNK; ++pixel) {
    const u32 level = levels[pixel];
    wholes[pixel] = higher(polarity == DARKER ? 0 : level, polarity == LIGHTER ? 0 : 0 - level) >> FRACTION_BITS;
  }
  if (job.values) export_chunk(job, job.values, x, y, packed<true>(wholes));
  if (job.comparison.weights) {
    Values<Deep> weights = packed<Deep>(wholes);
#pragma unroll
    for (u32 i = 0; i < Values<Deep>::WORDS; ++i) weights.word[i] = distances<Deep>(weights.word[i], job.baseline);
    write_plane(job.region, job.comparison.weights, x, y, weights);
  }
  return matches;
}

KERNEL(TILE_THREADS) compare_levels(const LevelJob job) {
  const ChunkPair at(job.region);
  const LevelBounds bounds(job);
#pragma unroll
  for (u32 i = 0; i < 2; ++i) {
    u32 matches = 0;
    if (at.is_inside[i]) {
      matches = job.pixels.is_deep ? compare_chunk<true>(job, bounds, at.x, at.y[i])
                                   : compare_chunk<false>(job, bounds, at.x, at.y[i]);
    }
    if (!job.matches) continue;
    reinterpret_cast<u16*>(job.matches + bits_index(job.region, at.column(), at.region_row(i)))[at.chunk % 2] = matches;
  }
}

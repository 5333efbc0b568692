// Compares each pixel with a background, or with zero for a brightness class that needs its
// matches in a plane. It works on all the samples of a word at once.
#pragma once

#include "region.cuh"

enum Polarity { LIGHTER, DARKER, EITHER };

struct CompareJob {
  Pixels pixels;
  Region region;
  u32* matches;
  // A plane of values for the differences, or null.
  u8* weights;
  // At most one of these is set: a frozen background, or an adapting one with 16 bits of fraction.
  const u8* reference;
  u32* adapting;
  u32 rate;
  u32 polarity;
  Range differences;
};
static_assert(sizeof(CompareJob) == 168, "the host fills it");

// Returns the background of a chunk, and moves it toward the chunk's values.
template <bool Deep>
DEVICE Values<Deep> adapt(const CompareJob& job, u32 x, u32 y, const Values<Deep>& values) {
  Quad* stored = reinterpret_cast<Quad*>(job.adapting + (y * job.region.plane_width + x));
  u32 state[CHUNK];
  read_quads(stored, state);
  Values<Deep> background;
#pragma unroll
  for (u32 i = 0; i < Values<Deep>::WORDS; ++i) {
    const u32 at = i * (CHUNK / Values<Deep>::WORDS),
              pair = __byte_perm(state[at], state[at + 1], Deep ? 0x7632 : 0x62);
    background.word[i] = Deep ? pair : __byte_perm(pair, __byte_perm(state[at | 2], state[at | 3], 0x62), 0x5410);
  }
  const u32 in_roi = roi_columns(job.region, (x - job.region.tiles_x) / TILE) >> x % TILE;
#pragma unroll
  for (u32 pixel = 0; pixel < CHUNK; ++pixel) {
    if (in_roi >> pixel & 1) state[pixel] += (value_at(values, pixel) - (state[pixel] >> 16)) * job.rate;
  }
  write_quads(stored, state);
  return background;
}

// Sets the top bit of each sample of `a` that is at least that of `b`, and no other bit.
template <bool Deep>
DEVICE u32 flag_at_least(u32 a, u32 b) {
  const u32 tops = Deep ? 0x80008000u : 0x80808080u, by_lower_bits = (a | tops) - (b & ~tops);
  return ((a & ~b) | (~(a ^ b) & by_lower_bits)) & tops;
}

// Turns the values into their differences, 0 on the wrong side of the background. Returns a bit
// for each that was not on that side.
template <bool Deep>
DEVICE u32 subtract(u32 polarity, const Values<Deep>& background, Values<Deep>& values) {
  Values<Deep> flags;
#pragma unroll
  for (u32 i = 0; i < Values<Deep>::WORDS; ++i) {
    const u32 value = values.word[i], base = background.word[i];
    flags.word[i] = flag_at_least<Deep>(polarity == DARKER ? base : value, polarity == LIGHTER ? base : value);
    const u32 kept = flags.word[i] | (flags.word[i] - (flags.word[i] >> (Deep ? 15 : 7)));
    values.word[i] = distances<Deep>(value, base) & kept;
  }
  return gather_flags(flags);
}

template <bool Deep>
DEVICE void compare_chunks(const CompareJob& job) {
  const Region& region = job.region;
  const ChunkPair at(region);
  Values<Deep> values[2];
  read_values(job.pixels, at.x, at.y, values);
  u32 on_right_side[2] = {~0u, ~0u}, matches[2];
#pragma unroll
  for (u32 i = 0; i < 2; ++i) {
    if (!at.is_inside[i] || !(job.reference || job.adapting)) continue;
    const Values<Deep> background =
        job.adapting ? adapt(job, at.x, at.y[i], values[i]) : read_plane<Deep>(region, job.reference, at.x, at.y[i]);
    on_right_side[i] = subtract(job.polarity, background, values[i]);
    if (job.weights) write_plane(region, job.weights, at.x, at.y[i], values[i]);
  }
  within(values, job.differences, matches);
#pragma unroll
  for (u32 i = 0; i < 2; ++i) {
    u16* halves = reinterpret_cast<u16*>(job.matches + bits_index(region, at.column(), at.region_row(i)));
    halves[at.chunk % 2] = matches[i] & on_right_side[i];
  }
}

KERNEL(TILE_THREADS) compare_pixels(const CompareJob job) {
  if (job.pixels.is_deep) {
    compare_chunks<true>(job);
  } else {
    compare_chunks<false>(job);
  }
}

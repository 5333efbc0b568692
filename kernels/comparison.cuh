// Compares values with fixed bounds, with Otsu's threshold, or with a background. It works on all the samples of a
// word at once.
#pragma once

#include "region.cuh"

// Moves a chunk of an adapting background toward the chunk's values. At a low rate its bases seldom change.
template <bool Deep>
DEVICE void adapt(const Region& region, const Comparison& with, u32 x, u32 y, const Values<Deep>& bases,
                  Values<Deep> values) {
  if (x < region.left || x + CHUNK > region.right) {
    const u32 in_roi = roi_columns(region, (x - region.tiles_x) / TILE) >> x % TILE;
#pragma unroll
    for (u32 pixel = 0; pixel < CHUNK; ++pixel) {
      const u32 word = pixel * Values<Deep>::WORDS / CHUNK,
                sample = Deep ? 0xffffu << pixel % 2 * 16 : 0xffu << pixel % 4 * 8;
      if (!(in_roi >> pixel & 1)) values.word[word] = (values.word[word] & ~sample) | (bases.word[word] & sample);
    }
  }
  const u32 chunks = region.plane_width / CHUNK;
  Quad* stored = with.fractions + (2 * y * chunks + x / CHUNK);
  Quad fractions[2];
  read_quads(stored, fractions[0].word);
  read_quads(stored + chunks, fractions[1].word);
  u32 pairs[CHUNK / 2];
#pragma unroll
  for (u32 pair = 0; pair < CHUNK / 2; ++pair) {
    u32& two = fractions[pair / 4].word[pair % 4];
    u32 states[2];
#pragma unroll
    for (u32 i = 0; i < 2; ++i) {
      const u32 pixel = 2 * pair + i;
      // Above a base of one byte lies a copy of it, which no carry reaches.
      const u32 order = (Deep ? 0x5400 + 0x2200 * i : 0x4400 + 0x1100 * (pixel % 4)) + 0x10 + 0x22 * i;
      states[i] = __byte_perm(two, bases.word[pixel * Values<Deep>::WORDS / CHUNK], order) +
                  (value_at(values, pixel) - value_at(bases, pixel)) * with.rate;
    }
    two = __byte_perm(states[0], states[1], 0x5410);
    pairs[pair] = __byte_perm(states[0], states[1], 0x7632);
  }
  write_quads(stored, fractions[0].word);
  write_quads(stored + chunks, fractions[1].word);
  Values<Deep> moved;
  u32 changes = 0;
#pragma unroll
  for (u32 i = 0; i < Values<Deep>::WORDS; ++i) {
    moved.word[i] = Deep ? pairs[i] : __byte_perm(pairs[2 * i % 8], pairs[2 * i % 8 + 1], 0x6420);
    changes |= moved.word[i] ^ bases.word[i];
  }
  if (changes) write_plane(region, with.bases, x, y, moved);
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
  if (polarity == EITHER) {
#pragma unroll
    for (u32 i = 0; i < Values<Deep>::WORDS; ++i) values.word[i] = distances<Deep>(values.word[i], background.word[i]);
    return ~0u;
  }
  // Complements compare the other way round.
  const u32 flip = polarity == DARKER ? ~0u : 0;
  Values<Deep> flags;
#pragma unroll
  for (u32 i = 0; i < Values<Deep>::WORDS; ++i) {
    const u32 value = values.word[i], base = background.word[i];
    flags.word[i] = flag_at_least<Deep>(value ^ flip, base ^ flip);
    const u32 kept = flags.word[i] | (flags.word[i] - (flags.word[i] >> (Deep ? 15 : 7)));
    values.word[i] = distances<Deep>(value, base) & kept;
  }
  return gather_flags(flags);
}

// In the low half of each of `matches`, a bit for each pixel of a chunk that matches.
template <bool Deep, bool MayAdapt>
DEVICE void compare_chunks(const Region& region, const Comparison& with, const ChunkPair& at,
                           const Values<Deep> (&values)[2], u32 (&matches)[2]) {
  if (with.against == FIXED_BOUNDS) return within(values, with.range, matches);
  Range range = with.range;
  Values<Deep> compared[2] = {values[0], values[1]};
  u32 on_right_side[2] = {~0u, ~0u};
  if (with.against == PICKED_BOUND) {
    range.from = *with.picked;
  } else {
    // A thread outside the ROI must not read what another is moving.
    Values<Deep> bases[2] = {values[0], values[1]};
#pragma unroll
    for (u32 i = 0; i < 2; ++i) {
      if (!MayAdapt || at.is_inside[i]) bases[i] = read_plane<Deep>(region, with.bases, at.x, at.y[i]);
    }
#pragma unroll
    for (u32 i = 0; i < 2; ++i) {
      if (MayAdapt && with.fractions && at.is_inside[i]) adapt(region, with, at.x, at.y[i], bases[i], values[i]);
      on_right_side[i] = subtract(with.polarity, bases[i], compared[i]);
      if (with.weights && at.is_inside[i]) write_plane(region, with.weights, at.x, at.y[i], compared[i]);
    }
  }
  within(compared, range, matches);
  matches[0] &= on_right_side[0];
  matches[1] &= on_right_side[1];
}

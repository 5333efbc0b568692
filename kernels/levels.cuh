// What the kernels share that compare a class by its levels: its smoothed values less their bases, signed and in
// 128ths. src/backend/leveling.rs has the constants, and src/backend/cuda/levels.rs mirrors the structures.
#pragma once

#include "comparison.cuh"

const u32 FRACTION_BITS = 7;
const u32 SCALE_BITS = 12;

// What is found of a whole frame. It stays on the GPU for the kernels that follow.
struct __align__(8) Findings {
  int median;
  u32 deviation;
  // Bin 0 of the next round holds the levels that shift down to `origin`.
  int origin;
  u32 shift;
  // What a value's light, its height above black, is multiplied by to match the background's. In 4096ths.
  u32 scale;
  // Zero between kernels.
  u32 finished_blocks;
  // Of the sampled values that are learned, and of their bases.
  u64 lights[2];
};

struct LevelJob {
  Pixels pixels;
  Region region;
  // Its range is not used. Without a background it has no bases, and without Otsu's method nothing is picked.
  Comparison comparison;
  // A plane of values with 16 bits for each byte of a sample.
  u8* levels;
  Findings* findings;
  // All zero between kernels.
  u32* histogram;
  // Planes of bits, or null.
  u32* matches;
  const u32* unlearned;
  // Null, or the planes that go to the host, whose rows have no padding.
  u16* values;
  u16* differences;
  u32 frame_width;
  u32 bits;
  u32 black;
  u32 white;
  u32 passes;
  u32 normalizes;
  // The rows over which noise and brightness are judged.
  u32 first_row;
  u32 row_step;
  u32 row_count;
  u32 round;
  u32 least_deviation;
  // If set, the margin is `deviations` 65536ths of the frame's deviation, and counts from its median.
  u32 follows_noise;
  u32 deviations;
  // In whole samples.
  u32 min;
  u32 max;
  u32 baseline;
};
static_assert(sizeof(Findings) == 40 && sizeof(LevelJob) == 296, "the host fills these");

// Packs the low bytes of a chunk's numbers or, if Deep, their low halves.
template <bool Deep, typename Number>
DEVICE Values<Deep> packed(const Number (&numbers)[CHUNK]) {
  Values<Deep> values;
#pragma unroll
  for (u32 i = 0; i < Values<Deep>::WORDS; ++i) {
    values.word[i] =
        Deep ? __byte_perm(numbers[2 * i], numbers[2 * i + 1], 0x5410)
             : __byte_perm(__byte_perm(numbers[4 * i % CHUNK], numbers[4 * i % CHUNK + 1], 0x40),
                           __byte_perm(numbers[4 * i % CHUNK + 2], numbers[4 * i % CHUNK + 3], 0x40), 0x5410);
  }
  return values;
}

template <bool Deep>
DEVICE Quad* levels_at(const Region& region, u8* levels, u32 x, u32 y) {
  return reinterpret_cast<Quad*>(levels + 2 * plane_offset<Deep>(region, x, y));
}

template <bool Deep>
DEVICE void read_levels(const Region& region, u8* plane, u32 x, u32 y, int (&levels)[CHUNK]) {
  u32 words[Deep ? CHUNK : CHUNK / 2];
  read_quads(levels_at<Deep>(region, plane, x, y), words);
#pragma unroll
  for (u32 pixel = 0; pixel < CHUNK; ++pixel) {
    const u32 word = words[Deep ? pixel : pixel / 2];
    levels[pixel] = Deep ? static_cast<int>(word) : static_cast<int>(pixel % 2 ? word : word << 16) >> 16;
  }
}

template <bool Deep>
DEVICE void write_levels(const Region& region, u8* plane, u32 x, u32 y, const int (&levels)[CHUNK]) {
  const u32 WORDS = 2 * Values<Deep>::WORDS;
  u32 words[WORDS];
#pragma unroll
  for (u32 i = 0; i < WORDS; ++i) {
    words[i] = Deep ? levels[i] : __byte_perm(levels[2 * i % CHUNK], levels[2 * i % CHUNK + 1], 0x5410);
  }
  write_quads(levels_at<Deep>(region, plane, x, y), words);
}

// Writes a chunk to a plane that goes to the host.
DEVICE void export_chunk(const LevelJob& job, u16* plane, u32 x, u32 y, const Values<true>& halves) {
  const u32 first = y * job.frame_width + x;
  if (first % 8 == 0 && x + CHUNK <= job.frame_width)
    return write_quads(reinterpret_cast<Quad*>(plane + first), halves.word);
#pragma unroll
  for (u32 pixel = 0; pixel < CHUNK; ++pixel) {
    if (x + pixel < job.frame_width) plane[first + pixel] = value_at(halves, pixel);
  }
}

DEVICE u32 light_of(const LevelJob& job, u32 value) { return larger(value, job.black) - job.black; }

// The scale that brings `light` to `base_light`, as far as 16 bits do.
DEVICE u32 scale_undoing(u64 light, u64 base_light) {
  if (light == 0) return base_light ? 0xffff : 1 << SCALE_BITS;
  const u64 scale = ((base_light << SCALE_BITS) + light / 2) / light;
  return scale < 0xffff ? scale : 0xffff;
}

// What a value would be in the background's light. A clipped one is never darker than its base.
DEVICE u32 normalized(const LevelJob& job, u32 scale, u32 value, u32 base) {
  const u32 light = (light_of(job, value) * scale + (1 << (SCALE_BITS - 1))) >> SCALE_BITS;
  const u32 scaled = smaller(smaller(value, job.black) + light, larger(job.white, base));
  return value >= job.white ? larger(scaled, base) : scaled;
}

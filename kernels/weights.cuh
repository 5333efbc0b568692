// Tallies the pixels of a weighted class, from the values that its block has staged.
#pragma once

#include "colors.cuh"
#include "staging.cuh"
#include "tallies.cuh"

DEVICE u32 bytes_of_four(const Values<false>& weights, u32 four, u32) { return weights.word[four]; }

DEVICE u32 bytes_of_four(const Values<true>& weights, u32 four, u32 byte) {
  return __byte_perm(weights.word[2 * four], weights.word[2 * four + 1], 0x6420 + 0x1111 * byte);
}

template <bool Deep>
DEVICE Values<Deep> staged_half_row(const Job& job, u32 y, u32 half) {
  Values<Deep> values;
  read_quads(staged_values<Deep>(job, y, threadIdx.x / WARP * 2 + half), values.word);
  return values;
}

// The clipped pixels of this lane's row of a tile. Colours are read again here, so that empty tiles never pay for them.
template <bool Deep>
DEVICE u32 clipped_pixels(const Job& job, u32 tile_x, u32 tile_y) {
  const u32 y = smaller(tile_y + this_lane(), job.region.bottom - 1);
  u32 clipped = 0;
#pragma unroll 1
  for (u32 half = 0; half < 2; ++half) {
    const u32 x = smaller(tile_x + half * CHUNK, job.region.last_chunk);
    const u32 bits = job.colors.model == NO_COLOR
                         ? at_least(staged_half_row<Deep>(job, this_lane(), half), job.pixels.saturation)
                         : clipped_colors<Deep>(job.pixels, job.colors, x, y);
    clipped = __funnelshift_r(clipped, bits, CHUNK);
  }
  return clipped;
}

// One byte of each pixel's weight.
struct Weighted {
  typedef WeightedTally Sums;

  const Job& job;
  const Class& of;
  u32 tile_x;
  u32 tile_y;
  u32 byte;
  // In this lane's row.
  u32 clipped;

  template <bool Deep>
  METHOD void read_row(u32 y, u32 (&bytes)[TILE / 4]) const {
#pragma unroll
    for (u32 half = 0; half < 2; ++half) {
      Values<Deep> weights;
      if (of.comparison.weights) {
        weights = read_plane<Deep>(job.region, of.comparison.weights, tile_x + half * CHUNK,
                                   smaller(tile_y + y, job.region.bottom - 1));
      } else {
        weights = staged_half_row<Deep>(job, y, half);
#pragma unroll
        for (u32 i = 0; i < Values<Deep>::WORDS; ++i) weights.word[i] = distances<Deep>(weights.word[i], of.baseline);
      }
#pragma unroll
      for (u32 four = 0; four < 4; ++four) bytes[4 * half + four] = bytes_of_four(weights, four, byte);
    }
  }

  // All lanes call this together.
  METHOD Sums tally(u32 y, u32 pixels) const {
    u32 weights[TILE / 4];
    if (job.pixels.is_deep) {
      read_row<true>(y, weights);
    } else {
      read_row<false>(y, weights);
    }
    // The sum of w stays under 2¹³, so it shares a word with the sum of wx.
    u32 packed = 0, m20 = 0, m30 = 0;
#pragma unroll
    for (u32 four = 0; four < TILE / 4; ++four) {
      const u32 chosen = ((pixels >> 4 * four & 15) * 0x00204081u & 0x01010101u) * 255;
      const u32 bytes = weights[four] & chosen;
#pragma unroll
      for (u32 i = 0; i < 4; ++i) {
        const u32 x = 4 * four + i, weight = __byte_perm(bytes, 0, 0x4440 + i);
        packed += weight * (1 + (x << 13));
        m20 += weight * (x * x);
        m30 += weight * (x * x * x);
      }
    }
    const u32 m00 = packed & bits_below(13), m10 = packed >> 13, m01 = m00 * y, m11 = m10 * y, m02 = m01 * y;
    const u32 counts = __popc(pixels) + (pixels & shuffle(clipped, y) ? 0x10000u : 0);
    return Sums{{m00, m10, m01, m20, m11, m02, m30, m20 * y, m11 * y, m02 * y, counts}, pixels};
  }

  METHOD Sums tally_run(u32 y, u32 start, u32 last) const { return tally(y, (2u << last) - (1u << start)); }
  METHOD Sums tally_row(u32 pixels, bool) const { return tally(this_lane(), pixels); }
};

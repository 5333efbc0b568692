// Measures some pixels of each row of a tile, and adds up neighbouring rows.
//
// Everything here fits 32 bits: with weights of one byte, a tile's largest moment is 2.01e9.
// Weights of two bytes are measured a byte at a time.
#pragma once

#include "channels.cuh"
#include "staging.cuh"

// The sums of w, wx, wx² and wx³ along a row.
struct RowSums {
  u32 power[4];
};

// One byte of the weight of each pixel in this lane's row, and which of them are at full scale.
struct RowWeights {
  u32 bytes[TILE / 4];
  u32 saturated;
};

DEVICE u32 bytes_of_four(const Values<false>& weights, u32 four, u32) { return weights.word[four]; }

DEVICE u32 bytes_of_four(const Values<true>& weights, u32 four, u32 byte) {
  return __byte_perm(weights.word[2 * four], weights.word[2 * four + 1], 0x6420 + 0x1111 * byte);
}

template <bool Deep>
DEVICE RowWeights weigh_staged_row(const Job& job, const Class& of, u32 tile_x, u32 tile_y, u32 byte) {
  RowWeights row;
  u32 saturated[2];
#pragma unroll
  for (u32 half = 0; half < 2; ++half) {
    Values<Deep> values, weights;
    read_quads(staged_values<Deep>(job, this_lane(), threadIdx.x / WARP * 2 + half), values.word);
    saturated[half] = at_least(values, job.pixels.saturation);
    if (of.weights) {
      const u32 y = smaller(tile_y + this_lane(), job.region.bottom - 1);
      weights = read_plane<Deep>(job.region, of.weights, tile_x + half * CHUNK, y);
    } else {
#pragma unroll
      for (u32 i = 0; i < Values<Deep>::WORDS; ++i) weights.word[i] = distances<Deep>(values.word[i], of.baseline);
    }
#pragma unroll
    for (u32 four = 0; four < 4; ++four) row.bytes[4 * half + four] = bytes_of_four(weights, four, byte);
  }
  row.saturated = __byte_perm(saturated[0], saturated[1], 0x5410);
  if (job.colors.model != NO_COLOR && byte == 0) {
    const u32 y = smaller(tile_y + this_lane(), job.region.bottom - 1);
#pragma unroll 1
    for (u32 x = 0; x < smaller(TILE, job.region.right - tile_x); ++x) {
      row.saturated |= u32{is_clipped<Deep>(job.pixels, job.colors, tile_x + x, y)} << x;
    }
  }
  return row;
}

DEVICE RowWeights weigh_row(const Job& job, const Class& of, u32 tile_x, u32 tile_y, u32 byte) {
  return job.pixels.is_deep ? weigh_staged_row<true>(job, of, tile_x, tile_y, byte)
                            : weigh_staged_row<false>(job, of, tile_x, tile_y, byte);
}

// Stands in for RowWeights where every pixel weighs 1.
struct Unweighted {
  enum : u32 { saturated = 0 };
};

// With u = n(n - 1), the sums of x, x² and x³ below n are u/2, u(2n - 1)/6 and u²/4.
DEVICE RowSums sum_row(u32 pixels, const Unweighted&) {
  RowSums sums = {{static_cast<u32>(__popc(pixels)), 0, 0, 0}};
  while (pixels) {
    const u32 run = first_run(pixels);
    pixels ^= run;
    const u32 end = highest_bit(run) + 1, start = end - __popc(run);
    const u32 u_start = start * (start - 1), u_end = end * (end - 1);
    sums.power[1] += u_end - u_start;
    sums.power[2] += u_end * (2 * end - 1) - u_start * (2 * start - 1);
    sums.power[3] += (u_end - u_start) * (u_end + u_start);
  }
  return RowSums{{sums.power[0], sums.power[1] / 2, sums.power[2] / 6, sums.power[3] / 4}};
}

DEVICE RowSums sum_row(u32 pixels, const RowWeights& weights) {
  // The sum of w stays under 2¹³, so it shares a word with the sum of wx.
  u32 packed = 0, squares = 0, cubes = 0;
#pragma unroll
  for (u32 four = 0; four < TILE / 4; ++four) {
    const u32 chosen = ((pixels >> 4 * four & 15) * 0x00204081u & 0x01010101u) * 255;
    const u32 bytes = weights.bytes[four] & chosen;
#pragma unroll
    for (u32 i = 0; i < 4; ++i) {
      const u32 x = 4 * four + i, weight = __byte_perm(bytes, 0, 0x4440 + i);
      packed += weight * (1 + (x << 13));
      squares += weight * (x * x);
      cubes += weight * (x * x * x);
    }
  }
  return RowSums{{packed & bits_below(13), packed >> 13, squares, cubes}};
}

// Neighbouring lanes whose rows belong together.
struct Stack {
  bool is_head;
  // How many lanes of the stack come after this one.
  u32 lanes_after;
};

// A stack starts at each lane of `heads`, which includes lane 0.
DEVICE Stack stack_of(u32 heads) {
  const u32 lane = this_lane();
  return Stack{(heads >> lane & 1) != 0, lowest_bit((heads >> 1 | 0x80000000u) >> lane)};
}

// The head of each stack gets the piece made of the stack's `pixels`, less its tile's position.
template <typename Weights>
DEVICE Piece measure_stack(u32 pixels, const Weights& weights, const Stack& stack) {
  const u32 y = this_lane();
  const RowSums row = sum_row(pixels, weights);
  const u32 m01 = row.power[0] * y, m02 = m01 * y, m11 = row.power[1] * y;
  Piece piece = {
      {row.power[0], row.power[1], m01, row.power[2], m11, m02, row.power[3], row.power[2] * y, m11 * y, m02 * y},
      __popc(pixels) + (pixels & weights.saturated ? 0x10000u : 0),
      pixels,
      ballot(pixels != 0) & bits_through(stack.lanes_after) << y,
      ~(y * TILE + lowest_bit(pixels)),
      0,
      0};
#pragma unroll
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    const bool takes = distance <= stack.lanes_after;
    if (!any_lane(takes)) break;
    u32 moments[MOMENTS];
#pragma unroll
    for (u32 i = 0; i < MOMENTS; ++i) moments[i] = shuffle(piece.moments[i], y + distance);
    const u32 counts = shuffle(piece.counts, y + distance), columns = shuffle(piece.columns, y + distance);
    if (takes) {
#pragma unroll
      for (u32 i = 0; i < MOMENTS; ++i) piece.moments[i] += moments[i];
      piece.counts += counts;
      piece.columns |= columns;
    }
  }
  return piece;
}

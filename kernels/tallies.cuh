// Sums over some pixels of a tile, in that tile's coordinates.
//
// Everything here fits 32 bits: with weights of one byte, a tile's largest moment is 2.01e9.
// Weights of two bytes are measured a byte at a time.
#pragma once

#include "job.cuh"
#include "warp.cuh"

template <u32 Words>
struct Tally {
  enum : u32 { WORDS = Words };
  u32 sums[Words];
  // A bit for each column that holds a pixel.
  u32 columns;

  METHOD void operator+=(const Tally& other) {
#pragma unroll
    for (u32 i = 0; i < Words; ++i) sums[i] += other.sums[i];
    columns |= other.columns;
  }
};

template <u32 Words>
DEVICE Tally<Words> shuffle(Tally<Words> tally, u32 lane) {
#pragma unroll
  for (u32 i = 0; i < Words; ++i) tally.sums[i] = shuffle(tally.sums[i], lane);
  tally.columns = shuffle(tally.columns, lane);
  return tally;
}

// The sums of w, wx, wx² and wx³ along a row.
struct RowSums {
  u32 power[4];
};

// The moments, and then the pixels in the low half of a word and the saturated runs in its high half.
typedef Tally<MOMENTS + 1> WeightedTally;

// Without weights, six moments pair up in three words: m00 over m20, m11 over m10, and (m02 - m01) / 2 over m01.
// The third-order moments follow.
typedef Tally<7> PlainTally;
const u32 SECOND_ORDER_BITS = 19;
const u32 FIRST_ORDER_BITS = 14;

DEVICE PlainTally plain_tally(u32 y, u32 pixels, const RowSums& row) {
  const u32 yy = y * y, m01 = row.power[0] * y;
  return PlainTally{
      {row.power[2] + (row.power[0] << SECOND_ORDER_BITS), row.power[1] * (1 + (y << FIRST_ORDER_BITS)),
       m01 * (1 + ((y - 1) << (FIRST_ORDER_BITS - 1))), row.power[3], row.power[2] * y, row.power[1] * yy, m01 * yy},
      pixels};
}

DEVICE void unpack_plain(const u32* sums, u32 (&moments)[MOMENTS]) {
  moments[M00] = sums[0] >> SECOND_ORDER_BITS;
  moments[M20] = sums[0] & bits_below(SECOND_ORDER_BITS);
  moments[M11] = sums[1] >> FIRST_ORDER_BITS;
  moments[M10] = sums[1] & bits_below(FIRST_ORDER_BITS);
  moments[M01] = sums[2] & bits_below(FIRST_ORDER_BITS);
  moments[M02] = moments[M01] + 2 * (sums[2] >> FIRST_ORDER_BITS);
#pragma unroll
  for (u32 i = M30; i < MOMENTS; ++i) moments[i] = sums[i - M30 + 3];
}

// As Extent::area.
DEVICE u32 area_of(const PlainTally& tally) { return tally.sums[0] >> SECOND_ORDER_BITS; }

DEVICE u32 area_of(const WeightedTally& tally) {
  return (tally.sums[MOMENTS] & 0xffff) | (tally.sums[MOMENTS] >> 16 ? SATURATED : 0);
}

// `length` pixels that end at `last`. About their middle, the odd powers cancel.
DEVICE RowSums sum_run(u32 length, u32 last) {
  const u32 twice_middle = 2 * last + 1 - length, square = twice_middle * twice_middle;
  const u32 twice_sum = length * twice_middle, spread = length * length - 1 + square;
  // The product divides by 3, which leaves no remainder.
  return RowSums{{length, twice_sum / 2, length * (spread + 2 * square) / 4 * 0xaaaaaaabu, twice_sum * spread / 8}};
}

// Every pixel weighs 1.
struct Unweighted {
  typedef PlainTally Sums;

  METHOD Sums tally_run(u32 y, u32 start, u32 last) const {
    return plain_tally(y, (2u << last) - (1u << start), sum_run(last - start + 1, last));
  }

  // Of any pixels in this lane's row. If `is_run`, they lie side by side.
  METHOD Sums tally_row(u32 pixels, bool is_run) const {
    if (is_run) return plain_tally(this_lane(), pixels, sum_run(__popc(pixels), highest_bit(pixels)));
    RowSums row = {{0, 0, 0, 0}};
#pragma unroll 1
    for (u32 rest = pixels; rest;) {
      const u32 run = first_run(rest);
      const RowSums more = sum_run(__popc(run), highest_bit(run));
#pragma unroll
      for (u32 i = 0; i < 4; ++i) row.power[i] += more.power[i];
      rest ^= run;
    }
    return plain_tally(this_lane(), pixels, row);
  }
};

DEVICE PlainTally full_tile_tally() {
  // The sums of x, x² and x³ across a tile.
  const u32 s1 = 496, s2 = 10416, s3 = s1 * s1;
  return PlainTally{{TILE * s2 + (TILE * TILE << SECOND_ORDER_BITS), TILE * s1 + (s1 * s1 << FIRST_ORDER_BITS),
                     TILE * s1 + (TILE * (s2 - s1) / 2 << FIRST_ORDER_BITS), TILE * s3, s2 * s1, s2 * s1, TILE * s3},
                    ~0u};
}

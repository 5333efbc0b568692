// Sums the columns of the frame down to every eighth row, from which `compare_locally` starts its windows.
// All local classes share these sums.
#pragma once

#include "region.cuh"

// The sums start again in each section, so that those of bytes fit 16 bits.
const u32 GROUP_ROWS = 8;
const u32 SECTION_GROUPS = 16;
const u32 COLUMN_THREADS = 64;

// For a chunk. Those of bytes pair up: pixels 0 and 2 of each four, then 1 and 3.
template <bool Deep>
struct ColumnSums {
  enum : u32 { WORDS = 2 * Values<Deep>::WORDS };
  u32 word[WORDS];

  METHOD void add(const Values<Deep>& values) {
#pragma unroll
    for (u32 i = 0; i < Values<Deep>::WORDS; ++i) {
      word[2 * i] += __byte_perm(values.word[i], 0, Deep ? 0x4410 : 0x4240);
      word[2 * i + 1] += __byte_perm(values.word[i], 0, Deep ? 0x4432 : 0x4341);
    }
  }

  METHOD u32 at(u32 pixel) const {
    return Deep ? word[pixel % WORDS] : word[pixel / 4 * 2 + pixel % 2] >> pixel % 4 / 2 * 16 & 0xffff;
  }
};

// The ROI and all its windows.
struct Surroundings {
  // For each group of rows from `top`, and each chunk from `left`: the sums from its section's top through that group.
  Quad* sums;
  // Each pixel's value: the frame itself if it holds them as they are, in aligned rows; else a plane.
  u8* values;
  u32 stride;
  u32 fills_values;
  u32 chunks_across;
  // Left is a multiple of TILE; right and bottom are exclusive.
  u32 left;
  u32 top;
  u32 right;
  u32 bottom;

  template <bool Deep>
  METHOD Quad* values_at(u32 x, u32 y) const {
    return reinterpret_cast<Quad*>(values + (y * stride + x * (Deep ? 2 : 1)));
  }

  template <bool Deep>
  METHOD Quad* sums_at(u32 x, u32 group) const {
    return sums + (group * chunks_across + (x - left) / CHUNK) * (ColumnSums<Deep>::WORDS / 4);
  }
};

struct ColumnJob {
  Pixels pixels;
  Surroundings around;
};
static_assert(sizeof(ColumnJob) == 112, "the host fills it");

template <bool Deep>
DEVICE void sum_group(const ColumnJob& job) {
  const Surroundings& around = job.around;
  const u32 lane = this_lane(), chunk = (blockIdx.x * COLUMN_THREADS + threadIdx.x) / WARP * 2 + lane % 2;
  const u32 x = around.left + chunk * CHUNK, group = blockIdx.y * SECTION_GROUPS + lane / 2;
  const u32 first_y = around.top + group * GROUP_ROWS;
  const bool is_inside = x < around.right && first_y < around.bottom;
  ColumnSums<Deep> sums = {};
  // A last group that is cut short repeats its last row, and its sums are never read.
  if (is_inside && !around.fills_values) {
#pragma unroll
    for (u32 row = 0; row < GROUP_ROWS; ++row) {
      Values<Deep> values;
      read_quads(around.values_at<Deep>(x, smaller(first_y + row, around.bottom - 1)), values.word);
      sums.add(values);
    }
  } else if (is_inside) {
#pragma unroll 1
    for (u32 row = first_y; row < first_y + GROUP_ROWS; row += 2) {
      const u32 y[2] = {smaller(row, around.bottom - 1), smaller(row + 1, around.bottom - 1)};
      Values<Deep> values[2];
      read_values(job.pixels, x, y, values);
#pragma unroll
      for (u32 i = 0; i < 2; ++i) {
        sums.add(values[i]);
        write_quads(around.values_at<Deep>(x, y[i]), values[i].word);
      }
    }
  }
#pragma unroll
  for (u32 distance = 2; distance < WARP; distance *= 2) {
#pragma unroll
    for (u32 i = 0; i < ColumnSums<Deep>::WORDS; ++i) {
      const u32 above = shuffle(sums.word[i], lane - distance);
      if (lane >= distance) sums.word[i] += above;
    }
  }
  if (is_inside) write_quads(around.sums_at<Deep>(x, group), sums.word);
}

// A warp takes two chunks of a section, and a lane one group of one of them.
KERNEL(COLUMN_THREADS) sum_columns(const ColumnJob job) {
  if (job.pixels.is_deep) {
    sum_group<true>(job);
  } else {
    sum_group<false>(job);
  }
}

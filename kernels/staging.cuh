// Turns a block's pixels into rows of bits in shared memory.
#pragma once

#include "region.cuh"

// Holds a row of bits for each class and thread, then the block's values if any class is weighted.
extern __shared__ Quad staging[];

DEVICE u32* staged_rows(u32 class_index) { return reinterpret_cast<u32*>(staging) + class_index * TILE_THREADS; }

// One Quad of padding after each row spreads the rows over the banks.
template <bool Deep>
DEVICE Quad* staged_values(const Job& job, u32 row, u32 chunk) {
  const u32 quads = Values<Deep>::WORDS / 4;
  return staging + job.class_count * (TILE_THREADS / 4) + row * (CHUNKS_ACROSS * quads + 1) + chunk * quads;
}

// Afterwards each thread takes one row of one tile. Bits outside the ROI mean nothing.
template <bool Deep>
DEVICE void stage_block(const Job& job) {
  const ChunkPair at(job.region);
  Values<Deep> values[2];
  read_values(job.pixels, at.x, at.y, values);

  if (job.keeps_values) {
    write_quads(staged_values<Deep>(job, at.row, at.chunk), values[0].word);
    write_quads(staged_values<Deep>(job, at.row + TILE / 2, at.chunk), values[1].word);
  }
  const u32 half_row = (at.chunk / 2 * TILE + at.row) * 2 + at.chunk % 2;
  u32 class_index = 0;
#pragma unroll 1
  do {
    u32 matches[2];
    within(values, job.classes[class_index].values, matches);
    u16* halves = reinterpret_cast<u16*>(staged_rows(class_index));
    halves[half_row] = matches[0];
    halves[half_row + TILE] = matches[1];
  } while (++class_index < job.class_count);
}

// Turns a block's pixels into rows of bits in shared memory. It is the only code that reads the frame.
#pragma once

#include "pixels.cuh"
#include "warp.cuh"

const u32 TILE_THREADS = TILES_PER_BLOCK * WARP;
const u32 CHUNKS_ACROSS = TILES_PER_BLOCK * TILE / CHUNK;

// Holds a row of bits for each class and thread, then the block's values if any class is weighted.
extern __shared__ Quad staging[];

DEVICE u32* staged_rows(u32 class_index) { return reinterpret_cast<u32*>(staging) + class_index * TILE_THREADS; }

// One Quad of padding after each row spreads the rows over the banks.
template <bool Deep>
DEVICE Quad* staged_values(const Job& job, u32 row, u32 chunk) {
  const u32 quads = Values<Deep>::WORDS / 4;
  return staging + job.class_count * (TILE_THREADS / 4) + row * (CHUNKS_ACROSS * quads + 1) + chunk * quads;
}

// Threads read along rows, as memory prefers. Afterwards each takes one row of one tile.
template <bool Deep>
DEVICE void stage_block(const Job& job, u32 block_x, u32 block_y) {
  const u32 chunk = threadIdx.x % CHUNKS_ACROSS, row = threadIdx.x / CHUNKS_ACROSS;
  // Outside the ROI a thread reads its nearest chunk again; roi_row discards those bits.
  const u32 x = smaller(block_x + chunk * CHUNK, (job.right - 1) & ~(CHUNK - 1));
  const u32 y[2] = {smaller(block_y + row, job.bottom - 1), smaller(block_y + row + TILE / 2, job.bottom - 1)};
  Values<Deep> values[2];
  read_values(job.pixels, x, y, values);

  if (job.keeps_values) {
    write_quads(staged_values<Deep>(job, row, chunk), values[0].word);
    write_quads(staged_values<Deep>(job, row + TILE / 2, chunk), values[1].word);
  }
  const u32 half_row = (chunk / 2 * TILE + row) * 2 + chunk % 2;
  u32 class_index = 0;
#pragma unroll 1
  do {
    const Class& of = job.classes[class_index];
    u32 matches[2] = {at_least(values[0], of.from), at_least(values[1], of.from)};
    if (of.has_max) {
      matches[0] &= ~at_least(values[0], of.beyond);
      matches[1] &= ~at_least(values[1], of.beyond);
    }
    u16* halves = reinterpret_cast<u16*>(staged_rows(class_index));
    halves[half_row] = matches[0];
    halves[half_row + TILE] = matches[1];
  } while (++class_index < job.class_count);
}

// The pixels of this lane's row that lie in the ROI.
DEVICE u32 roi_row(const Job& job, u32 tile_x, u32 tile_y) {
  if (tile_x >= job.right || tile_y + this_lane() >= job.bottom) return 0;
  return ~0u << (larger(job.left, tile_x) - tile_x) & ~0u >> (tile_x + TILE - smaller(job.right, tile_x + TILE));
}

// Turns a block's pixels into rows of bits in shared memory.
#pragma once

#include "comparison.cuh"

// Holds a row of bits for each class and thread, then the block's values if any class is weighted.
extern __shared__ Quad staging[];

DEVICE u32* staged_rows(u32 class_index) { return reinterpret_cast<u32*>(staging) + class_index * TILE_THREADS; }

// One Quad of padding after each row spreads the rows over the banks.
template <bool Deep>
DEVICE Quad* staged_values(const Job& job, u32 row, u32 chunk) {
  const u32 quads = Values<Deep>::WORDS / 4;
  return staging + job.class_count * (TILE_THREADS / 4) + row * (CHUNKS_ACROSS * quads + 1) + chunk * quads;
}

DEVICE void stage_matches(u32 class_index, const ChunkPair& at, const u32 (&matches)[2]) {
  u16* halves = reinterpret_cast<u16*>(staged_rows(class_index)) + ((at.chunk / 2 * TILE + at.row) * 2 + at.chunk % 2);
  halves[0] = matches[0];
  halves[TILE] = matches[1];
}

template <bool Deep, bool Weighs>
DEVICE void stage_chunks(const Job& job, u32 class_count) {
  const ChunkPair at(job.region);
  Values<Deep> values[2];
  read_values(job.pixels, at.x, at.y, values);

  if (Weighs && job.keeps_values) {
    write_quads(staged_values<Deep>(job, at.row, at.chunk), values[0].word);
    write_quads(staged_values<Deep>(job, at.row + TILE / 2, at.chunk), values[1].word);
  }
  u32 class_index = 0;
#pragma unroll 1
  do {
    const Class& of = job.classes[class_index];
    if (Weighs && of.matches) continue;
    u32 matches[2];
    compare_chunks<Deep, false>(job.region, of.comparison, at, values, matches);
    stage_matches(class_index, at, matches);
  } while (++class_index < class_count);
}

// Afterwards each thread takes one row of one tile. Bits outside the ROI mean nothing.
template <bool Weighs>
DEVICE void stage_block(const Job& job, u32 class_count) {
  if (job.pixels.is_deep) {
    stage_chunks<true, Weighs>(job, class_count);
  } else {
    stage_chunks<false, Weighs>(job, class_count);
  }
  __syncthreads();
}

// The same for a plain job, with none of the choices. In a sparse frame this is most of the work.
DEVICE void stage_plain_block(const Job& job) {
  const ChunkPair at(job.region);
  Values<false> values[2];
  read_plain_bytes(job.pixels, at.x, at.y, values);
  const Range& range = job.classes[0].comparison.range;
  u32 matches[2];
  // A known `is_low` saves an operation on each word.
  if (range.has_max) {
    within(values, range, matches);
  } else if (range.from.is_low) {
    within(values, Range{{range.from.addend, ~0u}, {}, 0}, matches);
  } else {
    within(values, Range{{range.from.addend, 0}, {}, 0}, matches);
  }
  stage_matches(0, at, matches);
  __syncthreads();
}

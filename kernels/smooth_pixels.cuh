// Fills a plane with the levels of the frame's values, or of their differences from a background.
//
// A block takes TILES_PER_BLOCK tiles. It stages them with their surroundings in shared memory, and smooths them down
// the columns and then along the rows. The sums are exact, and are rounded down once.
#pragma once

#include "levels.cuh"

const u32 SMOOTH_THREADS = CHUNKS_ACROSS * TILE;
// As far as the most passes reach.
const u32 HALO = 4;
const u32 STAGED_ROWS = TILE + 2 * HALO;
// Columns count from the chunk before the block's first. Only those within the halo are used.
const u32 FIRST_STAGED_COLUMN = CHUNK - HALO;
const u32 STAGED_COLUMNS = CHUNKS_ACROSS * CHUNK + 2 * HALO;
// With an entry of padding for each chunk, this gives each lane a bank of its own.
const u32 STAGED_PITCH = 168;

// Signed numbers, held unsigned because those outside the ROI may be anything, and wrap.
__shared__ u32 staged_numbers[STAGED_ROWS * STAGED_PITCH];

DEVICE u32& staged_number(u32 row, u32 column) { return staged_numbers[row * STAGED_PITCH + column + column / CHUNK]; }

// Folds `place` back to where it is from `first` up to `end`, about the outermost of those.
DEVICE u32 mirrored(int place, u32 first, u32 end) {
  const int last = end - 1 - first;
  int offset = place - static_cast<int>(first);
  if (offset < 0) offset = -offset;
#pragma unroll 1
  while (offset > last && last > 0) offset = offset > 2 * last ? offset - 2 * last : 2 * last - offset;
  return first + lower(offset, last);
}

// Each thread stages a chunk of two rows.
template <bool Deep>
DEVICE void stage_numbers(const LevelJob& job, u32 block_x, u32 block_y) {
  const Region& region = job.region;
  const u32 chunk = threadIdx.x % (CHUNKS_ACROSS + 2), first_row = threadIdx.x / (CHUNKS_ACROSS + 2);
  // Left of the frame this wraps, and so lies past the last chunk.
  const u32 x = block_x + chunk * CHUNK - CHUNK;
  if (first_row >= STAGED_ROWS / 2 || x > region.last_chunk || x + CHUNK <= region.left) return;
  const u32 rows[2] = {first_row, first_row + STAGED_ROWS / 2};
  const u32 y[2] = {mirrored(block_y + rows[0] - HALO, region.top, region.bottom),
                    mirrored(block_y + rows[1] - HALO, region.top, region.bottom)};
  Values<Deep> values[2];
  read_values(job.pixels, x, y, values);
  const u32 scale = job.normalizes ? job.findings->scale : 0;
  // Fewer than two passes leave too few bits after the point.
  const u32 shift = job.passes == 0 ? FRACTION_BITS : job.passes == 1 ? FRACTION_BITS - 3 : 0;
#pragma unroll
  for (u32 i = 0; i < 2; ++i) {
    Values<Deep> bases = {};
    if (job.comparison.bases) bases = read_plane<Deep>(region, job.comparison.bases, x, y[i]);
    u32 numbers[CHUNK];
#pragma unroll
    for (u32 pixel = 0; pixel < CHUNK; ++pixel) numbers[pixel] = value_at(values[i], pixel);
    if (job.normalizes) {
#pragma unroll
      for (u32 pixel = 0; pixel < CHUNK; ++pixel)
        numbers[pixel] = normalized(job, scale, numbers[pixel], value_at(bases, pixel));
    }
#pragma unroll
    for (u32 pixel = 0; pixel < CHUNK; ++pixel) {
      numbers[pixel] -= value_at(bases, pixel);
      if (pixel < HALO || chunk <= CHUNKS_ACROSS)
        staged_number(rows[i], chunk * CHUNK + pixel) = numbers[pixel] << shift;
    }
    const bool is_own = chunk - 1 < CHUNKS_ACROSS && rows[i] - HALO < TILE && block_y + rows[i] - HALO < region.bottom;
    if (job.differences && is_own) {
#pragma unroll
      for (u32 pixel = 0; pixel < CHUNK; ++pixel) numbers[pixel] = higher(lower(numbers[pixel], 0x7fff), -0x8000);
      export_chunk(job, job.differences, x, y[i], packed<true>(numbers));
    }
  }
}

// Each pass of [1 2 1] spoils one more number at either end.
template <u32 Count>
DEVICE void add_neighbours(u32 (&numbers)[Count], u32 passes) {
#pragma unroll 1
  for (u32 pass = 0; pass < passes; ++pass) {
    u32 before = numbers[0] + numbers[1];
#pragma unroll
    for (u32 i = 1; i < Count - 1; ++i) {
      const u32 after = numbers[i] + numbers[i + 1];
      numbers[i] = before + after;
      before = after;
    }
  }
}

DEVICE void smooth_column(const LevelJob& job, u32 column) {
  u32 numbers[STAGED_ROWS];
#pragma unroll
  for (u32 row = 0; row < STAGED_ROWS; ++row) numbers[row] = staged_number(row, column);
  add_neighbours(numbers, job.passes);
#pragma unroll
  for (u32 row = HALO; row < HALO + TILE; ++row) staged_number(row, column) = numbers[row];
}

DEVICE void smooth_chunk(const LevelJob& job, u32 block_x, u32 chunk, u32 row, int (&levels)[CHUNK]) {
  const Region& region = job.region;
  const u32 x = block_x + chunk * CHUNK;
  u32 numbers[CHUNK + 2 * HALO];
  if (x >= region.left + HALO && x + CHUNK + HALO <= region.right) {
#pragma unroll
    for (u32 i = 0; i < CHUNK + 2 * HALO; ++i) numbers[i] = staged_number(row, chunk * CHUNK + FIRST_STAGED_COLUMN + i);
  } else {
#pragma unroll
    for (u32 i = 0; i < CHUNK + 2 * HALO; ++i) {
      // Only pixels outside the ROI ask for a column that is not staged.
      const u32 column = mirrored(x + i - HALO, region.left, region.right) + HALO - block_x;
      numbers[i] = staged_number(row, FIRST_STAGED_COLUMN + smaller(column, STAGED_COLUMNS - 1));
    }
  }
  add_neighbours(numbers, larger(job.passes, 1) - 1);
  const u32 shift = larger(4 * job.passes, FRACTION_BITS + 1) - (FRACTION_BITS + 1);
#pragma unroll
  for (u32 pixel = 0; pixel < CHUNK; ++pixel) {
    // The last pass is halved, as its sum may be a bit too long.
    const u32 sides = static_cast<int>(numbers[HALO + pixel - 1] + numbers[HALO + pixel + 1]) >> 1;
    levels[pixel] = static_cast<int>(numbers[HALO + pixel] + (job.passes ? sides : 0)) >> shift;
  }
}

KERNEL(SMOOTH_THREADS) smooth_pixels(const LevelJob job) {
  const Region& region = job.region;
  const u32 block_x = region.tiles_x + blockIdx.x * CHUNKS_ACROSS * CHUNK, block_y = region.top + blockIdx.y * TILE;
  if (job.pixels.is_deep) {
    stage_numbers<true>(job, block_x, block_y);
  } else {
    stage_numbers<false>(job, block_x, block_y);
  }
  __syncthreads();
  if (job.passes && threadIdx.x < STAGED_COLUMNS) smooth_column(job, FIRST_STAGED_COLUMN + threadIdx.x);
  __syncthreads();

  const u32 chunk = threadIdx.x % CHUNKS_ACROSS, row = threadIdx.x / CHUNKS_ACROSS;
  const u32 x = block_x + chunk * CHUNK, y = block_y + row;
  if (x > region.last_chunk || y >= region.bottom) return;
  int levels[CHUNK];
  smooth_chunk(job, block_x, chunk, HALO + row, levels);
  if (job.pixels.is_deep) {
    write_levels<true>(region, job.levels, x, y, levels);
  } else {
    write_levels<false>(region, job.levels, x, y, levels);
  }
}

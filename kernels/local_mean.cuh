// Compares each pixel with the mean of its window, at a cost that does not depend on the window.
//
// Two kernels build an integral image, which all local classes share. Its sums may wrap: only a
// window's own sum has to fit.
#pragma once

#include "compare_pixels.cuh"

const u32 ROW_SCAN_THREADS = 128;
const u32 COLUMN_SCAN_THREADS = 512;
const u32 COLUMN_SCAN_WARPS = COLUMN_SCAN_THREADS / WARP;
// A lane compares this many pixels of one column.
const u32 LOCAL_ROWS = 8;

// Entry (i, j) is the sum of the pixels from (left, top) up to, and without, (left + i, top + j).
struct Integral {
  // u64 if is_wide, else u32.
  void* sums;
  u32 is_wide;
  // Entries in a row: a multiple of WARP.
  u32 pitch;
  // The ROI and all its windows. Left is a multiple of CHUNK; right and bottom are exclusive.
  u32 left;
  u32 top;
  u32 right;
  u32 bottom;
};

struct IntegrateJob {
  Pixels pixels;
  Region region;
  Integral integral;
  // A plane that gets the pixels' values, so that they are unpacked once.
  u8* values;
};

struct LocalJob {
  IntegrateJob shared;
  u32* matches;
  // A plane of values for the differences, or null.
  u8* weights;
  u32 radius;
  u32 polarity;
  u32 min_difference;
  u32 max_difference;
};
static_assert(sizeof(IntegrateJob) == 144 && sizeof(LocalJob) == 176, "the host fills them");

DEVICE void store_row_sums(const Integral& integral, u32 at, const u32 (&sums)[CHUNK]) {
  if (!integral.is_wide) return write_quads(reinterpret_cast<Quad*>(static_cast<u32*>(integral.sums) + at), sums);
  Quad* to = reinterpret_cast<Quad*>(static_cast<u64*>(integral.sums) + at);
#pragma unroll
  for (u32 i = 0; i < CHUNK / 2; ++i) to[i] = Quad{{sums[2 * i], 0, sums[2 * i + 1], 0}};
}

template <bool Deep>
DEVICE void scan_rows(const IntegrateJob& job, u32 first_y) {
  const Integral& integral = job.integral;
  const u32 y[2] = {first_y, smaller(first_y + 1, integral.bottom - 1)};
  u32 carried[2] = {0, 0};
#pragma unroll 1
  for (u32 start = 0; start < integral.pitch; start += WARP * CHUNK) {
    const u32 entry = start + this_lane() * CHUNK, x = integral.left + entry;
    Values<Deep> values[2];
    read_values(job.pixels, smaller(x, (integral.right - 1) & ~(CHUNK - 1)), y, values);
#pragma unroll
    for (u32 i = 0; i < 2; ++i) {
      u32 sums[CHUNK], total = 0;
#pragma unroll
      for (u32 pixel = 0; pixel < CHUNK; ++pixel) {
        sums[pixel] = total;
        total += value_at(values[i], pixel);
      }
      const u32 through = carried[i] + running_total(total);
      carried[i] = shuffle(through, WARP - 1);
#pragma unroll
      for (u32 pixel = 0; pixel < CHUNK; ++pixel) sums[pixel] += through - total;
      if (entry < integral.pitch) store_row_sums(integral, (y[i] - integral.top) * integral.pitch + entry, sums);
      if (x < integral.right) write_plane(job.region, job.values, x, y[i], values[i]);
    }
  }
}

// A warp takes two rows, and leaves in each entry the sum of the row's pixels before it.
KERNEL(ROW_SCAN_THREADS) integrate_rows(const IntegrateJob job) {
  const u32 first_y = job.integral.top + (blockIdx.x * ROW_SCAN_THREADS + threadIdx.x) / WARP * 2;
  if (first_y >= job.integral.bottom) return;
  if (job.pixels.is_deep) {
    scan_rows<true>(job, first_y);
  } else {
    scan_rows<false>(job, first_y);
  }
}

__shared__ u64 band_totals[COLUMN_SCAN_WARPS][WARP];

template <typename Sum>
DEVICE void scan_columns(const Integral& integral) {
  const u32 BATCH = 8;
  const u32 band = threadIdx.x / WARP, rows = integral.bottom - integral.top + 1;
  const u32 band_rows = (rows + COLUMN_SCAN_WARPS - 1) / COLUMN_SCAN_WARPS;
  const u32 first = band * band_rows, end = smaller(first + band_rows, rows);
  Sum* column = static_cast<Sum*>(integral.sums) + blockIdx.x * WARP + this_lane();
  Sum total = 0;
#pragma unroll 8
  for (u32 row = first; row < end; ++row) total += column[row * integral.pitch];
  band_totals[band][this_lane()] = total;
  __syncthreads();
  total = 0;
  for (u32 above = 0; above < band; ++above) total += static_cast<Sum>(band_totals[above][this_lane()]);
#pragma unroll 1
  for (u32 row = first; row < end; row += BATCH) {
    // A store would keep the compiler from asking early for the loads after it.
    Sum batch[BATCH];
#pragma unroll
    for (u32 i = 0; i < BATCH; ++i) batch[i] = row + i < end ? column[(row + i) * integral.pitch] : 0;
#pragma unroll
    for (u32 i = 0; i < BATCH; ++i) {
      if (row + i < end) column[(row + i) * integral.pitch] = total;
      total += batch[i];
    }
  }
}

// A block takes 32 columns, and each of its warps a band of rows.
KERNEL(COLUMN_SCAN_THREADS) integrate_columns(const IntegrateJob job) {
  if (job.integral.is_wide) {
    scan_columns<u64>(job.integral);
  } else {
    scan_columns<u32>(job.integral);
  }
}

template <typename Sum, typename Value>
DEVICE void compare_with_means(const LocalJob& job) {
  const Region& region = job.shared.region;
  const Integral& integral = job.shared.integral;
  const u32 column = blockIdx.x * TILES_PER_BLOCK + threadIdx.x / WARP, first_row = blockIdx.y * LOCAL_ROWS;
  const u32 own_x = region.tiles_x + column * TILE + this_lane(),
            x = smaller(larger(own_x, region.left), region.right - 1);
  const u32 left = larger(x, job.radius) - job.radius, right = smaller(x + job.radius + 1, integral.right);
  const Sum* lefts = static_cast<const Sum*>(integral.sums) + (left - integral.left);
  const Sum* rights = lefts + (right - left);
  const Value* values = reinterpret_cast<const Value*>(job.shared.values);
  u32 rows[LOCAL_ROWS], areas[LOCAL_ROWS];
  // Each difference times its window's area, which keeps it whole.
  Sum scaled[LOCAL_ROWS];
#pragma unroll
  for (u32 i = 0; i < LOCAL_ROWS; ++i) {
    const u32 y = smaller(region.top + first_row + i, region.bottom - 1);
    const u32 top = larger(y, job.radius) - job.radius, bottom = smaller(y + job.radius + 1, integral.bottom);
    const u32 above = (top - integral.top) * integral.pitch, below = (bottom - integral.top) * integral.pitch;
    const Sum area = areas[i] = (right - left) * (bottom - top), own = values[y * region.plane_width + x] * area;
    const Sum window = rights[below] - lefts[below] - rights[above] + lefts[above];
    const bool is_on_right_side = job.polarity == LIGHTER ? own >= window : job.polarity == EITHER || own <= window;
    scaled[i] = !is_on_right_side ? 0 : own < window ? window - own : own - window;
    const Sum most = job.max_difference * area;
    rows[i] =
        is_on_right_side & (scaled[i] >= job.min_difference * area) & ((scaled[i] <= most) | (scaled[i] - most < area));
  }
#pragma unroll
  for (u32 i = 0; i < LOCAL_ROWS; ++i) rows[i] = ballot(rows[i]);
  if (this_lane() == 0) write_quads(reinterpret_cast<Quad*>(job.matches + bits_index(region, column, first_row)), rows);
  if (!job.weights || x != own_x) return;
#pragma unroll
  for (u32 i = 0; i < LOCAL_ROWS; ++i) {
    const u32 y = region.top + first_row + i;
    if (y < region.bottom) reinterpret_cast<Value*>(job.weights)[y * region.plane_width + x] = scaled[i] / areas[i];
  }
}

// A block takes LOCAL_ROWS rows of its tiles. Sums of 8-bit pixels are never wide.
KERNEL(TILE_THREADS) compare_locally(const LocalJob job) {
  if (!job.shared.pixels.is_deep) {
    compare_with_means<u32, u8>(job);
  } else if (job.shared.integral.is_wide) {
    compare_with_means<u64, u16>(job);
  } else {
    compare_with_means<u32, u16>(job);
  }
}

// Takes the mean of each pixel's window from its level.
#pragma once

#include "compare_locally.cuh"
#include "levels.cuh"

struct MeanJob {
  // Only the shape of its windows and bands is used.
  LocalJob local;
  u8* levels;
  // Whether a window's sum needs 64 bits.
  u32 is_wide;
};
static_assert(sizeof(MeanJob) == 160, "the host fills it");

DEVICE int sign_of(u32 number) { return lower(higher(number, -1), 1); }

// The mean in 64ths, and then a bit that says whether something was left over.
template <typename Sum>
DEVICE u32 mean_level(Sum sum, u32 area) {
  const u32 PARTS = 1 << (FRACTION_BITS - 1);
  // However it is rounded, the guess is off by less than 2. The exact remainder corrects that.
  const u32 guess = static_cast<float>(sum) * (static_cast<float>(PARTS) / area) + 0.5f;
  const u32 left_over = static_cast<u32>(sum) * PARTS - guess * area;
  return 2 * guess + sign_of(left_over) + sign_of(left_over - area) + sign_of(left_over + area);
}

template <bool Deep, typename Sum>
DEVICE void subtract_in_band(const LocalJob& job, u8* plane) {
  const Region& region = job.region;
  const u32 first_y = region.top + blockIdx.y * BAND_ROWS, end_y = smaller(first_y + BAND_ROWS, region.bottom);
  Slider<Deep, Sum> slider(job, region.last_chunk + CHUNK, first_y);
  Windows<Deep, Sum>& windows = slider.windows;
#pragma unroll 1
  for (u32 y = first_y; y < end_y; ++y) {
    slider.add_up_columns();
    // A Quad of levels at a time leaves registers for the columns.
    const u32 AT_ONCE = Deep ? 4 : 8;
#pragma unroll 1
    for (u32 first = 0; slider.is_in_band && first < chunk_pixels(); first += AT_ONCE) {
      Quad* stored = levels_at<Deep>(region, plane, slider.x + first, y);
      Quad levels = *stored;
      windows.first_column = slider.x + first - slider.left;
#pragma unroll
      for (u32 pixel = 0; pixel < AT_ONCE; ++pixel) {
        // Past the frame there may be no window.
        const u32 to = windows.right(pixel), from = smaller(windows.left(pixel), to - 1);
        const u32 mean =
            mean_level<Sum>(windows.total_before(to) - windows.total_before(from), (to - from) * windows.height);
        u32& word = levels.word[Deep ? pixel : pixel / 2];
        word = Deep ? word - mean : pixel % 2 ? word - (mean << 16) : __byte_perm(word - mean, word, 0x7610);
      }
      write_quads(stored, levels.word);
    }
    if (y + 1 == end_y) break;
    slider.move_on_from(job, y);
  }
}

KERNEL(WIDE_THREADS) subtract_means(const MeanJob job) {
  if (job.local.is_deep) {
    job.is_wide ? subtract_in_band<true, u64>(job.local, job.levels)
                : subtract_in_band<true, u32>(job.local, job.levels);
  } else {
    job.is_wide ? subtract_in_band<false, u64>(job.local, job.levels)
                : subtract_in_band<false, u32>(job.local, job.levels);
  }
}

// Compares each pixel with the mean of its window.
//
// A block takes a band of rows. Each thread slides the sums of a chunk's columns down the band, and for each row the
// block adds them up from left to right in shared memory. A window's sum is then the difference of two such totals,
// which may wrap: only the window's own sum has to fit.
#pragma once

#include "staging.cuh"
#include "sum_columns.cuh"

const u32 BAND_ROWS = 8;
// A block has at most this many.
const u32 LOCAL_THREADS = 256;
const u32 WIDE_THREADS = 352;

struct LocalJob {
  Region region;
  Surroundings around;
  u32* matches;
  // A plane of values for the differences, or null.
  u8* weights;
  u32 is_deep;
  u32 radius;
  // The columns that a block compares: a multiple of TILE. Its threads also cover their windows.
  u32 band_width;
  u32 polarity;
  // Differences from `min` match, up to `beyond` unless that is 0.
  u32 min;
  u32 beyond;
  // Whether pixels that do not match need weights too.
  u32 weighs_all;
};
static_assert(sizeof(LocalJob) == 144, "the host fills it");

__shared__ u64 totals_of_warps[WIDE_THREADS / WARP];

template <bool Deep>
DEVICE Values<Deep> read_row(const Surroundings& around, u32 x, u32 y) {
  Values<Deep> values;
  read_quads(around.values_at<Deep>(x, y), values.word);
  return values;
}

// The sums of a chunk's columns from the top of the section that holds `row` up to that row. Rows count from the top.
template <bool Deep>
DEVICE ColumnSums<Deep> sums_within_section(const Surroundings& around, u32 x, u32 row) {
  ColumnSums<Deep> sums = {};
  const u32 group = row / GROUP_ROWS;
  if (group % SECTION_GROUPS) read_quads(around.sums_at<Deep>(x, group - 1), sums.word);
    // The rest is read in as few steps as it has bits, so that few loads wait for others.
#pragma unroll
  for (u32 rows = 1; rows < GROUP_ROWS; rows *= 2) {
    if (!(row & rows)) continue;
#pragma unroll
    for (u32 i = 0; i < rows; ++i) sums.add(read_row<Deep>(around, x, around.top + (row & ~(2 * rows - 1)) + i));
  }
  return sums;
}

template <bool Deep>
DEVICE void sum_rows(const Surroundings& around, u32 x, u32 from, u32 to, u32 (&columns)[CHUNK]) {
  const ColumnSums<Deep> less = sums_within_section<Deep>(around, x, from),
                         more = sums_within_section<Deep>(around, x, to);
#pragma unroll
  for (u32 pixel = 0; pixel < CHUNK; ++pixel) columns[pixel] = more.at(pixel) - less.at(pixel);
  const u32 SECTION_ROWS = SECTION_GROUPS * GROUP_ROWS;
#pragma unroll 1
  for (u32 section = from / SECTION_ROWS; section < to / SECTION_ROWS; ++section) {
    ColumnSums<Deep> whole;
    read_quads(around.sums_at<Deep>(x, (section + 1) * SECTION_GROUPS - 1), whole.word);
#pragma unroll
    for (u32 pixel = 0; pixel < CHUNK; ++pixel) columns[pixel] += whole.at(pixel);
  }
}

DEVICE long long with_sign(u32 sum) { return static_cast<int>(sum); }
DEVICE long long with_sign(u64 sum) { return sum; }

// Negative on the wrong side of the mean.
template <typename Sum>
DEVICE long long toward_polarity(u32 polarity, Sum excess) {
  const long long above = with_sign(excess);
  return polarity == DARKER || (polarity == EITHER && above < 0) ? -above : above;
}

// CHUNK, in a form that keeps the assembler from unrolling a loop until its registers spill.
DEVICE u32 chunk_pixels() { return CHUNK * blockDim.y; }

// Drops the first value, and makes `last` the last. A loop can then go through the values without indexing them.
template <bool Deep>
DEVICE void shift_values(Values<Deep>& values, u32 last) {
  const u32 WORDS = Values<Deep>::WORDS;
#pragma unroll
  for (u32 i = 0; i < WORDS; ++i) {
    values.word[i] =
        __funnelshift_r(values.word[i], i + 1 < WORDS ? values.word[(i + 1) % WORDS] : last, Deep ? 16 : 8);
  }
}

// The windows of a chunk's pixels. Columns count from the block's first.
template <bool Deep, typename Sum>
struct Windows {
  int radius;
  int first_column;
  int columns;
  u32 height;

  // The sum of the columns before each. An entry of padding for each chunk gives every thread a bank of its own.
  // It is no member, because NVRTC 9.2 crashes on a nested struct that points to shared memory.
  METHOD Sum* totals() const { return reinterpret_cast<Sum*>(staging); }
  METHOD Sum total_before(u32 column) const { return totals()[column + column / CHUNK]; }
  METHOD u32 left(int pixel) const { return higher(first_column + pixel - radius, 0); }
  METHOD u32 right(int pixel) const { return lower(first_column + pixel + radius + 1, columns); }
  METHOD u16 width(int pixel) const { return right(pixel) - left(pixel); }

  // How far a value is above the mean of a pixel's window, times the window's area to keep it whole.
  METHOD Sum excess(int pixel, u32 value_times_height) const {
    return Sum{value_times_height} * width(pixel) + total_before(left(pixel)) - total_before(right(pixel));
  }

  // A bit for each pixel that matches. The windows' places stay in registers from row to row.
  METHOD u32 match_at_once(const LocalJob& job, const Values<Deep>& values) const {
    // Taking the least difference from the values at once leaves only the signs for the commonest test.
    u32 excesses[CHUNK], below = 0;
#pragma unroll
    for (u32 pixel = 0; pixel < CHUNK; ++pixel) {
      excesses[pixel] = excess(pixel, value_at(values, pixel) * height - job.min * height);
    }
#pragma unroll
    for (int pixel = CHUNK - 1; pixel >= 0; --pixel) below = push_sign(below, excesses[pixel]);
    u32 bits = job.polarity == DARKER ? 0 : ~below;
    // Test 1 is of lighter pixels' upper bound, and 2 and 3 of darker ones' lower and upper bounds.
#pragma unroll 1
    for (u32 test = job.beyond ? 1 : 2; test < (job.polarity == LIGHTER ? 2 : 4); test += job.beyond ? 1 : 2) {
      const u32 level = test % 2 ? job.beyond : job.min;
      u32 short_of_it = 0;
      if (test < 2) {
        const u32 step = (job.min - level) * height;
#pragma unroll
        for (int pixel = CHUNK - 1; pixel >= 0; --pixel)
          short_of_it = push_sign(short_of_it, step * width(pixel) + excesses[pixel]);
      } else {
        const u32 step = (0 - job.min - level) * height;
#pragma unroll
        for (int pixel = CHUNK - 1; pixel >= 0; --pixel)
          short_of_it = push_sign(short_of_it, step * width(pixel) - excesses[pixel]);
      }
      bits = test % 2 ? bits & short_of_it : bits | ~short_of_it;
    }
    return bits & 0xffff;
  }

  // The same for deep values or wide sums, which leave no registers for that.
  METHOD u32 match_in_turn(const LocalJob& job, Values<Deep> values) const {
    u32 bits = 0;
#pragma unroll 1
    for (u32 pixel = 0; pixel < chunk_pixels(); ++pixel, shift_values(values, 0)) {
      const long long toward = toward_polarity(job.polarity, excess(pixel, value_at(values, 0) * height));
      const u32 area = width(pixel) * height;
      const bool reaches_min = toward >= static_cast<long long>(u64{job.min} * area);
      bits |= u32{reaches_min && (!job.beyond || toward < static_cast<long long>(u64{job.beyond} * area))} << pixel;
    }
    return bits;
  }

  METHOD Values<Deep> differences(u32 polarity, Values<Deep> values) const {
#pragma unroll 1
    for (u32 pixel = 0; pixel < chunk_pixels(); ++pixel) {
      const long long toward = toward_polarity(polarity, excess(pixel, value_at(values, 0) * height));
      shift_values(values, toward < 0 ? 0 : static_cast<Sum>(toward) / larger(width(pixel) * height, 1));
    }
    return values;
  }
};

// Two neighbouring threads hold the halves of a column of tiles, two rows to a word. Each writes half of its rows.
DEVICE Quad whole_rows(const u32 (&halves)[BAND_ROWS / 2]) {
  const bool is_right = threadIdx.x % 2;
  Quad rows;
#pragma unroll
  for (u32 i = 0; i < 2; ++i) {
    const u32 other = shuffle(is_right ? halves[i] : halves[2 + i], this_lane() ^ 1);
    const u32 left = is_right ? other : halves[i], right = is_right ? halves[2 + i] : other;
    rows.word[2 * i] = __byte_perm(left, right, 0x5410);
    rows.word[2 * i + 1] = __byte_perm(left, right, 0x7632);
  }
  return rows;
}

// A thread's part in sliding the windows down its block's band, which ends at `region_end` at the latest.
template <bool Deep, typename Sum>
struct Slider {
  // Threads past the right take the last chunk in place of their own, and add what is never read.
  u32 own_x;
  u32 x;
  bool is_in_band;
  // The first column that the block sums, and the rows that the windows cover.
  u32 left;
  u32 top;
  u32 bottom;
  u32 columns[CHUNK];
  Windows<Deep, Sum> windows;

  METHOD Slider(const LocalJob& job, u32 region_end, u32 first_y) {
    const Surroundings& around = job.around;
    const u32 radius = job.radius, first_x = job.region.tiles_x + blockIdx.x * job.band_width;
    const u32 end_x = smaller(first_x + job.band_width, region_end), right = smaller(end_x + radius, around.right);
    left = (larger(first_x, radius) - radius) & ~(TILE - 1);
    own_x = left + threadIdx.x * CHUNK;
    x = smaller(own_x, (right - 1) & ~(CHUNK - 1));
    is_in_band = first_x <= own_x && own_x < end_x;
    top = larger(first_y, radius) - radius;
    bottom = smaller(first_y + radius + 1, around.bottom);
    windows =
        Windows<Deep, Sum>{static_cast<int>(radius), static_cast<int>(x - left), static_cast<int>(right - left), 0};
    if (threadIdx.x == 0) windows.totals()[0] = 0;
    sum_rows<Deep>(around, x, top - around.top, bottom - around.top, columns);
  }

  // Makes `windows` those of the present row. The whole block must call it.
  METHOD void add_up_columns() {
    Sum total = 0;
#pragma unroll
    for (u32 pixel = 0; pixel < CHUNK; ++pixel) total += columns[pixel];
    total = total_before(total, reinterpret_cast<Sum*>(totals_of_warps));
    Sum* own_totals = windows.totals() + threadIdx.x * (CHUNK + 1);
#pragma unroll
    for (u32 pixel = 0; pixel < CHUNK; ++pixel) own_totals[pixel + 1 + (pixel + 1) / CHUNK] = total += columns[pixel];
    __syncthreads();
    windows.height = bottom - top;
  }

  METHOD void move_on_from(const LocalJob& job, u32 y) {
    Values<Deep> entering = {}, leaving = {};
    if (bottom < job.around.bottom) entering = read_row<Deep>(job.around, x, bottom++);
    if (y >= job.radius) leaving = read_row<Deep>(job.around, x, top++);
#pragma unroll
    for (u32 pixel = 0; pixel < CHUNK; ++pixel) columns[pixel] += value_at(entering, pixel) - value_at(leaving, pixel);
  }
};

template <bool Deep, typename Sum>
DEVICE void compare_band(const LocalJob& job) {
  const Region& region = job.region;
  const u32 first_y = region.top + blockIdx.y * BAND_ROWS;
  Slider<Deep, Sum> slider(job, (region.right + TILE - 1) & ~(TILE - 1), first_y);
  const Windows<Deep, Sum>& windows = slider.windows;
  const u32 own_x = slider.own_x, x = slider.x;
  u32 halves[BAND_ROWS / 2] = {};
#pragma unroll 1
  for (u32 y = first_y; y < first_y + BAND_ROWS; ++y) {
    // Rows past the ROI repeat the last one.
    const Values<Deep> own = read_row<Deep>(job.around, x, smaller(y, region.bottom - 1));
    slider.add_up_columns();
    const u32 matches =
        Deep || sizeof(Sum) > sizeof(u32) ? windows.match_in_turn(job, own) : windows.match_at_once(job, own);
#pragma unroll
    for (u32 i = 0; i < BAND_ROWS / 2; ++i)
      halves[i] = __funnelshift_r(halves[i], i < 3 ? halves[(i + 1) % 4] : matches, CHUNK);
    if (job.weights && slider.is_in_band && own_x == x && y < region.bottom && (matches || job.weighs_all)) {
      write_plane(region, job.weights, x, y, windows.differences(job.polarity, own));
    }
    if (y + 1 < smaller(first_y + BAND_ROWS, region.bottom)) slider.move_on_from(job, y);
  }
  const Quad rows = whole_rows(halves);
  const u32 first_row = blockIdx.y * BAND_ROWS + threadIdx.x % 2 * (BAND_ROWS / 2);
  if (slider.is_in_band)
    write_quads(reinterpret_cast<Quad*>(job.matches + bits_index(region, (own_x - region.tiles_x) / TILE, first_row)),
                rows.word);
}

KERNEL(LOCAL_THREADS) compare_locally(const LocalJob job) {
  if (job.is_deep) {
    compare_band<true, u32>(job);
  } else {
    compare_band<false, u32>(job);
  }
}

// The same for windows whose sums need more than 30 bits, or that need more threads.
KERNEL(WIDE_THREADS) compare_widely(const LocalJob job) {
  if (job.is_deep) {
    compare_band<true, u64>(job);
  } else {
    compare_band<false, u64>(job);
  }
}

// Tests every pixel against every colour class, from one read of the frame. Nothing is divided,
// so hue and saturation are compared without rounding.
#pragma once

#include "channels.cuh"
#include "region.cuh"

// A lane takes this many pixels of one column.
const u32 COLOR_ROWS = 8;

// Bounds are inclusive: in hundredths of a degree, in hundredths of a percent, and in samples.
struct ColorClass {
  u32* matches;
  u32 min_hue;
  u32 max_hue;
  u32 min_saturation;
  u32 max_saturation;
  u32 min_value;
  u32 max_value;
};

struct ColorJob {
  Pixels pixels;
  Region region;
  Colors colors;
  u32 class_count;
  ColorClass classes[MAX_CLASSES];
};
static_assert(sizeof(ColorJob) == 504, "the host fills it");

struct Color {
  u32 red;
  u32 green;
  u32 blue;
};

template <bool Deep>
DEVICE u32 sample_for(const ColorJob& job, u32 channel, u32 x, u32 y) {
  const Channel& of = job.colors.channels[channel];
  return read_sample<Deep>(job.pixels, of, x >> of.x_shift, y >> of.y_shift);
}

DEVICE u32 clamped_sample(int in_8192ths, u32 full_scale) {
  return smaller((in_8192ths < 0 ? 0 : in_8192ths) >> 13, full_scale);
}

DEVICE Color from_yuv(const ColorJob& job, int y, int u, int v) {
  const YuvToRgb& k = job.colors.yuv;
  const u32 full_scale = job.pixels.full_scale;
  const int luma = k.y_gain * (y - k.y_black) + 4096;
  u -= k.chroma_zero;
  v -= k.chroma_zero;
  return Color{clamped_sample(luma + k.red_v * v, full_scale),
               clamped_sample(luma + k.green_u * u + k.green_v * v, full_scale),
               clamped_sample(luma + k.blue_u * u, full_scale)};
}

template <bool Deep>
DEVICE void read_colors(const ColorJob& job, u32 x, u32 first_y, Color (&colors)[COLOR_ROWS]) {
  u32 y[COLOR_ROWS];
#pragma unroll
  for (u32 i = 0; i < COLOR_ROWS; ++i) {
    y[i] = smaller(first_y + i, job.region.bottom - 1);
    colors[i] =
        Color{sample_for<Deep>(job, 0, x, y[i]), sample_for<Deep>(job, 1, x, y[i]), sample_for<Deep>(job, 2, x, y[i])};
  }
  if (job.colors.model == YUV) {
#pragma unroll
    for (u32 i = 0; i < COLOR_ROWS; ++i) colors[i] = from_yuv(job, colors[i].red, colors[i].green, colors[i].blue);
  } else if (job.colors.model == BAYER_CELL) {
#pragma unroll
    for (u32 i = 0; i < COLOR_ROWS; ++i) {
      colors[i] = Color{colors[i].red, (colors[i].green + colors[i].blue + 1) >> 1, sample_for<Deep>(job, 3, x, y[i])};
    }
  }
}

DEVICE bool has_hue(const ColorClass& of, const Color& c, u32 value, u32 spread) {
  // The hue is 60 degrees times this, over the spread.
  const u32 sextants = value == c.red     ? c.green - c.blue + (c.green < c.blue ? 6 * spread : 0)
                       : value == c.green ? 2 * spread + c.blue - c.red
                                          : 4 * spread + c.red - c.green;
  const u32 hue = 6000 * sextants, unit = larger(spread, 1);
  const bool reaches_min = of.min_hue * unit <= hue, stays_within_max = hue <= of.max_hue * unit;
  return of.min_hue > of.max_hue ? reaches_min || stays_within_max : reaches_min && stays_within_max;
}

// A bit for each lane whose colour is in the class.
DEVICE u32 match_row(const ColorClass& of, const Color& c) {
  const u32 value = larger(larger(c.red, c.green), c.blue), spread = value - smaller(smaller(c.red, c.green), c.blue);
  const u32 saturation = 10000 * spread, unit = larger(value, 1);
  const u32 candidates = ballot((of.min_value <= value) & (value <= of.max_value) &
                                (of.min_saturation * unit <= saturation) & (saturation <= of.max_saturation * unit));
  // Most of a scene is too dull or too dark for its hue to matter.
  return candidates ? candidates & ballot(has_hue(of, c, value, spread)) : 0;
}

// A block takes COLOR_ROWS rows of its tiles.
KERNEL(TILE_THREADS) match_colors(const ColorJob job) {
  const Region& region = job.region;
  const u32 column = blockIdx.x * TILES_PER_BLOCK + threadIdx.x / WARP, first_row = blockIdx.y * COLOR_ROWS;
  const u32 x = smaller(region.tiles_x + column * TILE + this_lane(), region.right - 1);
  Color colors[COLOR_ROWS];
  if (job.pixels.is_deep) {
    read_colors<true>(job, x, region.top + first_row, colors);
  } else {
    read_colors<false>(job, x, region.top + first_row, colors);
  }
#pragma unroll 1
  for (u32 class_index = 0; class_index < job.class_count; ++class_index) {
    const ColorClass& of = job.classes[class_index];
    u32 rows[COLOR_ROWS];
#pragma unroll
    for (u32 i = 0; i < COLOR_ROWS; ++i) rows[i] = match_row(of, colors[i]);
    if (this_lane() == 0)
      write_quads(reinterpret_cast<Quad*>(of.matches + bits_index(region, column, first_row)), rows);
  }
}

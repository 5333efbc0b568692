// Tests every pixel against every colour class, from one read of the frame. Each bound is a linear inequality, so
// nothing is divided or rounded.
#pragma once

#include "colors.cuh"
#include "region.cuh"

// A thread takes a chunk, and a block this many tiles side by side.
const u32 COLOR_TILES = 2;
const u32 COLOR_THREADS = COLOR_TILES * TILE * TILE / CHUNK;

// It holds where ax + by + c is not negative.
struct HalfPlane {
  int a;
  int b;
  int c;
};

struct ColorClass {
  u32* matches;
  // Over the largest channel and the spread of the channels. All must hold.
  HalfPlane tones[4];
  // Over the first channel less the second, and the second less the third.
  HalfPlane hues[3];
  u32 tone_count;
  u32 hue_count;
  // Whether one of the hues is enough, as for a range of more than half the circle.
  u32 takes_any_hue;
};

struct ColorJob {
  Pixels pixels;
  Region region;
  Colors colors;
  // A pixel is too grey for every class unless one of two distances reaches this: of U and V from zero, or of the
  // second channel from the others.
  Bound least_tint;
  // Zero chroma, for each sample of a word.
  u32 neutral;
  u32 class_count;
  ColorClass classes[MAX_CLASSES];
};
static_assert(sizeof(ColorJob) == 1040, "the host fills it");

// Two numbers for each pixel of a chunk.
struct Points {
  int x[CHUNK];
  int y[CHUNK];

  METHOD u32 outside(const HalfPlane& plane) const {
    u32 bits = 0;
#pragma unroll
    for (int pixel = CHUNK - 1; pixel >= 0; --pixel)
      bits = push_sign(bits, plane.a * x[pixel] + (plane.b * y[pixel] + plane.c));
    return bits;
  }
};

template <bool Deep>
DEVICE bool has_tint(const ColorJob& job, const ColorChunk<Deep>& chunk) {
  const bool is_yuv = job.colors.model == YUV;
  u32 flags = 0;
#pragma unroll
  for (u32 i = 0; i < Values<Deep>::WORDS; ++i) {
    const u32 second = chunk.channel[1].word[i];
    flags |=
        flag_samples<Deep>(distances<Deep>(second, is_yuv ? job.neutral : chunk.channel[0].word[i]), job.least_tint);
    flags |=
        flag_samples<Deep>(distances<Deep>(chunk.channel[2].word[i], is_yuv ? job.neutral : second), job.least_tint);
  }
  return flags & (Deep ? 0x80008000u : 0x80808080u);
}

DEVICE int clamped_sample(int in_8192ths, int full_scale) { return higher(lower(in_8192ths >> 13, full_scale), 0); }

template <bool Deep, bool IsYuv>
DEVICE void describe(const ColorJob& job, const ColorChunk<Deep>& chunk, Points& tones, Points& hues) {
#pragma unroll
  for (u32 pixel = 0; pixel < CHUNK; ++pixel) {
    Triple color = {static_cast<int>(value_at(chunk.channel[0], pixel)),
                    static_cast<int>(value_at(chunk.channel[1], pixel)),
                    static_cast<int>(value_at(chunk.channel[2], pixel))};
    if (IsYuv) {
      const YuvToRgb& k = job.colors.yuv;
      const int luma = k.y_gain * color.red + (4096 - k.y_gain * k.y_black), full_scale = job.pixels.full_scale;
      const Triple chroma = chroma_at(k, chunk, pixel);
      color = Triple{clamped_sample(luma + chroma.red, full_scale), clamped_sample(luma + chroma.green, full_scale),
                     clamped_sample(luma + chroma.blue, full_scale)};
    }
    tones.x[pixel] = color.largest();
    tones.y[pixel] = color.largest() - color.smallest();
    hues.x[pixel] = color.red - color.green;
    hues.y[pixel] = color.green - color.blue;
  }
}

DEVICE u32 match_class(const ColorClass& of, const Points& tones, const Points& hues) {
  u32 matches = 0xffff;
#pragma unroll 1
  for (u32 i = 0; i < of.tone_count; ++i) matches &= ~tones.outside(of.tones[i]);
  if (!any_lane(matches != 0)) return 0;
  u32 outside_any = 0, outside_all = ~0u;
#pragma unroll 1
  for (u32 i = 0; i < of.hue_count; ++i) {
    const u32 outside = hues.outside(of.hues[i]);
    outside_any |= outside;
    outside_all &= outside;
  }
  return matches & ~(of.takes_any_hue ? outside_all : outside_any);
}

template <bool Deep>
DEVICE void match_chunk(const ColorJob& job) {
  const Region& region = job.region;
  const u32 CHUNKS = COLOR_TILES * TILE / CHUNK;
  const u32 across = blockIdx.x * CHUNKS + threadIdx.x % CHUNKS, row = blockIdx.y * TILE + threadIdx.x / CHUNKS;
  const u32 half = 2 * bits_index(region, across / 2, row) + across % 2;
  ColorChunk<Deep> chunk =
      read_colors<Deep>(job.pixels, job.colors, smaller(region.tiles_x + across * CHUNK, region.last_chunk),
                        smaller(region.top + row, region.bottom - 1));
  if (job.pixels.format == BAYER) {
#pragma unroll
    for (u32 i = 0; i < Values<Deep>::WORDS; ++i) {
      // The mean of the greens, rounded up.
      const u32 one = chunk.channel[1].word[i], other = chunk.other_green.word[i];
      chunk.channel[1].word[i] = (one | other) - ((one ^ other) >> 1 & (Deep ? 0x7fff7fffu : 0x7f7f7f7fu));
    }
  }
  // Most of a scene is too grey to be worth converting.
  if (!any_lane(has_tint(job, chunk))) {
#pragma unroll 1
    for (u32 i = 0; i < job.class_count; ++i) reinterpret_cast<u16*>(job.classes[i].matches)[half] = 0;
    return;
  }
  Points tones, hues;
  if (job.colors.model == YUV) {
    describe<Deep, true>(job, chunk, tones, hues);
  } else {
    describe<Deep, false>(job, chunk, tones, hues);
  }
#pragma unroll 1
  for (u32 i = 0; i < job.class_count; ++i) {
    reinterpret_cast<u16*>(job.classes[i].matches)[half] = match_class(job.classes[i], tones, hues);
  }
}

KERNEL(COLOR_THREADS) match_colors(const ColorJob job) {
  if (job.pixels.is_deep) {
    match_chunk<true>(job);
  } else {
    match_chunk<false>(job);
  }
}

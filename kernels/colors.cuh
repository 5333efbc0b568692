// Reads the channels of a chunk from any colour format.
#pragma once

#include "pixels.cuh"

// The samples that serve each pixel: Y, U and V, or red, green and blue. A Bayer cell also has a second green.
template <bool Deep>
struct ColorChunk {
  Values<Deep> channel[3];
  Values<Deep> other_green;
};

// The sample for pixel p is number `first + (p >> shift) * step` of `raw`. All three must be constants.
template <bool Deep>
DEVICE Values<Deep> pick_samples(const Pixels& pixels, const u32* raw, u32 first, u32 step, u32 shift) {
  Values<Deep> values;
#pragma unroll
  for (u32 word = 0; word < Values<Deep>::WORDS; ++word) {
    u32 at[4];
#pragma unroll
    for (u32 i = 0; i < 4; ++i) {
      at[i] =
          Deep ? 2 * (first + ((2 * word + i / 2) >> shift) * step) + i % 2 : first + ((4 * word + i) >> shift) * step;
    }
    const u32 low = at[0] / 4, high = at[3] / 4;
    u32 order = 0;
#pragma unroll
    for (u32 i = 0; i < 4; ++i) order |= (at[i] % 4 + (at[i] / 4 == low ? 0 : 4)) << 4 * i;
    if (Deep) {
      values.word[word] = deep_samples(pixels, __byte_perm(raw[low], raw[high], order));
    } else if (high - low < 2) {
      values.word[word] = __byte_perm(raw[low], raw[high], order);
    } else {
      const u32 two = __byte_perm(raw[low], raw[at[1] / 4], at[0] % 4 + (at[1] % 4 + 4) * 16);
      const u32 two_more = __byte_perm(raw[at[2] / 4], raw[high], at[2] % 4 + (at[3] % 4 + 4) * 16);
      values.word[word] = __byte_perm(two, two_more, 0x5410);
    }
  }
  return values;
}

template <bool Deep, u32 Step>
DEVICE void read_interleaved(const Pixels& pixels, u32 x, u32 y, ColorChunk<Deep>& chunk) {
  u32 raw[Step * Values<Deep>::WORDS];
  read_chunk(pixels, x, y, raw);
#pragma unroll
  for (u32 c = 0; c < 3; ++c) chunk.channel[c] = pick_samples<Deep>(pixels, raw, c, Step, 0);
}

// Reads chroma plane `plane`, in which `Step` samples in a row serve `1 << Shift` pixels.
template <bool Deep, u32 Step, u32 Shift>
DEVICE void read_chroma(const Pixels& pixels, const Colors& colors, u32 plane, u32 x, u32 y, ColorChunk<Deep>& chunk) {
  u32 raw[Step * Values<Deep>::WORDS >> Shift];
  const u32 offset = (y >> colors.y_shift) * colors.strides[plane] + x / CHUNK * static_cast<u32>(sizeof raw);
  read_words(pixels.data + colors.offsets[plane] + offset, colors.is_aligned, raw);
#pragma unroll
  for (u32 c = 0; c < Step; ++c) chunk.channel[1 + plane + c] = pick_samples<Deep>(pixels, raw, c, Step, Shift);
}

template <bool Deep, u32 Shift>
DEVICE void read_chroma_planes(const Pixels& pixels, const Colors& colors, u32 x, u32 y, ColorChunk<Deep>& chunk) {
  read_chroma<Deep, 1, Shift>(pixels, colors, 0, x, y, chunk);
  read_chroma<Deep, 1, Shift>(pixels, colors, 1, x, y, chunk);
}

template <bool Deep>
DEVICE void read_planar(const Pixels& pixels, const Colors& colors, u32 x, u32 y, ColorChunk<Deep>& chunk) {
  u32 raw[Values<Deep>::WORDS];
  read_chunk(pixels, x, y, raw);
  if (!Deep && colors.has_chroma_pairs) {
    read_chroma<Deep, 2, 1>(pixels, colors, 0, x, y, chunk);
  } else if (colors.x_shift == 1) {
    read_chroma_planes<Deep, 1>(pixels, colors, x, y, chunk);
  } else if (colors.x_shift == 0) {
    read_chroma_planes<Deep, 0>(pixels, colors, x, y, chunk);
  } else {
    read_chroma_planes<Deep, 2>(pixels, colors, x, y, chunk);
  }
  chunk.channel[0] = pick_samples<Deep>(pixels, raw, 0, 1, 0);
}

template <bool Deep>
DEVICE void read_pairs(const Pixels& pixels, u32 x, u32 y, ColorChunk<Deep>& chunk) {
  u32 raw[2 * Values<Deep>::WORDS];
  read_chunk(pixels, x, y, raw);
  // UYVY becomes YUYV.
#pragma unroll
  for (u32 i = 0; i < 2 * Values<Deep>::WORDS; ++i) raw[i] = __byte_perm(raw[i], 0, pixels.phase_x ? 0x2301 : 0x3210);
  chunk.channel[0] = pick_samples<Deep>(pixels, raw, 0, 2, 0);
  chunk.channel[1] = pick_samples<Deep>(pixels, raw, 1, 4, 1);
  chunk.channel[2] = pick_samples<Deep>(pixels, raw, 3, 4, 1);
}

template <bool Deep>
DEVICE void read_cells(const Pixels& pixels, u32 x, u32 y, ColorChunk<Deep>& chunk) {
  u32 reds[Values<Deep>::WORDS], blues[Values<Deep>::WORDS];
  const u32 red_y = (y & ~1u) | pixels.phase_y;
  read_chunk(pixels, x, red_y, reds);
  read_chunk(pixels, x, red_y ^ 1, blues);
  const u32 even = Deep ? 0x1010 : 0x2200, odd = Deep ? 0x3232 : 0x3311;
  const u32 red_column = pixels.phase_x ? odd : even, blue_column = pixels.phase_x ? even : odd;
#pragma unroll
  for (u32 i = 0; i < Values<Deep>::WORDS; ++i) {
    const u32 red_row = Deep ? deep_samples(pixels, reds[i]) : reds[i];
    const u32 blue_row = Deep ? deep_samples(pixels, blues[i]) : blues[i];
    chunk.channel[0].word[i] = __byte_perm(red_row, 0, red_column);
    chunk.channel[1].word[i] = __byte_perm(red_row, 0, blue_column);
    chunk.other_green.word[i] = __byte_perm(blue_row, 0, red_column);
    chunk.channel[2].word[i] = __byte_perm(blue_row, 0, blue_column);
  }
}

// BGR stays in that order.
template <bool Deep>
DEVICE ColorChunk<Deep> read_colors(const Pixels& pixels, const Colors& colors, u32 x, u32 y) {
  ColorChunk<Deep> chunk = {};
  if (pixels.format == GRAY) {
    read_planar(pixels, colors, x, y, chunk);
  } else if (pixels.format == THREE_CHANNELS) {
    read_interleaved<Deep, 3>(pixels, x, y, chunk);
  } else if (!Deep && pixels.format == YUV_PAIRS) {
    read_pairs(pixels, x, y, chunk);
  } else if (pixels.format == BAYER) {
    read_cells(pixels, x, y, chunk);
  } else {
    read_interleaved<Deep, 4>(pixels, x, y, chunk);
  }
  return chunk;
}

// Three signed numbers, for red, green and blue.
struct Triple {
  int red;
  int green;
  int blue;

  METHOD int largest() const { return higher(higher(red, green), blue); }
  METHOD int smallest() const { return lower(lower(red, green), blue); }
};

// What U and V add to each channel, in 8192ths.
template <bool Deep>
DEVICE Triple chroma_at(const YuvToRgb& k, const ColorChunk<Deep>& chunk, u32 pixel) {
  const int u = value_at(chunk.channel[1], pixel) - k.chroma_zero,
            v = value_at(chunk.channel[2], pixel) - k.chroma_zero;
  return Triple{k.red_v * v, k.green_u * u + k.green_v * v, k.blue_u * u};
}

// In the low half, a bit for each pixel of a chunk with a channel at full scale. src/frame/yuv.rs defines that for YUV.
template <bool Deep>
DEVICE u32 clipped_colors(const Pixels& pixels, const Colors& colors, u32 x, u32 y) {
  const ColorChunk<Deep> chunk = read_colors<Deep>(pixels, colors, x, y);
  if (colors.model != YUV) {
    return at_least(chunk.channel[0], pixels.saturation) | at_least(chunk.channel[1], pixels.saturation) |
           at_least(chunk.channel[2], pixels.saturation) | at_least(chunk.other_green, pixels.saturation);
  }
  const YuvToRgb& k = colors.yuv;
  u32 below = 0;
#pragma unroll
  for (int pixel = CHUNK - 1; pixel >= 0; --pixel) {
    const int lift = chroma_at(k, chunk, pixel).largest(), luma = value_at(chunk.channel[0], pixel);
    below = push_sign(below, lift + lower(lift, k.rounding) + k.y_gain * (luma - k.y_white));
  }
  return ~below;
}

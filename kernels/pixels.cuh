// Reads pixel values from any raw format, and compares them with a class's bounds.
#pragma once

#include "job.cuh"

// A thread reads this many neighbouring pixels at a time.
const u32 CHUNK = 16;

// A chunk's values, packed as bytes or, if Deep, as 16-bit halves.
template <bool Deep>
struct Values {
  enum : u32 { WORDS = Deep ? CHUNK / 2 : CHUNK / 4 };
  u32 word[WORDS];
};

// If `is_aligned`, then `from` is a multiple of the words' size or of a Quad's.
template <u32 Words>
DEVICE void read_words(const u8* from, bool is_aligned, u32 (&words)[Words]) {
  if (is_aligned && Words == 2) {
    const u64 both = *reinterpret_cast<const u64*>(from);
    words[0] = both;
    words[Words - 1] = both >> 32;
  } else if (is_aligned && Words % 4 == 0) {
    read_quads(reinterpret_cast<const Quad*>(from), words);
  } else {
    const u32 skipped = static_cast<u32>(reinterpret_cast<u64>(from)) % 4;
    const u32* aligned = reinterpret_cast<const u32*>(from - skipped);
#pragma unroll
    for (u32 i = 0; i < Words; ++i) words[i] = __funnelshift_r(aligned[i], aligned[i + 1], 8 * skipped);
  }
}

// Reads the bytes of the chunk at (x, y), whose size gives the bytes per pixel.
template <u32 Words>
DEVICE void read_chunk(const Pixels& pixels, u32 x, u32 y, u32 (&words)[Words]) {
  read_words(pixels.data + (y * pixels.stride + x * (4 * Words / CHUNK)), pixels.is_aligned, words);
}

// Clears what a word holds besides its two samples.
DEVICE u32 deep_samples(const Pixels& pixels, u32 word) { return word >> pixels.shift & pixels.full_scale * 0x10001u; }

// Also right for two 8-bit pixels at once, one in each half of the arguments.
DEVICE u32 luma_times_256(const Pixels& pixels, u32 a, u32 b, u32 c, u32 rounding) {
  return pixels.luma[0] * a + pixels.luma[1] * b + pixels.luma[2] * c + rounding;
}

DEVICE void read_yuv_pairs(const Pixels& pixels, u32 x, u32 y, Values<false>& values) {
  u32 raw[8];
  read_chunk(pixels, x, y, raw);
  const u32 lumas = 0x6420 + 0x1111 * pixels.phase_x;
#pragma unroll
  for (u32 i = 0; i < 4; ++i) values.word[i] = __byte_perm(raw[2 * i], raw[2 * i + 1], lumas);
}

template <u32 Channels>
DEVICE void read_channels(const Pixels& pixels, u32 x, u32 y, Values<false>& values) {
  u32 raw[4 * Channels];
  read_chunk(pixels, x, y, raw);
  u32 pairs[CHUNK / 2];
#pragma unroll
  for (u32 pair = 0; pair < CHUNK / 2; ++pair) {
    const u32 at = 2 * Channels * pair;
    u32 channel[3];
#pragma unroll
    for (u32 c = 0; c < 3; ++c) {
      const u32 order = (at % 4 + c) * 0x101 + Channels * 0x100;
      channel[c] = __byte_perm(raw[at / 4], raw[at / 4 + 1], order) & 0x00ff00ffu;
    }
    pairs[pair] = luma_times_256(pixels, channel[0], channel[1], channel[2], 0x00800080u);
  }
#pragma unroll
  for (u32 i = 0; i < 4; ++i) values.word[i] = __byte_perm(pairs[2 * i], pairs[2 * i + 1], 0x7531);
}

// Only image files hold deep colour, so this reads plain samples and keeps the code short.
DEVICE void read_deep_channels(const Pixels& pixels, u32 x, u32 y, Values<true>& values) {
  const u32 channels = pixels.format == THREE_CHANNELS ? 3 : 4;
  const u16* from = reinterpret_cast<const u16*>(pixels.data + y * pixels.stride) + x * channels;
#pragma unroll
  for (u32 i = 0; i < Values<true>::WORDS; ++i) values.word[i] = 0;
#pragma unroll 1
  for (u32 pixel = 0; pixel < CHUNK; ++pixel, from += channels) {
    const u32 luma = luma_times_256(pixels, deep_samples(pixels, from[0]), deep_samples(pixels, from[1]),
                                    deep_samples(pixels, from[2]), 128) >>
                     8;
#pragma unroll
    for (u32 i = 0; i < 8; ++i) values.word[i] = __funnelshift_r(values.word[i], i < 7 ? values.word[i + 1] : luma, 16);
  }
}

template <bool Deep>
DEVICE void read_bayer(const Pixels& pixels, u32 x, u32 y, Values<Deep>& values) {
  u32 reds[Values<Deep>::WORDS], blues[Values<Deep>::WORDS];
  const u32 red_y = (y & ~1u) | pixels.phase_y;
  read_chunk(pixels, x, red_y, reds);
  read_chunk(pixels, x, red_y ^ 1, blues);
  // These orders pick the samples in the red column, or the other one, and widen them with zeros.
  const u32 even = Deep ? 0x4410 : 0x4240, odd = Deep ? 0x4432 : 0x4341;
  const u32 red_column = pixels.phase_x ? odd : even, blue_column = pixels.phase_x ? even : odd;
#pragma unroll
  for (u32 i = 0; i < Values<Deep>::WORDS; ++i) {
    const u32 red_row = Deep ? deep_samples(pixels, reds[i]) : reds[i];
    const u32 blue_row = Deep ? deep_samples(pixels, blues[i]) : blues[i];
    const u32 greens = __byte_perm(red_row, 0, blue_column) + __byte_perm(blue_row, 0, red_column);
    const u32 green = Deep ? (greens + 1) >> 1 : (greens + 0x00010001u) >> 1 & 0x00ff00ffu;
    const u32 luma = luma_times_256(pixels, __byte_perm(red_row, 0, red_column), green,
                                    __byte_perm(blue_row, 0, blue_column), Deep ? 128 : 0x00800080u);
    values.word[i] = __byte_perm(luma, 0, Deep ? 0x2121 : 0x3311);
  }
}

DEVICE void read_plain_bytes(const Pixels& pixels, u32 x, const u32 (&y)[2], Values<false> (&values)[2]) {
#pragma unroll
  for (u32 i = 0; i < 2; ++i) read_words(pixels.data + (y[i] * pixels.stride + x), true, values[i].word);
}

// Reads the chunks at x on two rows. Asking for both before using either hides a memory latency.
DEVICE void read_values(const Pixels& pixels, u32 x, const u32 (&y)[2], Values<false> (&values)[2]) {
  if (pixels.format == GRAY && pixels.is_aligned) {
    read_plain_bytes(pixels, x, y, values);
  } else if (pixels.format == GRAY) {
    read_chunk(pixels, x, y[0], values[0].word);
    read_chunk(pixels, x, y[1], values[1].word);
  } else if (pixels.format == YUV_PAIRS) {
    read_yuv_pairs(pixels, x, y[0], values[0]);
    read_yuv_pairs(pixels, x, y[1], values[1]);
  } else if (pixels.format == BAYER) {
    read_bayer(pixels, x, y[0], values[0]);
    read_bayer(pixels, x, y[1], values[1]);
  } else if (pixels.format == THREE_CHANNELS) {
    read_channels<3>(pixels, x, y[0], values[0]);
    read_channels<3>(pixels, x, y[1], values[1]);
  } else {
    read_channels<4>(pixels, x, y[0], values[0]);
    read_channels<4>(pixels, x, y[1], values[1]);
  }
}

DEVICE void read_values(const Pixels& pixels, u32 x, const u32 (&y)[2], Values<true> (&values)[2]) {
  if (pixels.format == GRAY) {
    read_chunk(pixels, x, y[0], values[0].word);
    read_chunk(pixels, x, y[1], values[1].word);
#pragma unroll
    for (u32 i = 0; i < Values<true>::WORDS; ++i) {
      values[0].word[i] = deep_samples(pixels, values[0].word[i]);
      values[1].word[i] = deep_samples(pixels, values[1].word[i]);
    }
  } else if (pixels.format == BAYER) {
    read_bayer(pixels, x, y[0], values[0]);
    read_bayer(pixels, x, y[1], values[1]);
  } else {
    read_deep_channels(pixels, x, y[0], values[0]);
    read_deep_channels(pixels, x, y[1], values[1]);
  }
}

// Sets the top bit of each sample that reaches the bound. The addend carries into that bit when
// the lower bits reach the level's; the top bits decide the rest.
template <bool Deep>
DEVICE u32 flag_samples(u32 word, const Bound& bound) {
  const u32 carry = (word & (Deep ? 0x7fff7fffu : 0x7f7f7f7fu)) + bound.addend;
  return (word & carry) | ((word | carry) & bound.is_low);
}

DEVICE u32 flags_of_four(const Values<false>& flags, u32 four) { return flags.word[four] & 0x80808080u; }

DEVICE u32 flags_of_four(const Values<true>& flags, u32 four) {
  return __byte_perm(flags.word[2 * four], flags.word[2 * four + 1], 0x7531) & 0x80808080u;
}

// In the low half, the top bit of each sample.
template <bool Deep>
DEVICE u32 gather_flags(const Values<Deep>& flags) {
  u32 eights[2];
#pragma unroll
  for (u32 i = 0; i < 2; ++i) {
    // The product lines the eight flags up in its top byte.
    eights[i] = ((flags_of_four(flags, 2 * i) >> 4) + flags_of_four(flags, 2 * i + 1)) * 0x00204081u;
  }
  return __byte_perm(eights[0], eights[1], 0x73);
}

// In the low half, a bit for each pixel of the chunk that reaches the bound.
template <bool Deep>
DEVICE u32 at_least(const Values<Deep>& values, const Bound& bound) {
  Values<Deep> flags;
#pragma unroll
  for (u32 i = 0; i < Values<Deep>::WORDS; ++i) flags.word[i] = flag_samples<Deep>(values.word[i], bound);
  return gather_flags(flags);
}

// The same for the chunks of two rows, and a range.
template <bool Deep>
DEVICE void within(const Values<Deep> (&values)[2], const Range& range, u32 (&matches)[2]) {
  matches[0] = at_least(values[0], range.from);
  matches[1] = at_least(values[1], range.from);
  if (range.has_max) {
    matches[0] &= ~at_least(values[0], range.beyond);
    matches[1] &= ~at_least(values[1], range.beyond);
  }
}

template <bool Deep>
DEVICE u32 value_at(const Values<Deep>& values, u32 pixel) {
  return Deep ? __byte_perm(values.word[pixel / 2], 0, 0x4410 + 0x22 * (pixel % 2))
              : __byte_perm(values.word[pixel / 4], 0, 0x4440 + pixel % 4);
}

template <bool Deep>
DEVICE u32 distances(u32 a, u32 b) {
  return Deep ? __vabsdiffu2(a, b) : __vabsdiffu4(a, b);
}

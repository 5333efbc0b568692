// Reads single samples of any raw format.
#pragma once

#include "job.cuh"

template <bool Deep>
DEVICE u32 read_sample(const Pixels& pixels, const Channel& channel, u32 i, u32 j) {
  const u8* at = channel.data + (j * channel.stride + i * channel.step);
  return Deep ? *reinterpret_cast<const u16*>(at) >> pixels.shift & pixels.full_scale : *at;
}

// Whether a channel of the pixel at (x, y) was at full scale, as src/frame/yuv.rs defines it for Y, U and V.
template <bool Deep>
DEVICE bool is_clipped(const Pixels& pixels, const Colors& colors, u32 x, u32 y) {
  u32 samples[4];
#pragma unroll
  for (u32 i = 0; i < 4; ++i) {
    const Channel& of = colors.channels[i];
    samples[i] =
        i < 3 || colors.model == BAYER_CELL ? read_sample<Deep>(pixels, of, x >> of.x_shift, y >> of.y_shift) : 0;
  }
  if (colors.model != YUV)
    return larger(larger(samples[0], samples[1]), larger(samples[2], samples[3])) == pixels.full_scale;
  const YuvToRgb& k = colors.yuv;
  const int u = samples[1] - k.chroma_zero, v = samples[2] - k.chroma_zero;
  const int red = k.red_v * v, green = k.green_u * u + k.green_v * v, blue = k.blue_u * u;
  const int most = red < green ? green : red, lift = most < blue ? blue : most;
  return lift + (lift < k.rounding ? lift : k.rounding) >= k.y_gain * (k.y_white - static_cast<int>(samples[0]));
}

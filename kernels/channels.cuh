// Reads single samples of any raw format.
#pragma once

#include "job.cuh"

// Sample (i, j) is at data + j * stride + i * step. It serves the pixels whose x and y shift down to i and j.
struct Channel {
  const u8* data;
  u32 stride;
  u32 step;
  u32 x_shift;
  u32 y_shift;
};

template <bool Deep>
DEVICE u32 read_sample(const Pixels& pixels, const Channel& channel, u32 i, u32 j) {
  const u8* at = channel.data + (j * channel.stride + i * channel.step);
  return Deep ? *reinterpret_cast<const u16*>(at) >> pixels.shift & pixels.full_scale : *at;
}

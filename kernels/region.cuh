// Where a thread works in the ROI, and where its pixels are in the planes between kernels.
#pragma once

#include "pixels.cuh"
#include "warp.cuh"

// A block of these covers TILES_PER_BLOCK tiles, and a grid of such blocks the ROI.
const u32 TILE_THREADS = TILES_PER_BLOCK * WARP;
const u32 CHUNKS_ACROSS = TILES_PER_BLOCK * TILE / CHUNK;

// A plane of bits has a word for each row of each tile, and runs down one column of tiles after another.
DEVICE u32 bits_index(const Region& region, u32 column, u32 row) { return column * (region.tiles_down * TILE) + row; }

// Which pixels of a column of tiles are between the ROI's left and right.
DEVICE u32 roi_columns(const Region& region, u32 column) {
  const u32 x = region.tiles_x + column * TILE;
  if (x >= region.right) return 0;
  return ~0u << (larger(region.left, x) - x) & ~0u >> (x + TILE - smaller(region.right, x + TILE));
}

// Which pixels of a word of a plane of bits are in the ROI and the mask.
DEVICE u32 watched_pixels(const Region& region, u32 column, u32 row) {
  const u32 in_roi = region.top + row < region.bottom ? roi_columns(region, column) : 0;
  return region.mask ? in_roi & region.mask[bits_index(region, column, row)] : in_roi;
}

// The chunks that a thread reads of its block's pixels: threads go along rows, as memory prefers.
struct ChunkPair {
  // Within the block. The second chunk is half a tile further down.
  u32 chunk;
  u32 row;
  // Within the frame. Outside the ROI they are those of the nearest chunk inside.
  u32 x;
  u32 y[2];
  bool is_inside[2];

  METHOD explicit ChunkPair(const Region& region) : ChunkPair(region, threadIdx.x / CHUNKS_ACROSS) {}

  // For blocks of another shape. The row counts from that of tiles which has the block's number.
  METHOD ChunkPair(const Region& region, u32 row) : chunk(threadIdx.x % CHUNKS_ACROSS), row(row) {
    const u32 own_x = region.tiles_x + (blockIdx.x * CHUNKS_ACROSS + chunk) * CHUNK;
    x = smaller(own_x, region.last_chunk);
#pragma unroll
    for (u32 i = 0; i < 2; ++i) {
      const u32 own_y = region.top + region_row(i);
      y[i] = smaller(own_y, region.bottom - 1);
      is_inside[i] = own_x == x && own_y == y[i];
    }
  }

  METHOD u32 column() const { return blockIdx.x * TILES_PER_BLOCK + chunk / 2; }
  METHOD u32 region_row(u32 i) const { return blockIdx.y * TILE + row + i * (TILE / 2); }
};

template <bool Deep>
DEVICE u32 plane_offset(const Region& region, u32 x, u32 y) {
  return (y * region.plane_width + x) * (Deep ? 2 : 1);
}

template <bool Deep>
DEVICE Values<Deep> read_plane(const Region& region, const u8* plane, u32 x, u32 y) {
  Values<Deep> values;
  read_quads(reinterpret_cast<const Quad*>(plane + plane_offset<Deep>(region, x, y)), values.word);
  return values;
}

template <bool Deep>
DEVICE void write_plane(const Region& region, u8* plane, u32 x, u32 y, const Values<Deep>& values) {
  write_quads(reinterpret_cast<Quad*>(plane + plane_offset<Deep>(region, x, y)), values.word);
}

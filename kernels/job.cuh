// What the host and the kernels tell each other. src/backend/cuda/job.rs mirrors it.
#pragma once

#include "bits.cuh"

// A warp measures a square tile, one row for each lane. A block reads four tiles side by side, so
// that it asks for whole cache lines.
const u32 TILE = 32;
const u32 TILES_PER_BLOCK = 4;
const u32 MAX_CLASSES = 8;

// Moments stand in this order everywhere.
enum Moment { M00, M10, M01, M20, M11, M02, M30, M21, M12, M03, MOMENTS };
// The moments before this one never pass 64 bits.
const u32 FIRST_WIDE_MOMENT = M20;

enum PixelFormat { GRAY, YUV_PAIRS, THREE_CHANNELS, FOUR_CHANNELS, BAYER };

// The part of an object that lies in one tile, in that tile's coordinates.
struct __align__(16) Piece {
  // With weights of two bytes, these are the moments of the low byte.
  u32 moments[MOMENTS];
  // Pixels in the low half; in the high half, rows with a saturated pixel.
  u32 counts;
  // A bit for each column, and each row, that holds a pixel.
  u32 columns;
  u32 rows;
  // The complement of y * TILE + x for its first pixel, so that the largest wins and 0 is neutral.
  u32 first;
  // The tile's top-left pixel in the frame.
  u32 tile_x;
  u32 tile_y;
};

// A piece's moments for the high byte of its weights.
struct __align__(16) HighMoments {
  u32 moments[MOMENTS];
};

// The sides of a tile, which index a Quad.
enum Side { TOP, BOTTOM, LEFT, RIGHT };

// An object's extent. Zero is neutral in every field, and all but `area` combine by maximum.
struct Extent {
  u32 area;
  u32 not_left;
  u32 right;
  u32 bottom;
  // The complement of y << 16 | x for its first pixel.
  u32 not_first;
};

// What an object's other pieces have added to its root piece. All zero between frames.
struct __align__(16) Total {
  u64 low[MOMENTS];
  u32 high[MOMENTS - FIRST_WIDE_MOMENT];
  // The top bit of its area says that a pixel is saturated.
  Extent extent;
};

// A finished object, as the host reads it.
struct __align__(16) Blob {
  u64 low[MOMENTS];
  u32 high[MOMENTS - FIRST_WIDE_MOMENT];
  u32 area;
  u32 left_and_top;
  u32 right_and_bottom;
  u32 first_x_and_class;
  u32 saturated;
};

struct Counters {
  // Open pieces, which touch their tile's border, in the low half; whole ones in the high half.
  u64 pieces;
  u32 joined_objects;
  u32 finished_blocks;
  // The two below outlast a frame; the others are zero between frames.
  u64 cutoff;
  u32 found;
};

// Tests `value >= level` for every sample in a word at once; see at_least.
struct Bound {
  u32 addend;
  u32 is_low;
};

struct Range {
  Bound from;
  // Used only if has_max.
  Bound beyond;
  u32 has_max;
};

struct Class {
  // For each tile, the pixels along each Side; and for each of those pixels, the node of its piece.
  Quad* borders;
  Quad* border_nodes;
  // Open pieces from 0, whole pieces from open_capacity.
  Piece* pieces;
  HighMoments* high_moments;
  // For each open piece.
  u32* parents;
  Total* totals;
  // The order key of every object that passed the filters, however many.
  u64* keys;
  Counters* counters;
  // In host memory: room for Job::blob_capacity objects, and how many were found.
  Blob* blobs;
  u32* found;
  // Planes that earlier kernels filled, or null: the matching pixels in place of the bounds below,
  // and their weights in place of the distance from the baseline.
  const u32* matches;
  const u8* weights;

  Range values;
  // 0 for unweighted.
  u32 weight_bytes;
  // Repeated for each sample of a word.
  u32 baseline;
  u32 split;
  u32 needs_wide_sums;
  u32 min_area;
  u32 max_area;
  u32 open_capacity;
  u32 filters_shape;
  u32 allows_edge;
  // In thousandths.
  u32 min_aspect;
  u32 max_aspect;
  u32 min_fill;
  u32 max_fill;
};

struct Pixels {
  // The first plane. Reading up to 256 bytes past its end is safe.
  const u8* data;
  u32 stride;
  // Whether every row starts on a 16-byte boundary.
  u32 is_aligned;
  u32 format;
  // Whether a sample takes two bytes. If so, its value is word >> shift & full_scale.
  u32 is_deep;
  u32 shift;
  u32 full_scale;
  // Each channel's share of the luma, in 256ths.
  u32 luma[3];
  // Where the first Y of a pair is, or the red of a Bayer cell.
  u32 phase_x;
  u32 phase_y;
  Bound saturation;
};

// Sample (i, j) is at data + j * stride + i * step. It serves the pixels whose x and y shift down to i and j.
struct Channel {
  const u8* data;
  u32 stride;
  u32 step;
  u32 x_shift;
  u32 y_shift;
};

enum ColorModel { NO_COLOR, RGB, YUV, BAYER_CELL };

// The coefficients are in 8192ths.
struct YuvToRgb {
  int y_gain;
  int y_black;
  int chroma_zero;
  int red_v;
  int green_u;
  int green_v;
  int blue_u;
  int y_white;
  int rounding;
};

struct Colors {
  Channel channels[4];
  u32 model;
  YuvToRgb yuv;
};

// The ROI and the tiles that cover it.
struct Region {
  // A plane of bits with detect.mask, or null.
  const u32* mask;
  // Right and bottom are exclusive.
  u32 left;
  u32 top;
  u32 right;
  u32 bottom;
  // Tiles start at (tiles_x, top). Their number across is a multiple of TILES_PER_BLOCK.
  u32 tiles_x;
  u32 tiles_across;
  u32 tiles_down;
  // The pixels in a row of any plane of values. Such a plane covers the whole frame.
  u32 plane_width;
};

struct Job {
  Pixels pixels;
  Colors colors;
  Region region;
  u32 tile_count;
  // Whether any class is thresholded here or weighted.
  u32 reads_frame;
  u32 is_eight_connected;
  u32 keeps_values;
  u32 blob_capacity;
  u32 max_objects;
  // Set when a frame with too many objects is measured again, to keep those up to the cutoff.
  u32 applies_cutoff;
  u32 class_count;
  Class classes[MAX_CLASSES];
};

static_assert(sizeof(Piece) == 64 && sizeof(HighMoments) == 48 && sizeof(Total) == 128 && sizeof(Blob) == 128 &&
                  sizeof(Counters) == 32 && sizeof(Job) == 1616,
              "the host allocates and fills these by size");

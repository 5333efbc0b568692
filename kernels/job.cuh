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

// Where a piece lies.
struct Outline {
  // A bit for each column of the tile that holds a pixel.
  u32 columns;
  // y * TILE + x for its first pixel in the low half, and its last row in the high half.
  u32 ends;
  // The tile's top-left pixel in the frame: x in the low half, and y in the high.
  u32 origin;
};

// The part of an object that lies in one tile, in that tile's coordinates.
struct __align__(16) Piece {
  Outline outline;
  // Those of a PlainTally or a WeightedTally. With weights of two bytes, they are of the low byte.
  u32 sums[MOMENTS + 1];
};

// A piece's moments for the high byte of its weights.
struct __align__(16) HighMoments {
  u32 moments[MOMENTS];
};

// The sides of a tile, which index a Quad.
enum Side { TOP, BOTTOM, LEFT, RIGHT };

// The top bit of an area says that a pixel is clipped.
const u32 SATURATED = 0x80000000u;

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
  Extent extent;
};

// Open pieces touch their tile's border, and whole ones do not.
enum PieceKind { OPEN, WHOLE };

struct __align__(8) PieceCounts {
  u32 of[2];
};

struct Counters {
  // Zero between frames. Once the tiles are measured they move to `pieces`.
  PieceCounts new_pieces;
  PieceCounts pieces;
  // How many small records, large records and finished blocks there are: see PROGRESS_BITS.
  u64 progress;
  // These outlast a frame.
  u32 found;
  u32 large;
  u64 cutoff;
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

enum Against { FIXED_BOUNDS, PICKED_BOUND, BACKGROUND };
enum Polarity { LIGHTER, DARKER, EITHER };

// How a class's values are compared.
struct Comparison {
  // It stands in for `range.from`.
  const Bound* picked;
  // A background's plane of values.
  u8* bases;
  // Null, or the 16 bits after the point of each base that adapts. A row holds the first half of every chunk, then
  // the second halves, so that neighbouring threads read neighbouring bytes.
  Quad* fractions;
  // Null, or a plane of values that gets the differences. They then stand in for the distances from the baseline.
  u8* weights;
  // Of values, or of differences from a background.
  Range range;
  u32 against;
  u32 polarity;
  u32 rate;
};

// A record's place in its list has this bit if the list is that of large records.
const u32 IS_LARGE = 0x80000000u;

struct Class {
  // For each tile, the pixels along each Side; and the nodes of their pieces, by `border_index`.
  Quad* borders;
  u32* border_nodes;
  // Open pieces from 0, whole pieces from open_capacity.
  Piece* pieces;
  HighMoments* high_moments;
  // For each open piece.
  u32* parents;
  Total* totals;
  // The order key of every object that passed the filters, however many; and the place of each one's record.
  u64* keys;
  u32* places;
  Counters* counters;
  // In host memory: two lists with room for Job::blob_capacity records each; and how many objects were found, in the
  // low half, and how many of them have large records.
  Quad* small_records;
  Quad* large_records;
  u64* counts;
  // Null, or a plane that earlier kernels filled with the matching pixels.
  const u32* matches;

  Comparison comparison;
  // 0 for unweighted.
  u32 weight_bytes;
  // Repeated for each sample of a word.
  u32 baseline;
  u32 split;
  u32 needs_wide_sums;
  u32 min_area;
  u32 max_area;
  u32 open_capacity;
  // Whether it has filters besides those on the area, or the job applies a cutoff.
  u32 judges_place;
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

enum ColorModel { NO_COLOR, RGB, YUV };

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
  // Of the chroma planes, if there are any. The offsets are from Pixels::data.
  long long offsets[2];
  u32 strides[2];
  u32 is_aligned;
  // Whether the first holds both U and V.
  u32 has_chroma_pairs;
  // A chroma sample serves the pixels whose x and y shift down to its own.
  u32 x_shift;
  u32 y_shift;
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
  // Where the last chunk with a pixel of the ROI starts.
  u32 last_chunk;
};

struct Job {
  Pixels pixels;
  Colors colors;
  Region region;
  u32 tile_count;
  // Whether any class is thresholded here or weighted.
  u32 reads_frame;
  // Whether the first class compares aligned bytes of the frame with fixed bounds.
  u32 is_plain;
  u32 is_eight_connected;
  u32 keeps_values;
  u32 blob_capacity;
  u32 max_objects;
  // Set when a frame with too many objects is measured again, to keep those up to the cutoff.
  u32 applies_cutoff;
  u32 class_count;
  // The blocks of tiles in which every pixel is watched.
  u32 first_inner_block;
  u32 inner_blocks_across;
  u32 inner_blocks_down;
  Class classes[MAX_CLASSES];
};

static_assert(sizeof(Piece) == 64 && sizeof(HighMoments) == 48 && sizeof(Total) == 128 && sizeof(Counters) == 40 &&
                  sizeof(Job) == 2032,
              "the host allocates and fills these by size");

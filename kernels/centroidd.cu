// The kernels of centroidd, in the order they run on a frame. docs/cuda.md gives the design.
//
// This is CUDA C++11 for CUDA 8 and later. It includes no toolkit header, and no lane assumes
// that its warp runs in lockstep.

#include "wake_up.cuh"

// These run only for the settings that need them.
#include "sum_channel.cuh"
#include "pick_threshold.cuh"
#include "match_colors.cuh"
#include "compare_pixels.cuh"
#include "sum_columns.cuh"
#include "compare_locally.cuh"
#include "measure_light.cuh"
#include "smooth_pixels.cuh"
#include "subtract_means.cuh"
#include "measure_noise.cuh"
#include "compare_levels.cuh"
#include "morphology.cuh"
#include "learn_background.cuh"
#include "export_bits.cuh"

// These find the objects.
#include "measure_tiles.cuh"
#include "join_tiles.cuh"
#include "fold_pieces.cuh"
#include "emit_objects.cuh"
#include "finish_unsplit.cuh"

// These run only for a crowd.
#include "select_cutoff.cuh"
#include "order_objects.cuh"

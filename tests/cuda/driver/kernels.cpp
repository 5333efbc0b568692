#include "kernels.h"

#include <cstring>

#include "builtins.h"
// The built-ins must come first.
#include "../../../kernels/centroidd.cu"

// A block may use 48 KB of shared memory.
Quad staging[(48 << 10) / sizeof(Quad)];

struct Kernel {
  const char* name;
  uint32_t block_threads;
  // Copies the argument, and returns what each thread runs.
  std::function<std::function<void()>(const void*)> bind;

  template <typename Argument>
  Kernel(const char* name, void (*function)(Argument), uint32_t block_threads)
      : name(name),
        block_threads(block_threads),
        bind([=](const void* argument) { return std::bind(function, *static_cast<const Argument*>(argument)); }) {}
};

const Kernel* find_kernel(const char* name) {
#define NAMED(function) #function, function
  static const Kernel kernels[] = {
      {NAMED(sum_channel), SUM_THREADS},       {NAMED(wake_up), WARP},
      {NAMED(pick_threshold), PICK_THREADS},   {NAMED(match_colors), COLOR_THREADS},
      {NAMED(compare_pixels), TILE_THREADS},   {NAMED(sum_columns), COLUMN_THREADS},
      {NAMED(compare_locally), LOCAL_THREADS}, {NAMED(compare_widely), WIDE_THREADS},
      {NAMED(reshape_bits), MORPH_THREADS},    {NAMED(measure_tiles), TILE_THREADS},
      {NAMED(weigh_tiles), TILE_THREADS},      {NAMED(join_tiles), JOIN_THREADS},
      {NAMED(fold_pieces), FOLD_THREADS},      {NAMED(emit_objects), SEND_THREADS},
      {NAMED(finish_unsplit), FOLD_THREADS},   {NAMED(select_cutoff), SELECT_THREADS},
      {NAMED(order_objects), ORDER_THREADS},   {NAMED(measure_gain), SAMPLE_THREADS},
      {NAMED(smooth_pixels), SMOOTH_THREADS},  {NAMED(subtract_means), WIDE_THREADS},
      {NAMED(measure_noise), SAMPLE_THREADS},  {NAMED(compare_levels), TILE_THREADS},
      {NAMED(sum_lights), SAMPLE_THREADS},     {NAMED(learn_background), TILE_THREADS},
      {NAMED(export_bits), EXPORT_THREADS},
  };
  for (const Kernel& kernel : kernels) {
    if (!strcmp(kernel.name, name)) return &kernel;
  }
  return nullptr;
}

std::function<void()> bind_launch(const Kernel& kernel, Dim3 grid, uint32_t block_threads, uint32_t shared_bytes,
                                  void** arguments) {
  const bool takes_fewer =
      strstr("compare_locally compare_widely subtract_means", kernel.name) && block_threads < kernel.block_threads;
  if (block_threads != kernel.block_threads && !takes_fewer)
    misuse("a kernel is launched with the wrong size of block");
  if (shared_bytes > sizeof staging) misuse("a kernel asks for more shared memory than a block has");
  const std::function<void()> thread = kernel.bind(arguments[0]);
  return [=] {
    const u8 UNTOUCHED = 0xa5;
    memset(staging, UNTOUCHED, sizeof staging);
    run_grid(grid, block_threads, thread);
    const u8* bytes = reinterpret_cast<const u8*>(staging);
    if (std::any_of(bytes + shared_bytes, bytes + sizeof staging, [=](u8 byte) { return byte != UNTOUCHED; })) {
      misuse("a kernel wrote past its dynamic shared memory");
    }
  };
}

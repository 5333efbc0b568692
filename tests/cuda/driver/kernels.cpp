#include "kernels.h"

#include <cstring>

#include "builtins.h"
// The built-ins must come first.
#include "../../../kernels/centroidd.cu"

// A block may use 48 KB of shared memory.
Quad staging[(48 << 10) / sizeof(Quad)];

struct Kernel {
  const char* name;
  void (*function)(Job);
  uint32_t block_threads;
};

const Kernel* find_kernel(const char* name) {
  static const Kernel kernels[] = {
      {"measure_tiles", measure_tiles, TILE_THREADS},   {"join_tiles", join_tiles, JOIN_THREADS},
      {"fold_pieces", fold_pieces, FOLD_THREADS},       {"emit_objects", emit_objects, EMIT_THREADS},
      {"select_cutoff", select_cutoff, SELECT_THREADS},
  };
  for (const Kernel& kernel : kernels) {
    if (!strcmp(kernel.name, name)) return &kernel;
  }
  return nullptr;
}

std::function<void()> bind_launch(const Kernel& kernel, Dim3 grid, uint32_t block_threads, uint32_t shared_bytes,
                                  void** arguments) {
  if (block_threads != kernel.block_threads) misuse("a kernel is launched with the wrong size of block");
  const Job job = *static_cast<const Job*>(arguments[0]);
  return [=, &kernel] {
    const u8 UNTOUCHED = 0xa5;
    memset(staging, UNTOUCHED, sizeof staging);
    run_grid(grid, block_threads, [&] { kernel.function(job); });
    const u8* bytes = reinterpret_cast<const u8*>(staging);
    if (std::any_of(bytes + shared_bytes, bytes + sizeof staging, [=](u8 byte) { return byte != UNTOUCHED; })) {
      misuse("a kernel wrote past its dynamic shared memory");
    }
  };
}

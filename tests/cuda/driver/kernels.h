// The kernels of centroidd, compiled for the host.
#pragma once

#include <functional>

#include "threads.h"

struct Kernel;

// Null if there is none of that name.
const Kernel* find_kernel(const char* name);

// Copies the arguments, as a launch does, and returns the work to do later.
std::function<void()> bind_launch(const Kernel& kernel, Dim3 grid, uint32_t block_threads, uint32_t shared_bytes,
                                  void** arguments);

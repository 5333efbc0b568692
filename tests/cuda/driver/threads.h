// Runs a grid of GPU threads on one host thread. Blocks take their turns in shuffled order, and
// within a block any thread that is not waiting may be next, so nothing runs in lockstep.
#pragma once

#include <cstdint>
#include <functional>

struct Dim3 {
  uint32_t x, y, z;
};

extern Dim3 threadIdx, blockIdx, blockDim, gridDim;

// Reports a fault in the code under test, and aborts.
[[noreturn]] void misuse(const char* what);

void run_grid(Dim3 grid, uint32_t block_threads, const std::function<void()>& kernel);

enum class Meeting { SHUFFLE, VOTE, BARRIER };

// Waits for the whole warp to come to the same kind of meeting, and returns what its 32 lanes brought.
const uint32_t* meet_warp(Meeting kind, uint32_t value);
void meet_block();
// Lets another thread run.
void give_way();

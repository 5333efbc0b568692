// Integer types, and tricks on rows of 32 pixels held as the bits of a word, leftmost pixel lowest.
#pragma once

#if defined(__clang__) && defined(__CUDA__)
#include "clang_builtins.cuh"
#endif

#define DEVICE static __device__ __forceinline__
#define METHOD __device__ __forceinline__
#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads)

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

// What one thread moves with one instruction.
struct __align__(16) Quad {
  u32 word[4];
};

DEVICE u32 smaller(u32 a, u32 b) { return a < b ? a : b; }
DEVICE u32 larger(u32 a, u32 b) { return a < b ? b : a; }

// `bits` must not be 0, here and in lowest_bit, if the result is used.
DEVICE u32 highest_bit(u32 bits) {
#ifdef __CUDA_ARCH__
  u32 position;
  asm("bfind.u32 %0, %1;" : "=r"(position) : "r"(bits));
  return position;
#else
  return bits ? 31 - __builtin_clz(bits) : ~0u;
#endif
}

DEVICE u32 lowest_bit(u32 bits) { return highest_bit(bits & (0 - bits)); }
DEVICE u32 bits_below(u32 position) { return (1u << position) - 1; }
DEVICE u32 bits_through(u32 position) { return (2u << position) - 1; }

// A run is a stretch of set bits.
DEVICE u32 run_starts(u32 row) { return row & ~(row << 1); }
DEVICE u32 first_run(u32 row) { return row & ~(row + (row & (0 - row))); }
DEVICE u32 start_of_run_at(u32 starts, u32 x) { return highest_bit(starts & bits_through(x)); }

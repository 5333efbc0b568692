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

template <u32 Words>
DEVICE void read_quads(const Quad* from, u32 (&words)[Words]) {
#pragma unroll
  for (u32 i = 0; i != Words / 4; ++i) {
    const Quad quad = from[i];
#pragma unroll
    for (u32 j = 0; j < 4; ++j) words[4 * i + j] = quad.word[j];
  }
}

template <u32 Words>
DEVICE void write_quads(Quad* to, const u32 (&words)[Words]) {
#pragma unroll
  for (u32 i = 0; i < Words / 4; ++i)
    to[i] = Quad{{words[4 * i], words[4 * i + 1], words[4 * i + 2], words[4 * i + 3]}};
}

// An assignment would go in two halves.
DEVICE void copy_quad(Quad* to, const Quad* from) {
  const Quad quad = *from;
  *to = Quad{{quad.word[0], quad.word[1], quad.word[2], quad.word[3]}};
}

DEVICE u32 smaller(u32 a, u32 b) { return a < b ? a : b; }
DEVICE u32 larger(u32 a, u32 b) { return a < b ? b : a; }
DEVICE int lower(int a, int b) { return a < b ? a : b; }
DEVICE int higher(int a, int b) { return a < b ? b : a; }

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

// Shifts a bit into `bits` from below, which is set if `number` is negative.
DEVICE u32 push_sign(u32 bits, int number) { return __funnelshift_r(number, bits, 31); }

// The same value, but the compiler cannot see where it came from.
DEVICE u32 opaque(u32 value) {
  asm volatile("" : "+r"(value));
  return value;
}

// A run is a stretch of set bits.
DEVICE u32 run_starts(u32 row) { return row & ~(row << 1); }
DEVICE u32 first_run(u32 row) { return row & ~(row + (row & (0 - row))); }
DEVICE u32 start_of_run_at(u32 starts, u32 x) { return highest_bit(starts & bits_through(x)); }

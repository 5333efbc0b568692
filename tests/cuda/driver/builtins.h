// What the kernels need of CUDA's language and library, for a host compiler.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "threads.h"

#define __CUDACC_VER_MAJOR__ 9
#define __global__
#define __device__
// One block runs at a time, so a global variable serves as its shared memory.
#define __shared__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

inline void __syncthreads() { meet_block(); }
inline void __syncwarp() { meet_warp(Meeting::BARRIER, 0); }
inline void __threadfence() {}
inline void __threadfence_system() {}

inline uint32_t __shfl_sync(uint32_t, uint32_t value, uint32_t lane) {
  return meet_warp(Meeting::SHUFFLE, value)[lane % 32];
}

inline uint32_t __ballot_sync(uint32_t, bool vote) {
  const uint32_t* votes = meet_warp(Meeting::VOTE, uint32_t{vote} << threadIdx.x % 32);
  uint32_t lanes = 0;
  for (uint32_t lane = 0; lane < 32; ++lane) lanes |= votes[lane];
  return lanes;
}

inline bool __any_sync(uint32_t lanes, bool vote) { return __ballot_sync(lanes, vote) != 0; }

// The store keeps the product from being fused with a sum.
inline double __dmul_rn(double a, double b) {
  const volatile double product = a * b;
  return product;
}

inline long long __double_as_longlong(double number) { return reinterpret_cast<const long long&>(number); }
inline double __longlong_as_double(long long bits) { return reinterpret_cast<const double&>(bits); }

inline int __popc(uint32_t bits) { return __builtin_popcount(bits); }

inline uint32_t __funnelshift_r(uint32_t low, uint32_t high, uint32_t shift) {
  return (uint64_t{high} << 32 | low) >> shift % 32;
}

inline uint32_t __byte_perm(uint32_t low, uint32_t high, uint32_t order) {
  // Compilers disagree on what the top bit of a selector means.
  if (order & 0x8888) misuse("a byte selector is above 7");
  uint32_t result = 0;
  for (uint32_t i = 0; i < 4; ++i) result |= ((uint64_t{high} << 32 | low) >> 8 * (order >> 4 * i & 7) & 255) << 8 * i;
  return result;
}

inline uint32_t differences(uint32_t a, uint32_t b, uint32_t bits) {
  const uint32_t field = (1u << bits) - 1;
  uint32_t result = 0;
  for (uint32_t at = 0; at < 32; at += bits) result |= uint32_t(abs(int(a >> at & field) - int(b >> at & field))) << at;
  return result;
}

inline uint32_t __vabsdiffu4(uint32_t a, uint32_t b) { return differences(a, b, 8); }
inline uint32_t __vabsdiffu2(uint32_t a, uint32_t b) { return differences(a, b, 16); }

// Other threads may get in before any atomic operation.
template <typename Word, typename Update>
Word atomically(Word* at, Update update) {
  give_way();
  const Word old = *at;
  *at = update(old);
  return old;
}

inline unsigned long long atomicAdd(unsigned long long* at, unsigned long long value) {
  return atomically(at, [=](unsigned long long old) { return old + value; });
}

inline uint32_t atomicAdd(uint32_t* at, uint32_t value) {
  return atomically(at, [=](uint32_t old) { return old + value; });
}

inline uint32_t atomicOr(uint32_t* at, uint32_t value) {
  return atomically(at, [=](uint32_t old) { return old | value; });
}

inline uint32_t atomicMin(uint32_t* at, uint32_t value) {
  return atomically(at, [=](uint32_t old) { return std::min(old, value); });
}

inline uint32_t atomicMax(uint32_t* at, uint32_t value) {
  return atomically(at, [=](uint32_t old) { return std::max(old, value); });
}

inline uint32_t atomicCAS(uint32_t* at, uint32_t expected, uint32_t value) {
  return atomically(at, [=](uint32_t old) { return old == expected ? value : old; });
}

// Runs only when a frame has more objects than fit: finds an order key that enough of them, and
// not too many, stay within. The frame is then measured again with that cutoff.
#pragma once

#include "objects.cuh"

const u32 SELECT_THREADS = 512;

__shared__ u32 digit_counts[DIGITS];

// Counts the next digit of the keys that start with `prefix`.
DEVICE void count_digits(const u64* keys, u32 key_count, u64 prefix, u32 shift) {
  // In a flood most keys agree, so a thread adds a whole streak with one atomic.
  u32 streak_digit = 0, streak = 0;
#pragma unroll 4
  for (u32 i = threadIdx.x; i < key_count; i += SELECT_THREADS) {
    const u64 head = keys[i] >> shift;
    if (head >> DIGIT_BITS != prefix) continue;
    if (head % DIGITS != streak_digit) {
      atomicAdd(&digit_counts[streak_digit], streak);
      streak_digit = head % DIGITS;
      streak = 0;
    }
    ++streak;
  }
  atomicAdd(&digit_counts[streak_digit], streak);
}

// A radix selection, by one block for each class.
KERNEL(SELECT_THREADS) select_cutoff(const Job job) {
  const Class& of = job.classes[blockIdx.x];
  const u32 found = of.counters->found, plenty = smaller(2 * job.max_objects, job.blob_capacity);
  u64 prefix = 0;
  u32 shift = KEY_BITS, before_prefix = 0, through_prefix = found;
  // Keys differ, so at the last digit exactly max_objects are through.
  while (through_prefix > plenty) {
    shift -= DIGIT_BITS;
    if (threadIdx.x < DIGITS) digit_counts[threadIdx.x] = 0;
    __syncthreads();
    count_digits(of.keys, found, prefix, shift);
    __syncthreads();
    u32 digit = 0;
    for (; before_prefix + digit_counts[digit] < job.max_objects; ++digit) before_prefix += digit_counts[digit];
    through_prefix = before_prefix + digit_counts[digit];
    prefix = prefix << DIGIT_BITS | digit;
    __syncthreads();
  }
  if (threadIdx.x == 0) of.counters->cutoff = ((prefix + 1) << shift) - 1;
}

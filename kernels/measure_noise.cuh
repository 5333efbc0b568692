// One round of finding the levels' median and deviation. Each round's bins are narrower, and lie around the median.
#pragma once

#include "sampled_rows.cuh"

KERNEL(SAMPLE_THREADS) measure_noise(const LevelJob job) {
  const int MIDDLE = BINS / 2;
  Findings& findings = *job.findings;
  // At first the bins span every level there can be.
  const u32 shift = job.round ? findings.shift : job.bits + FRACTION_BITS - 11;
  const int origin = job.round ? findings.origin : -MIDDLE;
  const SampledChunk at(job);
  int levels[CHUNK];
  if (job.pixels.is_deep) {
    read_levels<true>(job.region, job.levels, at.x, at.y, levels);
  } else {
    read_levels<false>(job.region, job.levels, at.x, at.y, levels);
  }
  start_counting();
#pragma unroll
  for (u32 pixel = 0; pixel < CHUNK; ++pixel) {
    if (at.watched >> pixel & 1)
      atomicAdd(&bin_count(higher(lower((levels[pixel] >> shift) - origin, BINS - 1), 0)), 1);
  }
  if (!finish_counting(job) || threadIdx.x != 0) return;

  const Spread spread;
  const int median = (origin + spread.median) << shift;
  // Levels beyond this reach cannot change the result, so the outermost bins may take them all.
  const u32 reach = (spread.deviation + 3) << shift;
  u32 finer = 0;
#pragma unroll 1
  while (finer < shift && reach >= BINS / 2 << finer) ++finer;
  findings.median = median;
  findings.deviation = larger(spread.deviation << shift, job.least_deviation);
  findings.origin = finer < shift ? (median >> finer) - MIDDLE : origin;
  findings.shift = finer;
}

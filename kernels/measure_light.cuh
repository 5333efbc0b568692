// Finds how much brighter the frame is than its background, exactly as src/backend/cpu/segment/levels/light.rs does.
#pragma once

#include "sampled_rows.cuh"

// The bin of a value that equals its base.
const u32 EQUAL_BIN = 512;

__shared__ u64 ratios_of_warps[SAMPLE_THREADS / WARP];

template <bool Deep>
DEVICE void count_ratios(const LevelJob& job) {
  const SampledChunk at(job);
  const Values<Deep> values = at.values<Deep>(job.pixels),
                     bases = read_plane<Deep>(job.region, job.comparison.bases, at.x, at.y);
#pragma unroll
  for (u32 pixel = 0; pixel < CHUNK; ++pixel) {
    const u32 value = value_at(values, pixel), base = value_at(bases, pixel), base_light = light_of(job, base);
    if (!(at.watched >> pixel & 1) || base_light == 0 || larger(value, base) >= job.white) continue;
    const u32 ratio = (light_of(job, value) * EQUAL_BIN + base_light / 2) / base_light;
    atomicAdd(&bin_count(smaller(ratio, BINS - 1)), 1 + (base_light >> (job.bits - 8)));
  }
}

// The scale undoes the mean of the ratios near their median.
KERNEL(SAMPLE_THREADS) measure_gain(const LevelJob job) {
  start_counting();
  if (job.pixels.is_deep) {
    count_ratios<true>(job);
  } else {
    count_ratios<false>(job);
  }
  if (!finish_counting(job)) return;

  const Spread spread;
  const u32 reach = 3 * spread.deviation;
  u64 own = 0;
#pragma unroll 1
  for (u32 bin = threadIdx.x * OWN_BINS; bin < (threadIdx.x + 1) * OWN_BINS; ++bin) {
    if (bin + reach >= spread.median && bin <= spread.median + reach) own += u64{bin} * counted_within(bin, bin);
  }
  const u64 light = total_before(own, ratios_of_warps) + own;
  if (threadIdx.x != SAMPLE_THREADS - 1) return;
  job.findings->scale =
      scale_undoing(light, u64{EQUAL_BIN} * counted_within(spread.median - reach, spread.median + reach));
  job.findings->lights[0] = job.findings->lights[1] = 0;
}

template <bool Deep>
DEVICE void sum_chunk(const LevelJob& job, u32 (&lights)[2]) {
  const Region& region = job.region;
  const SampledChunk at(job);
  const Values<Deep> values = at.values<Deep>(job.pixels),
                     bases = read_plane<Deep>(region, job.comparison.bases, at.x, at.y);
  const u32 unlearned = job.unlearned ? job.unlearned[bits_index(region, at.column(region), at.y - region.top)] : 0;
  const u32 chosen = at.watched & ~(unlearned >> at.x % TILE);
#pragma unroll
  for (u32 pixel = 0; pixel < CHUNK; ++pixel) {
    if (!(chosen >> pixel & 1) || value_at(values, pixel) >= job.white) continue;
    lights[0] += light_of(job, value_at(values, pixel));
    lights[1] += light_of(job, value_at(bases, pixel));
  }
}

// For the gain that leaves the background's total light as it is when the frame is learned.
KERNEL(SAMPLE_THREADS) sum_lights(const LevelJob job) {
  u32 lights[2] = {0, 0};
  if (job.pixels.is_deep) {
    sum_chunk<true>(job, lights);
  } else {
    sum_chunk<false>(job, lights);
  }
#pragma unroll
  for (u32 i = 0; i < 2; ++i) {
    const u32 of_warp = running_total(lights[i]);
    if (this_lane() == WARP - 1) atomicAdd(&job.findings->lights[i], u64{of_warp});
  }
}

// Writes finished objects to host memory.
#pragma once

#include "objects.cuh"

const u32 SEND_THREADS = 64;

// As src/backend/small_blob.rs has it.
struct SmallRecord {
  u32 word[8];
  u32 used_bits;
  // The bits that did not fit their fields.
  u32 excess;

  METHOD void push(u32 field, u32 bits) {
    word[used_bits / 32] |= field << used_bits % 32;
    if (used_bits % 32 + bits > 32) word[used_bits / 32 + 1] |= field >> (32 - used_bits % 32);
    used_bits += bits;
    excess |= field >> bits;
  }
};

// It holds the object only if its `excess` is 0.
DEVICE SmallRecord small_record(const Sums& sums, u32 class_index) {
  const Extent& extent = sums.extent;
  const u32 left = ~extent.not_left, first = ~extent.not_first, top = first >> 16;
  SmallRecord record = {};
  record.push(extent.area & ~SATURATED, 11);
  record.push(left, 14);
  record.push(top, 14);
  record.push(extent.right - left, 6);
  record.push(extent.bottom - top, 6);
  record.push((first & 0xffff) - left, 6);
  record.push(class_index, 3);
  record.push(extent.area >> 31, 1);
  // If the box and m00 fit, every moment about the box's corner is under 2³², so the low words are enough.
  u32 m[MOMENTS];
#pragma unroll
  for (u32 i = 0; i < MOMENTS; ++i) m[i] = sums.moments[i].low;
  shift_moments(m, 0 - left, 0 - top);
  record.excess |= sums.moments[M00].low >> 32;
#pragma unroll
  for (u32 i = 0; i < MOMENTS; ++i) record.push(m[i], i == M00 ? 14 : i < M20 ? 16 : i < M30 ? 19 : 23);
  return record;
}

// As src/backend/blob.rs has it.
struct LargeRecord {
  u32 word[32];
};

DEVICE LargeRecord large_record(const Sums& sums, u32 class_index) {
  const Extent& extent = sums.extent;
  const u32 first = ~extent.not_first;
  LargeRecord record;
#pragma unroll
  for (u32 i = 0; i < MOMENTS; ++i) {
    record.word[2 * i] = sums.moments[i].low;
    record.word[2 * i + 1] = sums.moments[i].low >> 32;
    if (i >= FIRST_WIDE_MOMENT) record.word[2 * MOMENTS + i - FIRST_WIDE_MOMENT] = sums.moments[i].high;
  }
  record.word[27] = extent.area & ~SATURATED;
  record.word[28] = ~extent.not_left | (first & 0xffff0000u);
  record.word[29] = extent.right | extent.bottom << 16;
  record.word[30] = (first & 0xffff) | class_index << 16;
  record.word[31] = extent.area >> 31;
  return record;
}

// One Quad of padding after each record spreads the lanes over the banks.
__shared__ Quad records_in_transit[SEND_THREADS / WARP][WARP * (sizeof(LargeRecord) / sizeof(Quad) + 1)];

// Sends the records of `lanes` to consecutive places of `list`. They pass through shared memory so that the
// warp writes whole lines: host memory is uncached, and takes scattered words slowly.
template <u32 Words>
DEVICE void send_records(const Job& job, Quad* list, u32 first_place, u32 lanes, const u32 (&record)[Words]) {
  const u32 QUADS = Words / 4, count = __popc(lanes);
  if (first_place + count > job.blob_capacity) return;
  Quad* in_transit = records_in_transit[threadIdx.x / WARP];
  if (lanes >> this_lane() & 1) write_quads(in_transit + rank_among(lanes) * (QUADS + 1), record);
  warp_barrier();
#pragma unroll 1
  for (u32 i = this_lane(); i < count * QUADS; i += WARP)
    copy_quad(list + (first_place * QUADS + i), in_transit + (i + i / QUADS));
  warp_barrier();
}

// Counters::progress has this many bits for the small records, as many for the large ones, and the rest for the blocks.
const u32 PROGRESS_BITS = 26;
const u64 ONE_BLOCK = u64{1} << 2 * PROGRESS_BITS;

DEVICE u32 small_count(u64 progress) { return progress & bits_below(PROGRESS_BITS); }
DEVICE u32 large_count(u64 progress) { return small_count(progress >> PROGRESS_BITS); }

// One thread does this last, once the records are in host memory.
DEVICE void announce(const Class& of, u32 found, u32 large) {
  *of.counts = u64{large} << 32 | found;
  // Only kernels that follow in the same stream read these.
  of.counters->found = found;
  of.counters->large = large;
}

// Sorts a crowd of objects while the host copies their records: a radix sort, from the lowest digit up, by one block.
#pragma once

#include "objects.cuh"

const u32 ORDER_THREADS = 1024;
const u32 ORDER_WARPS = ORDER_THREADS / WARP;
// Larger objects count as having this area, which saves passes. They are few, and the host sorts them.
const u32 UNORDERED_AREA = 1023;
// An entry is a key over the object's index.
const u32 INDEX_BITS = 20;

struct OrderedClass {
  const u64* keys;
  const u32* places;
  const Counters* counters;
};

struct OrderJob {
  // Each has room for all classes' objects.
  u64* entries;
  u64* spare;
  // In host memory: the objects' indices among all large records and then all small ones; and how many there are.
  u32* order;
  u64* count;
  // How many bits a column, a row and a class take.
  u32 x_bits;
  u32 y_bits;
  u32 class_bits;
  u32 passes;
  u32 blob_capacity;
  u32 class_count;
  OrderedClass classes[MAX_CLASSES];
};
static_assert(sizeof(OrderJob) == 248, "the host fills it");

// Returns how many objects there are; none if a class has more than fit, since the frame is then measured again.
DEVICE u32 list_entries(const OrderJob& job) {
  u32 small_start = 0;
#pragma unroll 1
  for (u32 i = 0; i < job.class_count; ++i) {
    if (job.classes[i].counters->found > job.blob_capacity) return 0;
    small_start += job.classes[i].counters->large;
  }
  u32 count = 0, large_start = 0;
#pragma unroll 1
  for (u32 class_index = 0; class_index < job.class_count; ++class_index) {
    const OrderedClass& of = job.classes[class_index];
    const u32 found = of.counters->found, large = of.counters->large;
#pragma unroll 2
    for (u32 i = threadIdx.x; i < found; i += ORDER_THREADS) {
      const u64 key = of.keys[i];
      const u32 place = of.places[i], area = ~(key >> 28) & bits_below(28), first = key & bits_below(28);
      const u32 size_and_class = (UNORDERED_AREA - smaller(area, UNORDERED_AREA)) << job.class_bits | class_index;
      const u64 short_key = u64{size_and_class << job.y_bits | first >> 14} << job.x_bits | (first & bits_below(14));
      job.entries[count + i] =
          short_key << INDEX_BITS | (place & IS_LARGE ? large_start + (place ^ IS_LARGE) : small_start + place);
    }
    count += found;
    large_start += large;
    small_start += found - large;
  }
  return count;
}

DEVICE u32 lanes_with_digit(u32 digit, u32 lanes) {
#pragma unroll
  for (u32 bit = 1; bit < DIGITS; bit *= 2) {
    const u32 with_bit = ballot(digit & bit);
    lanes &= digit & bit ? with_bit : ~with_bit;
  }
  return lanes;
}

// For each digit and warp: how many entries, and then where the next goes. The padding spreads them over the banks.
__shared__ u32 digit_places[DIGITS][ORDER_WARPS + 1];
__shared__ u32 entries_of_warps[ORDER_WARPS];

// A stable sort by one digit. Each warp takes a stretch of the entries.
DEVICE void distribute(const u64* from, u64* to, u32 count, u32 shift) {
  const u32 lane = this_lane(), warp = threadIdx.x / WARP, SHARE = DIGITS * ORDER_WARPS / ORDER_THREADS;
  const u32 stretch = (count + ORDER_THREADS - 1) / ORDER_THREADS * WARP;
  const u32 start = warp * stretch, end = smaller(start + stretch, count);
  u32* share = &digit_places[threadIdx.x * SHARE / ORDER_WARPS][threadIdx.x * SHARE % ORDER_WARPS];
#pragma unroll
  for (u32 i = 0; i < SHARE; ++i) share[i] = 0;
  __syncthreads();
#pragma unroll 4
  for (u32 i = start + lane; i < end; i += WARP) atomicAdd(&digit_places[(from[i] >> shift) % DIGITS][warp], 1);
  u64 next = start + lane < end ? from[start + lane] : 0;
  __syncthreads();

  u32 counts[SHARE], total = 0;
#pragma unroll
  for (u32 i = 0; i < SHARE; ++i) total += counts[i] = share[i];
  // With this many warps, a second scan is quicker than the loop in `total_before`.
  const u32 through = running_total(total);
  if (lane == WARP - 1) entries_of_warps[warp] = through;
  __syncthreads();
  total = through - total + shuffle(running_total(entries_of_warps[lane]) - entries_of_warps[lane], warp);
#pragma unroll
  for (u32 i = 0; i < SHARE; ++i) {
    share[i] = total;
    total += counts[i];
  }
  __syncthreads();

#pragma unroll 1
  for (u32 base = start; base < end; base += WARP) {
    const u64 entry = next;
    if (base + WARP + lane < end) next = from[base + WARP + lane];
    const bool has_entry = base + lane < end;
    const u32 digit = (entry >> shift) % DIGITS, peers = lanes_with_digit(digit, ballot(has_entry));
    const u32 leader = highest_bit(peers);
    const u32 first_place = shuffle(lane == leader ? atomicAdd(&digit_places[digit][warp], __popc(peers)) : 0, leader);
    if (has_entry) to[first_place + rank_among(peers)] = entry;
  }
  __syncthreads();
}

KERNEL(ORDER_THREADS) order_objects(const OrderJob job) {
  const u32 count = list_entries(job);
#pragma unroll 1
  for (u32 pass = 0; pass < job.passes; ++pass) {
    distribute(pass % 2 ? job.spare : job.entries, pass % 2 ? job.entries : job.spare, count,
               INDEX_BITS + pass * DIGIT_BITS);
  }
  const u64* sorted = job.passes % 2 ? job.spare : job.entries;
#pragma unroll 4
  for (u32 i = threadIdx.x; i < count; i += ORDER_THREADS) job.order[i] = sorted[i] & bits_below(INDEX_BITS);
  __threadfence_system();
  __syncthreads();
  if (threadIdx.x == 0) *job.count = count;
}

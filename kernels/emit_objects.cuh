// Kernel 4: writes the finished objects to host memory, and leaves the totals ready for the next frame.
#pragma once

#include "records.cuh"

// A root piece with what the other pieces left for it, or a whole piece.
DEVICE Sums take_object(const Class& of, u32 index, bool is_open) {
  const Piece piece = read_record(of.pieces + index);
  Total total = {};
  if (is_open) total = read_record(of.totals + index);
  Sums sums = sums_of_piece(of, index, piece);
  if (total.extent.area == 0) return sums;
  // Clang would clear this many known zeros a byte at a time.
  const u32 zero = opaque(0), zeros[4] = {zero, zero, zero, zero};
#pragma unroll
  for (u32 i = 0; i < sizeof(Total) / sizeof(Quad); ++i)
    write_quads(reinterpret_cast<Quad*>(of.totals + index) + i, zeros);
#pragma unroll
  for (u32 i = 0; i < MOMENTS; ++i) {
    sums.moments[i] =
        sums.moments[i] + Wide{total.low[i], i < FIRST_WIDE_MOMENT ? 0 : total.high[i - FIRST_WIDE_MOMENT]};
  }
  sums.extent = sums.extent + total.extent;
  return sums;
}

// Sends the objects of the lanes that have one. `unstored` whole pieces have left only their keys.
DEVICE void send_objects(const Job& job, const Class& of, bool is_object, const Sums& sums, u32 unstored) {
  const SmallRecord small = small_record(sums, blockIdx.y);
  const bool is_large = small.excess != 0;
  const u32 small_lanes = ballot(is_object && !is_large), large_lanes = ballot(is_object && is_large);
  u64 before = 0;
  if (this_lane() == 0) {
    before =
        atomicAdd(&of.counters->progress, static_cast<u64>(__popc(large_lanes)) << PROGRESS_BITS | __popc(small_lanes));
  }
  before = shuffle(before, 0);
  const u32 small_before = small_count(before), large_before = large_count(before);
  if (small_lanes) send_records(job, of.small_records, small_before, small_lanes, small.word);
  if (large_lanes) send_records(job, of.large_records, large_before, large_lanes, large_record(sums, blockIdx.y).word);
  if (!is_object) return;
  const u32 number = small_before + large_before + rank_among(small_lanes | large_lanes);
  of.keys[number < job.blob_capacity ? number : number + unstored] = order_key(sums.extent);
  if (number < job.blob_capacity) {
    of.places[number] =
        is_large ? IS_LARGE | (large_before + rank_among(large_lanes)) : small_before + rank_among(small_lanes);
  }
}

// The warps take turns at the open pieces, then at the whole ones. blockIdx.y is the class.
KERNEL(SEND_THREADS) emit_objects(const Job job) {
  const Class& of = job.classes[blockIdx.y];
  Counters& counters = *of.counters;
  const PieceCounts pieces = counters.pieces;
  const u32 open_count = pieces.of[OPEN], whole_count = pieces.of[WHOLE],
            stored = smaller(whole_count, job.blob_capacity);
  const u32 end = open_count + stored, lane = this_lane();
  // Blocks without pieces would only queue on the count of those that have finished.
  const u32 blocks = smaller(end / SEND_THREADS + 1, gridDim.x);
  if (blockIdx.x >= blocks) return;

  bool has_sent = false;
#pragma unroll 1
  for (u32 base = blockIdx.x * SEND_THREADS + threadIdx.x - lane; base < end; base += gridDim.x * SEND_THREADS) {
    const u32 at = smaller(base + lane, end - 1);
    const bool is_open = at < open_count;
    bool is_object = base + lane < end && (!is_open || of.parents[at] == node_of(at));
    if (!any_lane(is_object)) continue;
    Sums sums = Sums();
    if (is_object) {
      sums = take_object(of, is_open ? at : of.open_capacity + at - open_count, is_open);
      if (is_open) is_object = is_kept(job, of, sums.extent);
    }
    send_objects(job, of, is_object, sums, whole_count - stored);
    has_sent = true;
  }
  // The host may read the records as soon as it sees the counts.
  if (has_sent) __threadfence_system();

  __syncthreads();
  if (threadIdx.x != 0) return;
  const u64 progress = atomicAdd(&counters.progress, ONE_BLOCK);
  if (progress / ONE_BLOCK + 1 != blocks) return;
  announce(of, small_count(progress) + large_count(progress) + whole_count - stored, large_count(progress));
}

// Kernel 4: writes the finished objects to host memory, and leaves the scratch ready for the next frame.
#pragma once

#include "objects.cuh"

const u32 EMIT_THREADS = 64;
const u32 BLOB_QUADS = sizeof(Blob) / sizeof(Quad);

// One Quad of padding spreads the lanes' blobs over the banks.
__shared__ Quad outboxes[EMIT_THREADS / WARP][WARP][BLOB_QUADS + 1];

DEVICE Quad quad_of(u64 first, u64 second) {
  return Quad{{static_cast<u32>(first), static_cast<u32>(first >> 32), static_cast<u32>(second),
               static_cast<u32>(second >> 32)}};
}

// Lays the object out as a Blob.
DEVICE void write_blob(Quad* blob, const Sums& sums, u32 class_index) {
  const Wide(&m)[MOMENTS] = sums.moments;
  const Extent& extent = sums.extent;
  const u32 first = ~extent.not_first;
#pragma unroll
  for (u32 i = 0; i < MOMENTS / 2; ++i) blob[i] = quad_of(m[2 * i].low, m[2 * i + 1].low);
  blob[5] = Quad{{m[M20].high, m[M11].high, m[M02].high, m[M30].high}};
  blob[6] = Quad{{m[M21].high, m[M12].high, m[M03].high, extent.area & ~SATURATED}};
  blob[7] = Quad{{~extent.not_left | (first & 0xffff0000u), extent.right | extent.bottom << 16,
                  (first & 0xffff) | class_index << 16, extent.area >> 31}};
}

// Sends the objects of `lanes` to consecutive places. They pass through shared memory so that the
// warp writes whole lines: host memory is uncached, and takes scattered words slowly.
DEVICE void send_blobs(const Job& job, const Class& of, u32 lanes, u32 first_place, const Sums& sums) {
  if (first_place >= job.blob_capacity) return;
  Quad(&outbox)[WARP][BLOB_QUADS + 1] = outboxes[threadIdx.x / WARP];
  if (lanes >> this_lane() & 1) write_blob(outbox[rank_among(lanes)], sums, blockIdx.y);
  warp_barrier();
  Quad* to = reinterpret_cast<Quad*>(of.blobs + first_place);
  const u32 quads = smaller(__popc(lanes), job.blob_capacity - first_place) * BLOB_QUADS;
#pragma unroll 1
  for (u32 i = this_lane(); i < quads; i += WARP) to[i] = outbox[i / BLOB_QUADS][i % BLOB_QUADS];
  warp_barrier();
}

// Adds what other pieces left for this one, which is nothing unless it is a root.
DEVICE void take_total(Total& stored, Sums& sums) {
  const Total total = stored;
  if (total.extent.area == 0) return;
  stored = Total();
#pragma unroll
  for (u32 i = 0; i < MOMENTS; ++i) {
    sums.moments[i] =
        sums.moments[i] + Wide{total.low[i], i < FIRST_WIDE_MOMENT ? 0 : total.high[i - FIRST_WIDE_MOMENT]};
  }
  sums.extent = sums.extent + total.extent;
}

// One thread does this last, once the blobs are in host memory.
DEVICE void announce(const Class& of, u32 found) {
  Counters& counters = *of.counters;
  counters.found = found;
  counters.pieces = counters.joined_objects = counters.finished_blocks = 0;
  __threadfence();
  *of.found = found;
}

// The warps take turns at the open pieces, then at the whole ones. blockIdx.y is the class.
KERNEL(EMIT_THREADS) emit_objects(const Job job) {
  const Class& of = job.classes[blockIdx.y];
  Counters& counters = *of.counters;
  const u32 lane = this_lane();
  const u32 open_count = static_cast<u32>(counters.pieces), whole_count = static_cast<u32>(counters.pieces >> 32);
  const u32 open_end = (open_count + WARP - 1) / WARP * WARP, end = open_end + smaller(whole_count, job.blob_capacity);

  for (u32 base = blockIdx.x * EMIT_THREADS + threadIdx.x - lane; base < end; base += gridDim.x * EMIT_THREADS) {
    const bool are_open = base < open_end;
    const u32 at = base + lane;
    bool is_object = are_open ? at < open_count && of.parents[at] == node_of(at) : at < end;
    if (!any_lane(is_object)) continue;
    Sums sums = Sums();
    if (is_object) {
      sums = sums_of_piece(of, are_open ? at : of.open_capacity + at - open_end);
      if (are_open) {
        take_total(of.totals[at], sums);
        is_object = is_kept(job, of, sums.extent);
      }
    }
    const u32 lanes = ballot(is_object);
    u32 first_place = base - open_end;
    if (are_open) {
      first_place = whole_count + shuffle(lane == 0 ? atomicAdd(&counters.joined_objects, __popc(lanes)) : 0, 0);
      if (is_object) of.keys[first_place + rank_among(lanes)] = order_key(sums.extent);
    }
    send_blobs(job, of, lanes, first_place, sums);
    // The host may read the blobs as soon as it sees the count.
    __threadfence_system();
  }

  __syncthreads();
  if (threadIdx.x != 0 || atomicAdd(&counters.finished_blocks, 1) + 1 < gridDim.x) return;
  announce(of, whole_count + atomicAdd(&counters.joined_objects, 0));
}

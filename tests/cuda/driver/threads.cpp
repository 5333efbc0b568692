#include "threads.h"

#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <vector>

Dim3 threadIdx, blockIdx, blockDim, gridDim;

void misuse(const char* what) {
  fprintf(stderr, "stand-in CUDA driver: %s\n", what);
  abort();
}

namespace {

const uint32_t LANES = 32, MAX_THREADS = 1024, STACK_BYTES = 64 << 10;

struct Warp {
  uint32_t waiting;
  Meeting kind;
  // A lane may bring its next value while another still reads the last, so they alternate.
  uint32_t turn;
  uint32_t values[2][LANES];
};

// Each GPU thread has a stack that lasts for good. Unlike swapcontext, _longjmp makes no system call.
jmp_buf resume_points[MAX_THREADS], scheduler;
uint32_t started_threads;

const std::function<void()>* running_kernel;
uint32_t ready[MAX_THREADS], ready_count, unfinished;
std::vector<uint32_t> at_block_barrier;
Warp warps[MAX_THREADS / LANES];
uint32_t random_state = 1;

[[noreturn]] __attribute__((noinline)) void run_another() {
  if (ready_count == 0) _longjmp(scheduler, 1);
  random_state = random_state * 1664525 + 1013904223;
  uint32_t& chosen = ready[(random_state >> 16) * ready_count >> 16];
  threadIdx.x = chosen;
  chosen = ready[--ready_count];
  _longjmp(resume_points[threadIdx.x], 1);
}

__attribute__((noinline)) void suspend() {
  if (!_setjmp(resume_points[threadIdx.x])) run_another();
}

void release_block_if_complete() {
  if (at_block_barrier.size() < unfinished) return;
  for (uint32_t thread : at_block_barrier) ready[ready_count++] = thread;
  at_block_barrier.clear();
}

void thread_main() {
  for (;;) {
    suspend();
    (*running_kernel)();
    --unfinished;
    release_block_if_complete();
  }
}

__attribute__((noinline)) void start_thread(uint32_t thread) {
  static ucontext_t context;
  static char stacks[MAX_THREADS][STACK_BYTES];
  threadIdx.x = thread;
  getcontext(&context);
  context.uc_stack.ss_sp = stacks[threadIdx.x];
  // Unequal sizes keep the stacks' tops out of each other's cache sets.
  context.uc_stack.ss_size = STACK_BYTES - threadIdx.x % 64 * 192;
  makecontext(&context, thread_main, 0);
  if (!_setjmp(scheduler)) setcontext(&context);
}

__attribute__((noinline)) void run_block(uint32_t threads) {
  std::iota(ready, ready + threads, 0);
  ready_count = unfinished = threads;
  if (!_setjmp(scheduler)) run_another();
  if (unfinished) misuse("some threads wait for others that never come");
}

}  // namespace

void run_grid(Dim3 grid, uint32_t block_threads, const std::function<void()>& kernel) {
  if (block_threads > MAX_THREADS || block_threads % LANES) misuse("a block must be 1 to 32 whole warps");
  while (started_threads < block_threads) start_thread(started_threads++);
  std::vector<uint32_t> blocks(grid.x * grid.y * grid.z);
  std::iota(blocks.begin(), blocks.end(), 0);
  std::shuffle(blocks.begin(), blocks.end(), std::minstd_rand(random_state));
  gridDim = grid;
  blockDim = Dim3{block_threads, 1, 1};
  running_kernel = &kernel;
  for (uint32_t block : blocks) {
    blockIdx = Dim3{block % grid.x, block / grid.x % grid.y, block / grid.x / grid.y};
    run_block(block_threads);
  }
}

const uint32_t* meet_warp(Meeting kind, uint32_t value) {
  const uint32_t first = threadIdx.x / LANES * LANES;
  Warp& warp = warps[first / LANES];
  if (warp.waiting && warp.kind != kind) misuse("the lanes of a warp are at different warp primitives");
  warp.kind = kind;
  uint32_t* values = warp.values[warp.turn];
  values[threadIdx.x % LANES] = value;
  if (++warp.waiting == LANES) {
    warp.waiting = 0;
    warp.turn ^= 1;
    for (uint32_t lane = 0; lane < LANES; ++lane) ready[ready_count++] = first + lane;
  }
  suspend();
  return values;
}

void meet_block() {
  at_block_barrier.push_back(threadIdx.x);
  release_block_if_complete();
  suspend();
}

void give_way() {
  ready[ready_count++] = threadIdx.x;
  suspend();
}

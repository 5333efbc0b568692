// A stand-in for the CUDA 8 driver, for tests without a GPU. It never ships, and what it computes
// is not a GPU's result.
//
// It is stricter than the real one: work waits in its stream until someone asks for it, fresh memory
// is dirty and ends at a guard page, and a leak or a call outside the context aborts. So does running
// the exit handlers while a thread that has called it is alive.
//
//   STAND_IN_CAPABILITY  compute capability times ten (72)
//   STAND_IN_DRIVER      the driver's version (10020)
//   STAND_IN_INTEGRATED  1 for a GPU that shares the host's memory (0)
//   STAND_IN_FAIL_AT     makes the call of this number fail, counting from 1
//   STAND_IN_ERROR       with this code (700); from 700 on, every later call fails too
//   STAND_IN_HANG_IN     makes the function of this name never return
//   STAND_IN_BAD_COPIES  1 to flip a bit in each frame that is copied to the device (0)

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "kernels.h"

namespace {

enum Error {
  SUCCESS = 0,
  INVALID_VALUE = 1,
  OUT_OF_MEMORY = 2,
  INVALID_PTX = 218,
  NOT_FOUND = 500,
  NOT_READY = 600,
  FIRST_STICKY = 700,
};

long setting(const char* name, long fallback) {
  const char* text = getenv(name);
  return text ? atol(text) : fallback;
}

const long CAPABILITY = setting("STAND_IN_CAPABILITY", 72), DRIVER = setting("STAND_IN_DRIVER", 10020);
const long FAIL_AT = setting("STAND_IN_FAIL_AT", 0), INJECTED = setting("STAND_IN_ERROR", FIRST_STICKY);

struct Stream {
  std::deque<std::function<void()>> work;
  uint64_t queued = 0;

  void add(std::function<void()> step) {
    work.push_back(std::move(step));
    ++queued;
  }

  void run_through(uint64_t step) {
    for (; queued - work.size() < step; work.pop_front()) work.front()();
  }
};

struct Event {
  Stream* stream;
  uint64_t step;
};

struct Allocation {
  size_t bytes;
  bool is_pinned;
  char* mapping;
  size_t mapping_bytes;
};

struct Context {
  std::map<char*, Allocation> allocations;
  std::set<Stream*> streams;
  // Events and modules.
  int handles = 0;

  void drain() {
    for (Stream* stream : streams) stream->run_through(stream->queued);
  }

  void require(const void* start, size_t bytes, bool is_pinned) {
    auto after = allocations.upper_bound(const_cast<char*>(static_cast<const char*>(start)));
    if (after == allocations.begin()) misuse("an address is outside every allocation");
    const auto& found = *--after;
    if (static_cast<const char*>(start) + bytes > found.first + found.second.bytes) misuse("an allocation is overrun");
    if (found.second.is_pinned != is_pinned) misuse("host and device memory are mixed up");
  }

  int allocate(char** start, size_t bytes, bool is_pinned) {
    if (bytes == 0) return INVALID_VALUE;
    const size_t page = getpagesize(), aligned = (bytes + 15) / 16 * 16, usable = (aligned + page - 1) / page * page;
    void* mapping = mmap(nullptr, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return OUT_OF_MEMORY;
    char* guard = static_cast<char*>(mapping) + usable;
    mprotect(guard, page, PROT_NONE);
    *start = static_cast<char*>(memset(guard - aligned, 0xa5, aligned));
    allocations[*start] = Allocation{bytes, is_pinned, static_cast<char*>(mapping), usable + page};
    return SUCCESS;
  }

  int release(char* start, bool is_pinned) {
    require(start, 1, is_pinned);
    drain();
    munmap(allocations.at(start).mapping, allocations.at(start).mapping_bytes);
    allocations.erase(start);
    return SUCCESS;
  }
};

std::mutex one_call_at_a_time;
std::set<Context*> contexts;
thread_local Context* current;
long calls;

std::atomic<int> live_callers;

// Lasts from a thread's first call to its end. It lingers, so that an exit that does not wait for it always shows.
struct Caller {
  Caller() { ++live_callers; }
  ~Caller() {
    if (syscall(SYS_gettid) != getpid()) usleep(10000);
    --live_callers;
  }
};

// Defined after the driver's state, so that it is destroyed before that is.
struct ExitCheck {
  ~ExitCheck() {
    if (live_callers) misuse("the exit handlers run while another thread may still call");
  }
} exit_check;

void hang_if_asked(const char* name) {
  const char* asked = getenv("STAND_IN_HANG_IN");
  if (!asked || strcmp(asked, name)) return;
  fprintf(stderr, "stand-in CUDA driver: hanging in %s\n", name);
  for (;;) pause();
}

bool has_failed() { return FAIL_AT && calls >= FAIL_AT; }

template <typename Body>
int call(const char* name, Body body) {
  thread_local Caller caller;
  hang_if_asked(name);
  std::lock_guard<std::mutex> lock(one_call_at_a_time);
  if (++calls == FAIL_AT) fprintf(stderr, "stand-in CUDA driver: injecting an error in %s\n", name);
  if (calls == FAIL_AT || (has_failed() && INJECTED >= FIRST_STICKY)) return INJECTED;
  return body();
}

template <typename Body>
int call_in_context(const char* name, Body body) {
  return call(name, [&]() -> int {
    if (contexts.count(current)) return body();
    if (!has_failed()) misuse("a call is made outside a live context");
    return INVALID_VALUE;
  });
}

bool can_compile(const char* ptx) {
  int major = 0, minor = 0, target = 0;
  const char* header = strstr(ptx, ".version");
  if (!header || sscanf(header, ".version %d.%d .target sm_%d", &major, &minor, &target) != 3) return false;
  const int newest = DRIVER < 9000 ? 50 : DRIVER < 9010 ? 60 : DRIVER < 9020 ? 61 : DRIVER < 10000 ? 62 : 63;
  return major * 10 + minor <= newest && target <= CAPABILITY;
}

int copy_later(char* to, const char* from, size_t bytes, bool is_upload, Stream* stream) {
  current->require(to, bytes, !is_upload);
  current->require(from, bytes, is_upload);
  stream->add([=] {
    memcpy(to, from, bytes);
    if (is_upload && setting("STAND_IN_BAD_COPIES", 0)) to[bytes / 2] ^= 0x80;
  });
  return SUCCESS;
}

template <typename Value, typename Given>
int give(Value* to, Given value) {
  *to = value;
  return SUCCESS;
}

}  // namespace

#define EXPORT extern "C" __attribute__((visibility("default"))) int
#define ANYWHERE(...) return call(__func__, [&]() -> int { __VA_ARGS__ })
#define IN_CONTEXT(...) return call_in_context(__func__, [&]() -> int { __VA_ARGS__ })

EXPORT cuGetErrorString(int code, const char** text) {
  *text = code == OUT_OF_MEMORY ? "out of memory" : code == FIRST_STICKY ? "an illegal memory access" : nullptr;
  return *text ? SUCCESS : INVALID_VALUE;
}

EXPORT cuInit(unsigned) { ANYWHERE(return SUCCESS;); }
EXPORT cuDriverGetVersion(int* version) { ANYWHERE(return give(version, DRIVER);); }
EXPORT cuDeviceGet(int* device, int ordinal) { ANYWHERE(return give(device, ordinal);); }

EXPORT cuDeviceGetName(char* name, int length, int) {
  ANYWHERE(snprintf(name, length, "stand-in driver, not a GPU"); return SUCCESS;);
}

EXPORT cuDeviceGetAttribute(int* value, int attribute, int) {
  enum { MULTIPROCESSORS = 16, INTEGRATED = 18, CAN_MAP_HOST_MEMORY = 19, MAJOR = 75, MINOR = 76 };
  const std::map<int, long> known = {{MULTIPROCESSORS, 1},
                                     {INTEGRATED, setting("STAND_IN_INTEGRATED", 0)},
                                     {CAN_MAP_HOST_MEMORY, 1},
                                     {MAJOR, CAPABILITY / 10},
                                     {MINOR, CAPABILITY % 10}};
  ANYWHERE(return known.count(attribute) ? give(value, known.at(attribute)) : INVALID_VALUE;);
}

EXPORT cuCtxCreate_v2(Context** context, unsigned, int) {
  ANYWHERE(contexts.insert(current = new Context); return give(context, current););
}

EXPORT cuCtxSetCurrent(Context* context) { ANYWHERE(return give(&current, context);); }

EXPORT cuCtxDestroy_v2(Context* context) {
  return call(__func__, [&] {
    const bool is_empty = context->allocations.empty() && context->streams.empty() && !context->handles;
    if (!is_empty && !has_failed()) misuse("a context is destroyed before what was made in it");
    contexts.erase(context);
    delete context;
    return SUCCESS;
  });
}

EXPORT cuModuleLoadDataEx(std::string** module, const char* ptx, unsigned, void*, void*) {
  IN_CONTEXT(if (!can_compile(ptx)) return INVALID_PTX; ++current->handles; return give(module, new std::string(ptx)););
}

EXPORT cuModuleGetFunction(const Kernel** kernel, std::string* module, const char* name) {
  const bool is_in_module = module->find(std::string(".entry ") + name + "(") != std::string::npos;
  IN_CONTEXT(return is_in_module && find_kernel(name) ? give(kernel, find_kernel(name)) : NOT_FOUND;);
}

EXPORT cuModuleUnload(std::string* module) { IN_CONTEXT(--current->handles; delete module; return SUCCESS;); }

EXPORT cuMemAlloc_v2(char** start, size_t bytes) { IN_CONTEXT(return current->allocate(start, bytes, false);); }
EXPORT cuMemFree_v2(char* start) { IN_CONTEXT(return current->release(start, false);); }
EXPORT cuMemHostAlloc(char** start, size_t bytes, unsigned) {
  IN_CONTEXT(return current->allocate(start, bytes, true););
}
EXPORT cuMemFreeHost(char* start) { IN_CONTEXT(return current->release(start, true);); }

EXPORT cuMemHostGetDevicePointer_v2(char** address, char* start, unsigned) {
  IN_CONTEXT(current->require(start, 1, true); return give(address, start););
}

EXPORT cuMemsetD8_v2(char* to, unsigned char value, size_t bytes) {
  IN_CONTEXT(current->require(to, bytes, false); current->drain(); memset(to, value, bytes); return SUCCESS;);
}

EXPORT cuMemcpyHtoD_v2(char* to, const char* from, size_t bytes) {
  IN_CONTEXT(current->require(to, bytes, false); current->drain(); memcpy(to, from, bytes); return SUCCESS;);
}

EXPORT cuMemcpyHtoDAsync_v2(char* to, const char* from, size_t bytes, Stream* stream) {
  IN_CONTEXT(return copy_later(to, from, bytes, true, stream););
}

EXPORT cuMemcpyDtoHAsync_v2(char* to, const char* from, size_t bytes, Stream* stream) {
  IN_CONTEXT(return copy_later(to, from, bytes, false, stream););
}

EXPORT cuMemsetD8Async(char* to, unsigned char value, size_t bytes, Stream* stream) {
  IN_CONTEXT(current->require(to, bytes, false); stream->add([=] { memset(to, value, bytes); }); return SUCCESS;);
}

EXPORT cuStreamCreateWithPriority(Stream** stream, unsigned, int) {
  IN_CONTEXT(return give(stream, *current->streams.insert(new Stream).first););
}

// Each query gets one step further, so that a caller who polls has to poll again.
EXPORT cuStreamQuery(Stream* stream) {
  return call_in_context(__func__, [&] {
    if (stream->work.empty()) return SUCCESS;
    stream->run_through(stream->queued - stream->work.size() + 1);
    return NOT_READY;
  });
}

EXPORT cuStreamSynchronize(Stream* stream) { IN_CONTEXT(stream->run_through(stream->queued); return SUCCESS;); }

EXPORT cuStreamDestroy_v2(Stream* stream) {
  IN_CONTEXT(stream->run_through(stream->queued); current->streams.erase(stream); delete stream; return SUCCESS;);
}

EXPORT cuEventCreate(Event** event, unsigned) { IN_CONTEXT(++current->handles; return give(event, new Event());); }
EXPORT cuEventRecord(Event* event, Stream* stream) { IN_CONTEXT(return give(event, Event{stream, stream->queued});); }
EXPORT cuEventDestroy_v2(Event* event) { IN_CONTEXT(--current->handles; delete event; return SUCCESS;); }

EXPORT cuEventSynchronize(Event* event) {
  IN_CONTEXT(if (event->stream) event->stream->run_through(event->step); return SUCCESS;);
}

EXPORT cuLaunchKernel(const Kernel* kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                      unsigned block_y, unsigned block_z, unsigned shared_bytes, Stream* stream, void** arguments,
                      void**) {
  return call_in_context(__func__, [&] {
    const bool fits = grid_x && grid_y && grid_z && grid_y < 65536 && grid_z < 65536 && block_y * block_z == 1;
    if (!fits) return INVALID_VALUE;
    stream->add(bind_launch(*kernel, Dim3{grid_x, grid_y, grid_z}, block_x, shared_bytes, arguments));
    return SUCCESS;
  });
}

// For LD_PRELOAD with glibc: counts allocations in the eight bytes of the file `allocations`.

#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* old, size_t size);
void* __libc_memalign(size_t alignment, size_t size);

static uint64_t before_start;
static uint64_t* allocations = &before_start;

__attribute__((constructor)) static void start(void) {
  allocations = mmap(NULL, sizeof *allocations, PROT_WRITE, MAP_SHARED, open("allocations", O_RDWR), 0);
}

static void* counted(void* memory) {
  __atomic_add_fetch(allocations, 1, __ATOMIC_RELAXED);
  return memory;
}

void* malloc(size_t size) { return counted(__libc_malloc(size)); }

void* calloc(size_t count, size_t size) { return counted(__libc_calloc(count, size)); }

void* realloc(void* old, size_t size) { return counted(__libc_realloc(old, size)); }

int posix_memalign(void** memory, size_t alignment, size_t size) {
  *memory = counted(__libc_memalign(alignment, size));
  return *memory == NULL;
}

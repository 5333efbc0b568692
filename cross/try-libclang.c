// usage: try-libclang LIBRARY...
// Like bindgen, it loads the first library that has this machine's word size, and has it parse the V4L2 header.

#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>

enum { ERROR_SEVERITY = 3 };

static void* library;

static void fail(const char* cause) {
  fprintf(stderr, "%s\n", cause);
  exit(1);
}

static void* function(const char* name) {
  void* address = dlsym(library, name);
  if (!address) fail(dlerror());
  return address;
}

static int has_our_word_size(const char* path) {
  unsigned char header[EI_NIDENT] = {0};
  FILE* file = fopen(path, "rb");
  if (!file) return 0;
  size_t length = fread(header, 1, sizeof header, file);
  fclose(file);
  return length == sizeof header && header[EI_CLASS] == (sizeof(void*) == 8 ? ELFCLASS64 : ELFCLASS32);
}

int main(int count, char** paths) {
  int chosen = 1;
  while (chosen < count && !has_our_word_size(paths[chosen])) chosen++;
  if (chosen == count) fail("no libclang is a library for this machine");
  library = dlopen(paths[chosen], RTLD_LAZY);
  if (!library) fail(dlerror());

  void* (*create_index)(int, int) = function("clang_createIndex");
  void* (*parse)(void*, const char*, const char**, int, void*, unsigned, unsigned) =
      function("clang_parseTranslationUnit");
  unsigned (*count_diagnostics)(void*) = function("clang_getNumDiagnostics");
  void* (*diagnostic)(void*, unsigned) = function("clang_getDiagnostic");
  int (*severity)(void*) = function("clang_getDiagnosticSeverity");

  const char* arguments[] = {"-xc", "-include", "linux/videodev2.h"};
  const int prints_diagnostics = 1;
  void* unit = parse(create_index(0, prints_diagnostics), "/dev/null", arguments, 3, NULL, 0, 0);
  if (!unit) fail("libclang cannot parse C");
  for (unsigned index = 0; index < count_diagnostics(unit); index++) {
    if (severity(diagnostic(unit, index)) >= ERROR_SEVERITY) fail("libclang cannot parse linux/videodev2.h");
  }
  puts(paths[chosen]);
  return 0;
}

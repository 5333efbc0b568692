// The parts of CUDA's built-in library that the kernels use, for clang without a toolkit.
#pragma once

#include <__clang_cuda_builtin_vars.h>

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define BUILTIN static __device__ __forceinline__

BUILTIN int __popc(unsigned bits) { return __builtin_popcount(bits); }
BUILTIN unsigned __byte_perm(unsigned low, unsigned high, unsigned order) { return __nvvm_prmt(low, high, order); }
BUILTIN void __threadfence() { __nvvm_membar_gl(); }
BUILTIN void __threadfence_system() { __nvvm_membar_sys(); }

BUILTIN long long __double_as_longlong(double number) { return __nvvm_bitcast_d2ll(number); }
BUILTIN double __longlong_as_double(long long bits) { return __nvvm_bitcast_ll2d(bits); }

BUILTIN double __dmul_rn(double a, double b) {
  double product;
  asm("mul.rn.f64 %0, %1, %2;" : "=d"(product) : "d"(a), "d"(b));
  return product;
}

BUILTIN unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  unsigned result;
  asm("shf.r.wrap.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(shift));
  return result;
}

BUILTIN unsigned __vabsdiffu4(unsigned a, unsigned b) {
  unsigned result;
  asm("vabsdiff4.u32.u32.u32 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(0));
  return result;
}

BUILTIN unsigned __vabsdiffu2(unsigned a, unsigned b) {
  unsigned result;
  asm("vabsdiff2.u32.u32.u32 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(0));
  return result;
}

BUILTIN unsigned atomicAdd(unsigned* at, unsigned value) { return __nvvm_atom_add_gen_i((int*)at, value); }
BUILTIN unsigned atomicOr(unsigned* at, unsigned value) { return __nvvm_atom_or_gen_i((int*)at, value); }
BUILTIN unsigned atomicMin(unsigned* at, unsigned value) { return __nvvm_atom_min_gen_ui(at, value); }
BUILTIN unsigned atomicMax(unsigned* at, unsigned value) { return __nvvm_atom_max_gen_ui(at, value); }

BUILTIN unsigned atomicCAS(unsigned* at, unsigned expected, unsigned value) {
  return __nvvm_atom_cas_gen_i((int*)at, expected, value);
}

BUILTIN unsigned long long atomicAdd(unsigned long long* at, unsigned long long value) {
  return __nvvm_atom_add_gen_ll((long long*)at, value);
}

#undef BUILTIN

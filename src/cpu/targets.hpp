// The instruction sets that kernels are compiled for. Include this before any Highway header.
#pragma once

// Each costs compile time, and the others add nothing for floating point. Register tiles are arrays of
// vectors, which rules out the sizeless SVE and RVV.
#define HWY_DISABLED_TARGETS ~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128)

#define SMALTI_UNROLL _Pragma("GCC unroll 16")

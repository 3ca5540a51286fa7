// Annotations shared by every header. Free of includes, so that NVRTC can read it.
#pragma once

/// Marks a function that kernels may call on any back end.
#if defined(__CUDACC__)
#define SMALTI_FUNCTION __host__ __device__
#else
#define SMALTI_FUNCTION
#endif

/// Opens a lambda that is a kernel's body, with or without a copy of `*this`. nvcc needs --extended-lambda,
/// which the CMake target adds.
#define SMALTI_LAMBDA [=] SMALTI_FUNCTION
#define SMALTI_CLASS_LAMBDA [ =, *this ] SMALTI_FUNCTION

#define SMALTI_ALWAYS_INLINE inline __attribute__((always_inline))

#if defined(__CUDACC_RTC__)
#define SMALTI_API
#else
#define SMALTI_API __attribute__((visibility("default")))
#endif

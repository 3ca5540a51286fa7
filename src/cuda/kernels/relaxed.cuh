// Loads and stores of up to 16 aligned bytes that other blocks may race with. Each word is atomic on its own.
#pragma once

namespace smalti::detail::cuda {

template <int Count, class Word>
__device__ void load_relaxed(const Word* from, Word* to) {
#define SMALTI_LOAD(operands, ...) \
  asm volatile("ld.relaxed.gpu.global" operands : __VA_ARGS__ : "l"(from) : "memory")
  if constexpr (sizeof(Word) == 8 && Count == 1) SMALTI_LOAD(".b64 %0, [%1];", "=l"(to[0]));
  if constexpr (sizeof(Word) == 8 && Count == 2)
    SMALTI_LOAD(".v2.b64 {%0, %1}, [%2];", "=l"(to[0]), "=l"(to[1]));
  if constexpr (sizeof(Word) == 4 && Count == 1) SMALTI_LOAD(".b32 %0, [%1];", "=r"(to[0]));
  if constexpr (sizeof(Word) == 4 && Count == 2)
    SMALTI_LOAD(".v2.b32 {%0, %1}, [%2];", "=r"(to[0]), "=r"(to[1]));
  if constexpr (sizeof(Word) == 4 && Count == 4)
    SMALTI_LOAD(".v4.b32 {%0, %1, %2, %3}, [%4];", "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]));
#undef SMALTI_LOAD
}

template <int Count, class Word>
__device__ void store_relaxed(Word* to, const Word* from) {
#define SMALTI_STORE(operands, ...) \
  asm volatile("st.relaxed.gpu.global" operands ::"l"(to), __VA_ARGS__ : "memory")
  if constexpr (sizeof(Word) == 8 && Count == 1) SMALTI_STORE(".b64 [%0], %1;", "l"(from[0]));
  if constexpr (sizeof(Word) == 8 && Count == 2)
    SMALTI_STORE(".v2.b64 [%0], {%1, %2};", "l"(from[0]), "l"(from[1]));
  if constexpr (sizeof(Word) == 4 && Count == 1) SMALTI_STORE(".b32 [%0], %1;", "r"(from[0]));
  if constexpr (sizeof(Word) == 4 && Count == 2)
    SMALTI_STORE(".v2.b32 [%0], {%1, %2};", "r"(from[0]), "r"(from[1]));
  if constexpr (sizeof(Word) == 4 && Count == 4)
    SMALTI_STORE(".v4.b32 [%0], {%1, %2, %3, %4};", "r"(from[0]), "r"(from[1]), "r"(from[2]), "r"(from[3]));
#undef SMALTI_STORE
}

}  // namespace smalti::detail::cuda

// The text of a specialised kernel.
#pragma once

#include <array>
#include <bit>

#include "cuda/kernels/gemm_form.hpp"
#include "support/message.hpp"

namespace smalti::detail::cuda {

template <class Number, class Struct>
std::string numbers(const Struct& value) {
  std::string text;
  for (const Number number : std::bit_cast<std::array<Number, sizeof(Struct) / sizeof(Number)>>(value)) {
    text += message(number, ",");
  }
  return text;
}

/// `body` sees the scalar type T, the constants `form` and `tiling`, and the argument `data`.
inline std::string kernel_source(const char* header, const char* name, const char* data_type,
                                 const GemmForm& form, const GemmTiling& t, const std::string& body) {
  constexpr std::array type_names{"smalti::half", "float", "double", "Complex<float>", "Complex<double>"};
  return message("#include \"cuda/kernels/", header, "\"\n",
                 "using namespace smalti::detail;\nusing namespace smalti::detail::cuda;\n",
                 "using T = ", type_names.at(form.type), ";\n", "extern \"C\" __global__ __launch_bounds__(",
                 t.threads(), ", ", t.resident, ") void ", name, "(const ", data_type, " data) {\n",
                 "constexpr GemmForm form{", numbers<Index>(form), "};\n", "constexpr GemmTiling tiling{",
                 numbers<int>(t), "};\n", body, "\n}\n");
}

}  // namespace smalti::detail::cuda

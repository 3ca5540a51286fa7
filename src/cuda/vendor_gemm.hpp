// Large products on cuBLASLt, and on cuBLAS for pointer arrays.
#pragma once

#include <memory>

#include "cuda/stream.hpp"

namespace smalti::detail::cuda {

/// The libraries are opened, and the handles made, by the first product that needs them.
class VendorGemm {
 public:
  explicit VendorGemm(Stream& stream);
  VendorGemm(const VendorGemm&) = delete;
  VendorGemm& operator=(const VendorGemm&) = delete;
  ~VendorGemm();

  /// Takes a problem that `suits_vendor`. Gives false if the library is missing or has no kernel for it.
  bool run(const GemmProblem& problem);

 private:
  bool run_strided(const GemmProblem& problem);
  bool run_indirect(const GemmProblem& problem);

  struct State;
  Stream& stream_;
  std::unique_ptr<State> state_;
};

}  // namespace smalti::detail::cuda

// Factorisations of large matrices on cuSOLVER, one at a time.
#pragma once

#include "cuda/stream.hpp"

struct cusolverDnContext;

namespace smalti::detail::cuda {

/// The library is opened, and the handle made, by the first factorisation.
class VendorLu {
 public:
  explicit VendorLu(Stream& stream) : stream_(stream) {}

  /// Takes whole LU factorisations in place, of a strided column-major batch in the working type. Gives false
  /// for any other problem, and if the library is missing.
  bool run(const Elimination& problem);

 private:
  Stream& stream_;
  std::shared_ptr<cusolverDnContext> handle_;
};

}  // namespace smalti::detail::cuda

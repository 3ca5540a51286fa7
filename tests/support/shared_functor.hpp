// A functor that is launched from two files, which a CUDA build gives to different compilers.
#pragma once

#include <smalti/parallel.hpp>

namespace smalti::testing {

struct AddIndices {
  SMALTI_FUNCTION void operator()(Index i, Index& sum) const { sum += i; }
};

/// Defined in the file that the GPU's compiler builds, if there is one.
Index sum_of_indices_from_kernel_file(const Queue& q, Index count);

}  // namespace smalti::testing

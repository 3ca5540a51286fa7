#include "ops/block_call.hpp"

#include "backend/dispatch.hpp"

namespace smalti::detail {

Factor BlockCall::number(const char* name, const Factor& factor) const {
  check.readable(check.factor(name, factor, 1));
  return with_blas_type(type_, [&]<class T>(T) {
    const T value = factor.in_memory ? sparse::fetch(q_, static_cast<const T*>(factor.values))
                                     : factor_value<T>(factor, 0);
    if constexpr (is_complex<T>) {
      return Factor{value.real, value.imag};
    } else {
      return Factor{value};
    }
  });
}

void BlockCall::same_sizes(const char* what, const blocks::Partition& found, const char* source,
                           const blocks::Partition& expected) const {
  const BlockSizes& x = found.sizes;
  const BlockSizes& y = expected.sizes;
  if (x == y) return;
  if (x.total() != y.total() || x.count() != y.count()) {
    check.fail(what, " are ", x.total(), " in ", x.count(), " blocks, but ", source, " are ", y.total(),
               " in ", y.count(), "; they must match");
  }
  Index block = 0;
  while (x.size(block) == y.size(block)) ++block;
  check.fail("block ", block, " of ", what, " has the size ", x.size(block), ", but needs ", y.size(block),
             " to match ", source);
}

}  // namespace smalti::detail

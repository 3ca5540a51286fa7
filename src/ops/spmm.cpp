#include <smalti/spmm.hpp>

#include "ops/checks.hpp"
#include "ops/gemm.hpp"

namespace smalti::detail {

void spmm(const Queue& q, const char* operation, ScalarType type, const Factor& alpha, const Csr& a,
          const Dense& x, const Factor& beta, const Dense& y) {
  Backend& backend = *q.backend();
  const Checks check(backend, operation, type);
  check.shape("a", a);
  check.shapes({{"x", x}, {"y", y}});
  check.matches("x", x.rows, "rows", a.cols, "the columns of a");
  check.matches("y", y.rows, "rows", a.rows, "a");
  check.matches("y", y.cols, "columns", x.cols, "x");
  const Argument alphas = check.factor("alpha", alpha, 1);
  const Argument betas = check.factor("beta", beta, 1);
  if (is_empty(y)) return;

  if (is_known(alpha, 0) || a.entries == 0) {
    check.access({"y", y}, {betas});
    scale_output(q, type, beta, y);
    return;
  }
  check.access({"y", y}, {integers("a's offsets", a.offsets, a.rows + 1),
                          integers("a's column indices", a.columns, a.entries),
                          {"a's values", contiguous(a.values, a.entries)},
                          {"x", x},
                          alphas,
                          betas});
  backend.spmm({type, alpha, beta, a, x, y});
}

}  // namespace smalti::detail

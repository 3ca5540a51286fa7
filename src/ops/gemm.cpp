#include "ops/gemm.hpp"

#include <smalti/gemm.hpp>

#include "ops/checks.hpp"

namespace smalti::detail {
namespace {

/// A stride along an extent of 1 means nothing. Setting it gives each layout a single spelling.
Dense canonical(Dense a, ScalarType type) {
  if (a.rows <= 1) a.row_stride = 1;
  if (a.cols <= 1) a.col_stride = a.row_stride == 1 ? a.rows : 1;
  if (a.count == 1) a.item_stride = 0;
  a.conjugate = a.conjugate && is_complex_type(type);
  return a;
}

/// Back ends see a column-major output: a row-major one is computed as its transpose, bT aT.
void run(Backend& backend, GemmProblem p) {
  if (p.c.cols > 1 && (p.c.rows == 1 || magnitude(p.c.col_stride) < magnitude(p.c.row_stride))) {
    p = {p.type, p.alpha, p.beta, transposed(p.b), transposed(p.a), transposed(p.c)};
  }
  for (Dense* operand : {&p.a, &p.b, &p.c}) *operand = canonical(*operand, p.type);
  backend.gemm(p);
}

}  // namespace

void scale_output(Backend& backend, ScalarType type, const Factor& beta, const Dense& c) {
  if (is_known(beta, 1)) return;
  run(backend,
      {type, Factor{}, beta, Dense{nullptr, c.count, c.rows, 0}, Dense{nullptr, c.count, 0, c.cols}, c});
}

void gemm_batched(const Queue& q, ScalarType type, const Factor& alpha, const Dense& a, const Dense& b,
                  const Factor& beta, const Dense& c) {
  Backend& backend = *q.backend();
  const Checks check(backend, "gemm_batched", type);
  check.shapes({{"a", a}, {"b", b}, {"c", c}});
  check.matches("b", b.count, "items", a.count, "a");
  check.matches("c", c.count, "items", a.count, "a");
  check.matches("b", b.rows, "rows", a.cols, "the columns of a");
  check.matches("c", c.rows, "rows", a.rows, "a");
  check.matches("c", c.cols, "columns", b.cols, "b");
  const Argument alphas = check.factor("alpha", alpha, c.count);
  const Argument betas = check.factor("beta", beta, c.count);
  if (is_empty(c)) return;

  if (is_known(alpha, 0) || a.cols == 0) {
    check.access({"c", c}, {betas});
    scale_output(backend, type, beta, c);
  } else {
    check.access({"c", c}, {{"a", a}, {"b", b}, alphas, betas});
    run(backend, {type, alpha, beta, a, b, c});
  }
}

}  // namespace smalti::detail

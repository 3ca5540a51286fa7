#include <smalti/spmm.hpp>

#include "ops/gemm.hpp"
#include "ops/plans.hpp"
#include "portable/operations.hpp"
#include "sparse/product.hpp"

namespace smalti::detail {

class ProductPlan : public SparsePlan {
 public:
  ProductPlan(const Queue& q, ScalarType type, const Csr& a)
      : SparsePlan(q, "SpmmPlan", type, a, false), matrix(q, type, a) {}

  sparse::SortedMatrix matrix;
};

namespace {

void run(const Queue& q, SpmmProblem p) {
  const auto tuned = [&] { return !q.backend()->portable_only() && q.backend()->spmm(p); };
  if (tuned()) return;
  if (p.a.transposed) {
    p.a = sparse::stage_transpose(q, p.type, p.a);
    if (tuned()) return;
  }
  portable::spmm(q, p);
}

/// a is not transposed, which leaves the staging memory free.
void run_on_copies(const Queue& q, const SpmmProblem& given) {
  const Index size = size_of(given.type);
  const Index stride = round_up(given.y.cols, 16 / size);
  auto* memory = static_cast<char*>(q.backend()->staging((given.x.rows + given.y.rows) * stride * size));
  SpmmProblem p = given;
  p.x = {memory, 1, given.x.rows, given.x.cols, 0, stride, 1};
  p.y = {memory + given.x.rows * stride * size, 1, given.y.rows, given.y.cols, 0, stride, 1};
  copy_checked(q, p.type, given.x, p.type, p.x);
  if (!is_known(p.beta, 0)) copy_checked(q, p.type, given.y, p.type, p.y);
  run(q, p);
  copy_checked(q, p.type, p.y, p.type, given.y);
}

/// `arrays` are those of the matrix that the caller owns.
template <class... Arrays>
void multiply(const Queue& q, const Checks& check, SpmmProblem p, const Arrays&... arrays) {
  const Csr& a = p.a;
  check.shapes({{"x", p.x}, {"y", p.y}});
  check.matches("x", p.x.rows, "rows", a.transposed ? a.rows : a.cols, "the columns of a");
  check.matches("y", p.y.rows, "rows", a.transposed ? a.cols : a.rows, "a");
  check.matches("y", p.y.cols, "columns", p.x.cols, "x");
  const Argument alphas = check.factor("alpha", p.alpha, 1);
  const Argument betas = check.factor("beta", p.beta, 1);
  if (is_empty(p.y)) return;

  if (is_known(p.alpha, 0) || a.entries == 0) {
    check.access({"y", p.y}, {betas});
    scale_output(q, p.type, p.beta, p.y);
    return;
  }
  check.access({"y", p.y}, {arrays..., {"x", p.x}, alphas, betas});
  q.backend()->wants_row_major(p) ? run_on_copies(q, p) : run(q, p);
}

}  // namespace

std::shared_ptr<ProductPlan> plan_product(const Queue& q, ScalarType type, const Csr& a) {
  const sparse::Temporaries temporaries(q);
  auto plan = std::make_shared<ProductPlan>(q, type, a);
  plan->matrix.set_values(q, values_of(a));
  q.wait();
  return plan;
}

void set_values(const Queue& q, ProductPlan* plan, const Dense& values) {
  const Dense checked = present(plan).new_values(q, values);
  plan->matrix.set_values(q, checked);
}

void spmm(const Queue& q, const char* operation, ScalarType type, const Factor& alpha, const Csr& a,
          const Dense& x, const Factor& beta, const Dense& y) {
  const Checks check(*q.backend(), operation, type);
  check.shape("a", a);
  multiply(q, check, {type, alpha, beta, a, x, y, a.entries}, integers("a's offsets", a.offsets, a.rows + 1),
           integers("a's column indices", a.columns, a.entries), Argument{"a's values", values_of(a)});
}

void spmm(const Queue& q, const char* operation, ScalarType type, const Factor& alpha,
          const ProductPlan* plan, const Dense& x, const Factor& beta, const Dense& y) {
  const Checks check = present(plan).enter(q, operation);
  multiply(q, check, {type, alpha, beta, plan->matrix.view(), x, y, plan->matrix.longest_row()});
}

}  // namespace smalti::detail

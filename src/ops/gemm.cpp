// Every dense product is checked here, and reaches a back end as one kind of problem.
#include "ops/gemm.hpp"

#include <array>

#include <smalti/gemm.hpp>

#include "ops/checks.hpp"
#include "ops/routine.hpp"
#include "portable/operations.hpp"

namespace smalti::detail {
namespace {

/// A call's name and its arguments' names.
struct Names {
  const char* operation;
  const char* a;
  const char* b;
  const char* c;
  enum { matrices, b_is_vector, outer } kind;
};

constexpr std::array<Names, 9> names_by_call{{{"gemm", "a", "b", "c", Names::matrices},
                                              {"gemm", "x", "y", "r", Names::matrices},
                                              {"gemv", "a", "x", "y", Names::b_is_vector},
                                              {"ger", "x", "y", "a", Names::outer},
                                              {"gerc", "x", "y", "a", Names::outer},
                                              {"gemm_batched", "a", "b", "c", Names::matrices},
                                              {"gemv_batched", "a", "x", "y", Names::b_is_vector},
                                              {"ger_batched", "x", "y", "a", Names::outer},
                                              {"gerc_batched", "x", "y", "a", Names::outer}}};

/// Changes `p` in place, since to copy it takes as long as a small product.
void run(const Queue& q, GemmProblem& p) {
  Backend& backend = *q.backend();
  if (is_row_major(p.c)) turn(p);
  make_canonical(p.type, p.a, p.b, p.z, p.c);
  p.tiles = tiles_of(p.c);
  if (p.tiles.count == 0) return;
  if (is_mixed(p)) {
    for (const Dense* operand : {&p.a, &p.b, &p.c}) keep_if_mixed(backend, *operand);
  }
  if (backend.portable_only() || !backend.gemm(p)) portable::gemm(q, p);
}

void drop_product(GemmProblem& p) {
  p.alpha = {};
  p.a = {nullptr, p.c.count, p.c.rows, 0};
  p.b = {nullptr, p.c.count, 0, p.c.cols};
}

bool shapes_fit(const Names& names, const Dense& a, const Dense& b, const Dense& c) {
  if (a.count != c.count || b.count != c.count || a.rows != c.rows) return false;
  if (names.kind == Names::outer) return a.cols == 1 && b.cols == 1 && b.rows == c.cols;
  return b.rows == a.cols && b.cols == c.cols && (names.kind == Names::matrices || b.cols == 1);
}

/// The inputs that a call needs, given its factors.
struct Reads {
  bool operands, z;
};

/// `given` has the arguments as they came.
[[gnu::noinline]] void check_product(const Checks& check, const Names& names, Reads reads,
                                     const GemmProblem& given, bool has_z) {
  const bool outer = names.kind == Names::outer;
  const Argument left{names.a, given.a};
  const Argument right{names.b, given.b};
  const Argument output{names.c, given.c};
  check.shapes({left, right, output});
  check.matches(names.b, given.b.count, "items", given.a.count, names.a);
  check.matches(names.c, given.c.count, "items", given.a.count, names.a);
  if (names.kind != Names::matrices) check.is_vector(right);
  if (outer) check.is_vector(left);
  if (!outer) check.extents(right, Axis::rows, left, Axis::cols);
  check.extents(output, Axis::rows, left, Axis::rows);
  check.extents(output, Axis::cols, right, outer ? Axis::rows : Axis::cols);
  if (has_z) {
    check.shapes({{"z", given.z}});
    check.same_shape({"z", given.z}, output);
    if (given.z.conjugate && is_complex_type(given.type)) check.fail("z is conjugated; only x and y may be");
  }
  const Argument alphas = check.factor("alpha", given.alpha, given.c.count);
  const Argument betas = check.factor("beta", given.beta, given.c.count);
  const Argument flags = check.mask(given.mask, given.c.count);
  if (is_empty(given.c)) return;

  if (reads.operands) {
    check.access(output, {left, right, alphas, betas, flags});
  } else {
    check.access(output, {betas, flags});
  }
  if (reads.z) check.same_or_apart(output, {"z", given.z});
}

}  // namespace

void multiply_checked(const Queue& q, GemmProblem p) { run(q, p); }

void scale_output(const Queue& q, ScalarType type, const Factor& beta, const Dense& c) {
  if (is_known(beta, 1)) return;
  GemmProblem p{type, {}, beta, {}, {}, c, c, {}, false, {}};
  drop_product(p);
  run(q, p);
}

void multiply(const Queue& q, Product call, ScalarType type, const Factor& alpha, const Dense& a,
              const Dense& b, const Factor& beta, const Dense& z, const Dense& c, const Options& options) {
  const Names& names = names_by_call.at(static_cast<int>(call));
  const bool outer = names.kind == Names::outer;
  const bool has_z = call == Product::gemm_into;
  const bool routine = !has_z && is_number(alpha) && is_number(beta) && options.mask().bytes == 0 &&
                       shapes_fit(names, a, b, c) && RoutineTest(*q.backend(), type).accessible(c, a, b);
  const Reads reads{!is_known(alpha, 0) && a.cols > 0, has_z && !is_known(beta, 0)};
  if (!routine) {
    check_product({*q.backend(), names.operation, type}, names, reads,
                  {type, alpha, beta, a, b, z, c, options.mask(), false, {}}, has_z);
    if (is_empty(c)) return;
  }
  GemmProblem p{type, alpha,          beta,           a, outer ? transposed(b) : b, reads.z ? z : c,
                c,    options.mask(), options.tf32(), {}};
  if (!reads.operands) drop_product(p);
  if (reads.operands || !is_known(beta, 1) || !is_in_place(p)) run(q, p);
}

}  // namespace smalti::detail

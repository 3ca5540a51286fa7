#include <smalti/lu.hpp>

#include "lu/blocked.hpp"
#include "ops/checks.hpp"
#include "support/scoped_value.hpp"
#include "support/type_names.hpp"

namespace smalti::detail {
namespace {

const char* name_of(ScalarType type) { return type_names.at(static_cast<int>(type)); }

Argument argument(const char* name, const TypedDense& a) {
  return {name, a.array, size_of(a.type), alignment_of(a.type)};
}
Argument ints(const char* name, const Dense& vector) { return {name, vector, sizeof(int)}; }

void check_matrices(const Checks& check, const char* name, const TypedDense& a) {
  constexpr Index most_rows = 1 << 20;  // whose determinant's exponent fits an int
  check.not_half(a.type);
  if (is_mixed(a.array)) check.fail(name, " is a MixedBatch; it must be strided or a pointer array");
  check.shapes({argument(name, a)});
  if (a.array.rows >= most_rows)
    check.fail(name, " has ", a.array.rows, " rows; it must have fewer than ", most_rows);
}

void check_square(const Checks& check, const char* name, const TypedDense& a) {
  check_matrices(check, name, a);
  check.matches(name, a.array.cols, "columns", a.array.rows, "its rows");
}

void check_pivots(const Checks& check, const Dense& pivots, const Dense& a) {
  check.shapes({ints("pivots", pivots)});
  const bool fits =
      a.rows == 0 ? pivots.rows == 0 : pivots.rows % a.rows == 0 && pivots.rows / a.rows == a.count;
  if (!fits)
    check.fail("pivots has ", pivots.rows, " elements, but needs ", a.rows, " for each of ", a.count,
               " items");
}

void check_vector(const Checks& check, const Argument& vector, Index count) {
  check.shapes({vector});
  check.matches(vector.name, vector.array.rows, "elements", count, "the number of items");
}

/// Checks what is common, and runs it.
void run(const Queue& q, const Checks& check, const char* output_name, Elimination p) {
  const Index count = p.from.array.count;
  const Argument input = argument("a", p.from);
  const Argument output = argument(output_name, p.to);
  const Argument status = ints("status", p.status);
  const Argument pivots = ints("pivots", p.pivots);
  const Argument logs = argument("logs", p.extras.logs);
  const Argument signs = argument("signs", p.extras.signs);
  const bool complex = is_complex_type(p.from.type);
  check_vector(check, status, count);
  if (p.extras.determinants) {
    const auto check_kind = [&](const Argument& vector, ScalarType type, bool wanted) {
      check_vector(check, vector, count);
      if (type == ScalarType::f16 || is_complex_type(type) != wanted)
        check.fail(vector.name, " is ", name_of(type), "; it must be ", wanted ? "c32 or c64" : "f32 or f64");
    };
    check_kind(logs, p.extras.logs.type, false);
    check_kind(signs, p.extras.signs.type, complex);
  }
  if (count == 0) return;
  check.access(status, {input, output, pivots, logs, signs});
  check.access(pivots, {output, logs, signs});
  check.access(logs, {input, output, signs});
  check.access(signs, {input, output});
  check.access(output, {});
  const bool turned = p.from.type == p.to.type && p.from.array.data == p.to.array.data &&
                      same_layout(p.from.array, transposed(p.to.array));
  if (p.from.type != p.to.type) check.access(output, {input});
  if (p.from.type == p.to.type && !turned) check.same_or_apart(output, input);

  const bool single = is_single_type(p.from.type) && is_single_type(p.to.type) && !p.extras.in_double;
  p.type = single ? p.from.type : complex ? ScalarType::c64 : ScalarType::f64;
  p.size = p.rows();
  if (p.size == 0) p.from.array.indirect = p.to.array.indirect = false;
  const ScopedValue one_compilation(q.backend()->compilations_left, 1);
  lu_steps::factor_or_invert(q, p);
}

}  // namespace

void lu(const Queue& q, const TypedDense& a, const Dense& pivots, const Dense& status,
        const LuExtras& extras) {
  const Checks check(*q.backend(), "lu_batched", a.type);
  check_square(check, "a", a);
  check_pivots(check, pivots, a.array);
  run(q, check, "a",
      {.inverts = false, .from = a, .to = a, .pivots = pivots, .status = status, .extras = extras});
}

void inverse(const Queue& q, const TypedDense& a, const TypedDense& inverse, const Dense& status,
             const LuExtras& extras) {
  const Checks check(*q.backend(), "inverse_batched", a.type);
  check_square(check, "a", a);
  check_matrices(check, "inverse", inverse);
  check.matches("inverse", inverse.array.count, "items", a.array.count, "a");
  check.same_shape(argument("inverse", inverse), argument("a", a));
  if (is_complex_type(a.type) != is_complex_type(inverse.type))
    check.fail("a is ", name_of(a.type), " and inverse is ", name_of(inverse.type),
               "; both must be real, or both complex");
  run(q, check, "inverse", {.inverts = true, .from = a, .to = inverse, .status = status, .extras = extras});
}

void lu_solve(const Queue& q, ScalarType type, const Dense& lu, const Dense& pivots, bool transposed,
              const Dense& b) {
  const Checks check(*q.backend(), transposed ? "solve_transposed_batched" : "solve_batched", type);
  check_square(check, "lu", {type, lu});
  check_matrices(check, "b", {type, b});
  check_pivots(check, pivots, lu);
  check.matches("b", b.count, "items", lu.count, "lu");
  check.matches("b", b.rows, "rows", lu.rows, "lu");
  if (is_empty(b)) return;
  check.access({"b", b}, {{"lu", lu}, ints("pivots", pivots)});
  const ScopedValue one_compilation(q.backend()->compilations_left, 1);
  lu_steps::solve(q, type, lu, pivots, transposed, b);
}

}  // namespace smalti::detail

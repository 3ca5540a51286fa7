#include <smalti/elementwise.hpp>

#include <utility>

#include "ops/checks.hpp"
#include "ops/gemm.hpp"
#include "ops/routine.hpp"
#include "portable/operations.hpp"

namespace smalti::detail {
namespace {

/// Turns two arrays of one shape so that `lead` is walked along its shorter stride, and joins the columns,
/// and if allowed the items, that follow each other evenly in both.
void flatten(Dense& lead, Dense& other, bool join_items) {
  if (is_mixed(lead) || is_mixed(other)) return;
  if (is_row_major(lead)) {
    lead = transposed(lead);
    other = transposed(other);
  }
  const auto join = [&](Index Dense::* extent, Index Dense::* stride) {
    const auto follows = [&](const Dense& a) { return a.*extent == 1 || a.*stride == a.rows * a.row_stride; };
    if (!follows(lead) || !follows(other)) return false;
    lead.rows *= std::exchange(lead.*extent, 1);
    other.rows *= std::exchange(other.*extent, 1);
    return true;
  };
  if (join(&Dense::cols, &Dense::col_stride) && join_items && !lead.indirect && !other.indirect)
    join(&Dense::count, &Dense::item_stride);
}

void run(const Queue& q, CopyProblem&& p) {
  Backend& backend = *q.backend();
  flatten(p.to, p.from, p.mask.bytes == 0 && !p.alpha.per_item);
  make_canonical(p.from_type, p.from);
  make_canonical(p.to_type, p.to);
  const bool plain = !p.adds && p.from_type == p.to_type && !p.from.conjugate && p.mask.bytes == 0;
  if (plain && is_contiguous(p.from) && is_contiguous(p.to)) {
    return backend.copy(p.from.data, p.to.rows * size_of(p.to_type), const_cast<void*>(p.to.data));
  }
  p.tiles = is_mixed(p.to) ? tiles_of(p.to) : even_tiles(p.to, copy_tile_side);
  keep_if_mixed(backend, p.from);
  keep_if_mixed(backend, p.to);
  if (backend.portable_only() || !backend.copy_elements(p)) portable::copy(q, p);
}

void run(const Queue& q, ReductionProblem&& p) {
  Backend& backend = *q.backend();
  flatten(p.x, p.y, false);
  if (backend.portable_only() || !backend.reduce(p)) portable::reduce(q, p);
}

template <class... Inputs>
bool is_routine(const Queue& q, ScalarType type, const ScalarResult& result, const Inputs&... inputs) {
  const RoutineTest test(*q.backend(), type);
  return result.on_device ? test.accessible(contiguous(result.address, 1), inputs...)
                          : (test.readable(inputs) && ...);
}

void check_result(const Checks& check, const ScalarResult& result, Index bytes,
                  std::initializer_list<Argument> inputs) {
  if (result.on_device) return check.access({"the result", contiguous(result.address, 1), bytes}, inputs);

  for (const Argument& input : inputs) check.readable(input);
}

}  // namespace

void copy(const Queue& q, const char* operation, ScalarType from_type, const Dense& from, ScalarType to_type,
          const Dense& to, const Mask& mask) {
  const Checks check(*q.backend(), operation, to_type);
  const Argument source{"from", from, size_of(from_type), alignment_of(from_type)};
  check.shapes({source, {"to", to}});
  check.same_shape({"to", to}, source);
  if (is_complex_type(from_type) && !is_complex_type(to_type))
    check.fail("from is complex, so to must be complex too");
  const Argument flags = check.mask(mask, to.count);
  if (is_empty(to)) return;
  check.access({"to", to}, {source, flags});
  run(q, {from_type, to_type, false, {}, from, to, mask, {}});
}

void copy_checked(const Queue& q, ScalarType from_type, const Dense& from, ScalarType to_type,
                  const Dense& to) {
  run(q, {from_type, to_type, false, {}, from, to, {}, {}});
}

void axpy(const Queue& q, ScalarType type, const Factor& alpha, const Dense& x, const Dense& y) {
  if (!is_number(alpha) || !have_one_shape(x, y) || !RoutineTest(*q.backend(), type).accessible(y, x)) {
    const Checks check(*q.backend(), "axpy", type);
    check.shapes({{"x", x}, {"y", y}});
    check.same_shape({"y", y}, {"x", x});
    const Argument alphas = check.factor("alpha", alpha, y.count);
    if (is_empty(y) || is_known(alpha, 0)) return;
    check.access({"y", y}, {{"x", x}, alphas});
  }
  if (!is_known(alpha, 0)) run(q, {type, type, true, alpha, x, y, {}, {}});
}

void scale(const Queue& q, ScalarType type, const Factor& alpha, const Dense& x) {
  if (!is_number(alpha) || !RoutineTest(*q.backend(), type).accessible(x)) {
    const Checks check(*q.backend(), "scale", type);
    check.shapes({{"x", x}});
    const Argument alphas = check.factor("alpha", alpha, x.count);
    if (is_empty(x)) return;
    check.access({"x", x}, {alphas});
  }
  scale_output(q, type, alpha, x);
}

void dot(const Queue& q, ScalarType type, const Dense& x, const Dense& y, void* result, bool on_device) {
  if (!have_one_shape(x, y) || !is_routine(q, type, {result, on_device}, x, y)) {
    const Checks check(*q.backend(), "dot", type);
    check.shapes({{"x", x}, {"y", y}});
    check.same_shape({"y", y}, {"x", x});
    check_result(check, {result, on_device}, 0, {{"x", x}, {"y", y}});
  }
  run(q, ReductionProblem{ReductionProblem::Kind::dot, type, x, y, {result, on_device}});
}

void norm(const Queue& q, ScalarType type, const Dense& x, void* result, bool on_device) {
  if (!is_routine(q, type, {result, on_device}, x)) {
    const Checks check(*q.backend(), "norm", type);
    check.shapes({{"x", x}});
    check_result(check, {result, on_device}, alignment_of(type), {{"x", x}});
  }
  run(q, ReductionProblem{ReductionProblem::Kind::norm, type, x, x, {result, on_device}});
}

}  // namespace smalti::detail

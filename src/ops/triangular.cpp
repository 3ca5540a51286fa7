#include <smalti/triangular.hpp>

#include <algorithm>
#include <vector>

#include "backend/dispatch.hpp"
#include "backend/pivot.hpp"
#include "ops/checks.hpp"
#include "ops/triangle_pattern.hpp"

namespace smalti::detail {
namespace {

/// An array of the device's where the host can read it.
class HostCopy {
 public:
  HostCopy(Backend& backend, const void* data, Index bytes) : data_(data) {
    if (backend.shares_host_memory() || bytes == 0) return;
    copy_.resize(divide_up(bytes, sizeof(Index)));
    backend.copy(data, bytes, copy_.data());
    backend.wait();
    data_ = copy_.data();
  }
  const void* data() const { return data_; }

 private:
  std::vector<Index> copy_;
  const void* data_;
};

TrianglePattern fetch_pattern(Backend& backend, const Checks& check, Csr a, Triangle triangle,
                              Diagonal diagonal) {
  const auto fetch = [&](const char* name, const Integers& array, Index count) {
    const Argument argument = integers(name, array, count);
    check.readable(argument);
    return HostCopy(backend, array.data, count * argument.element_bytes);
  };
  const HostCopy offsets = fetch("a's offsets", a.offsets, a.rows + 1);
  const HostCopy columns = fetch("a's column indices", a.columns, a.entries);
  a.offsets.data = offsets.data();
  a.columns.data = columns.data();
  return triangle_pattern(check, a, triangle, diagonal);
}

/// No plan is made for a pattern that lacks a diagonal entry. The error still names the first bad row,
/// which may hold a stored zero.
void refuse_missing_diagonal(Backend& backend, ScalarType type, const Csr& a, const TrianglePattern& p) {
  if (p.unit_diagonal || std::ranges::adjacent_find(p.diagonal_offsets) == p.diagonal_offsets.end()) return;
  const HostCopy values(backend, a.values, a.entries * size_of(type));
  with_blas_type(type, [&]<class T>(T) {
    for (Index row = 0; row < p.size; ++row) {
      const Index first = p.diagonal_offsets[p.row(row)];
      const Index last = p.diagonal_offsets[p.row(row) + 1];
      const Dense all = contiguous(values.data(), a.entries);
      if (first == last || equals(gather_diagonal<T>(all, p.diagonal_sources.data(), first, last), 0)) {
        throw SingularMatrix(row);
      }
    }
  });
}

}  // namespace

struct TriangularSolver::State {
  ScalarType type;
  DeviceInfo device;
  Index size;
  Index entries;
  bool upper;
  Index levels = 0;
  std::shared_ptr<TriangularPlan> plan = nullptr;  // null for an empty matrix

  Checks checks(const Queue& q, const char* operation) const {
    const Checks check(*q.backend(), operation, type);
    if (!same_device(q.device(), device)) {
      check.fail("the queue is on ", device_label(q.device()), ", but the solver is on ",
                 device_label(device));
    }
    return check;
  }

  /// A vector in the order of the unknowns.
  Dense by_unknown(Dense x) const {
    if (upper) {
      x.data = static_cast<const char*>(x.data) + (size - 1) * x.row_stride * size_of(type);
      x.row_stride = -x.row_stride;
    }
    return x;
  }
};

TriangularSolver::TriangularSolver(const Queue& q, ScalarType type, const Csr& a, Triangle triangle,
                                   Diagonal diagonal)
    : state_(new State{type, q.device(), a.rows, a.entries, triangle == Triangle::upper}) {
  Backend& backend = *q.backend();
  const Checks check(backend, "TriangularSolver", type);
  check.shape("a", a);
  check.matches("a", a.cols, "columns", a.rows, "its rows");
  if (a.rows == 0) return;
  if (backend.capturing()) check.fail("the queue is being captured; build the solver before that");
  const Dense values = contiguous(a.values, a.entries);
  check.readable({"a's values", values});

  const TrianglePattern pattern = fetch_pattern(backend, check, a, triangle, diagonal);
  refuse_missing_diagonal(backend, type, a, pattern);
  state_->levels = pattern.levels;
  state_->plan = backend.plan_triangular(type, pattern);
  state_->plan->set_values(backend, values);
  backend.wait();
}

TriangularSolver::TriangularSolver(TriangularSolver&& other) noexcept = default;
TriangularSolver& TriangularSolver::operator=(TriangularSolver&& other) noexcept = default;
TriangularSolver::~TriangularSolver() = default;

const TriangularSolver::State& TriangularSolver::state() const {
  if (!state_) throw InvalidArgument("TriangularSolver: this solver has been moved from");
  return *state_;
}

void TriangularSolver::set_values(const Queue& q, const Dense& values) {
  const State& s = state();
  const Checks check = s.checks(q, "set_values");
  check.shapes({{"values", values}});
  check.matches("values", values.rows, "elements", s.entries, "the entries of the matrix");
  check.readable({"values", values});
  if (!s.plan) return;
  q.backend()->keep_for_replay(s.plan);
  s.plan->set_values(*q.backend(), values);
}

void TriangularSolver::solve(const Queue& q, const Dense& b, const Dense& x) const {
  const State& s = state();
  const Checks check = s.checks(q, "solve");
  check.shapes({{"b", b}, {"x", x}});
  check.matches("b", b.rows, "rows", s.size, "the matrix");
  check.matches("x", x.rows, "rows", s.size, "the matrix");
  if (is_empty(x)) return;
  check.access({"x", x}, {});
  check.same_or_apart({"x", x}, {"b", b});
  q.backend()->keep_for_replay(s.plan);
  s.plan->solve(*q.backend(), s.by_unknown(b), s.by_unknown(x));
}

Index TriangularSolver::size() const { return state().size; }
Index TriangularSolver::levels() const { return state().levels; }

}  // namespace smalti::detail

// What the calls on sparse plans share.
#pragma once

#include <memory>

#include "ops/checks.hpp"

namespace smalti::detail {

inline void check_device(const Checks& check, const Queue& q, const char* name, const DeviceInfo& device) {
  if (!same_device(q.device(), device))
    check.fail("the queue is on ", device_label(q.device()), ", but the ", name, " is on ",
               device_label(device));
}

/// A plan that holds a copy of a matrix's values.
class SparsePlan : public std::enable_shared_from_this<SparsePlan> {
 public:
  /// Checks a matrix, which must be square if `square`. Waits for `q`.
  SparsePlan(const Queue& q, const char* name, ScalarType type, const Csr& a, bool square)
      : name_(name), type_(type), device_(q.device()), entries_(a.entries), conjugate_(a.conjugate) {
    const Checks check(*q.backend(), name, type);
    check.shape("a", a);
    if (square) check.matches("a", a.cols, "columns", a.rows, "its rows");
    check.can_plan(q, a);
  }

  ScalarType type() const { return type_; }

  /// Begins a call: checks the queue's device, and has any recording keep the plan.
  Checks enter(const Queue& q, const char* operation) const {
    const Checks check(*q.backend(), operation, type_);
    check_device(check, q, name_, device_);
    q.backend()->keep_for_replay(*this);
    return check;
  }

  /// Begins `set_values`, and gives the values as the matrix reads them.
  Dense new_values(const Queue& q, Dense values) const {
    const Checks check = enter(q, "set_values");
    check.shapes({{"values", values}});
    check.matches("values", values.rows, "elements", entries_, "the entries of the matrix");
    check.readable({"values", values});
    values.conjugate = values.conjugate != conjugate_;
    return values;
  }

 private:
  const char* name_;
  ScalarType type_;
  DeviceInfo device_;
  Index entries_;
  bool conjugate_;
};

/// The plan behind a public object.
template <class Plan>
Plan& present(Plan* plan) {
  if (plan == nullptr)
    throw InvalidArgument("this matrix, plan, solver or factorisation has been moved from");
  return *plan;
}

/// Checks the two sides of a solve with `size` rows. Gives whether there is anything to do.
inline bool check_sides(const Checks& check, Index size, const Argument& b, const Argument& x) {
  check.shapes({b, x});
  check.matches(b.name, b.array.rows, "rows", size, "the matrix");
  check.same_shape(x, b);
  if (is_empty(x.array)) return false;
  check.access(x, {});
  check.same_or_apart(x, b);
  return true;
}

inline void check_solves(const Checks& check, Index expected) {
  if (expected < 0) check.fail("expected_solves is ", expected, "; it must be 0 or more");
}

}  // namespace smalti::detail

#include <smalti/ilu.hpp>

#include <array>
#include <atomic>
#include <cmath>
#include <mutex>
#include <optional>

#include "ops/plans.hpp"
#include "sparse/factors.hpp"
#include "sparse/triangular.hpp"

namespace smalti::detail {

class Ilu : public SparsePlan {
 public:
  Ilu(const Queue& q, ScalarType type, const Csr& a, const IluOptions& options)
      : SparsePlan(q, "Ilu0", type, a, true), options_(options) {
    const Checks check(*q.backend(), "Ilu0", type);
    check_solves(check, options.merging.expected_solves);
    if (!std::isfinite(options.shift) || options.shift < 0)
      check.fail("the shift is ", options.shift, "; it must be finite, and 0 or more");
    if (a.rows == 0) return;
    const sparse::Temporaries temporaries(q);
    factors_.emplace(q, type, a, options.hermitian, options.shift);
    factors_->set_values(q, values_of(a));
    set_up(q, Reading::plain);
  }

  void set_values(const Queue& q, const Dense& values) {
    if (!factors_) return;
    recorded_ = recorded_ || q.backend()->capturing();
    factors_->set_values(q, values);
    // Every solver must learn of a breakdown, which a CPU queue throws at once.
    std::exception_ptr breakdown;
    for (const Reading reading : {Reading::plain, Reading::transposed, Reading::adjoint}) {
      try {
        if (const Sweeps& sweeps = sweeps_of(reading); sweeps.ready) sweeps.set_values(q, factors(reading));
      } catch (const SingularMatrix&) {
        breakdown = std::current_exception();
      }
    }
    if (breakdown) std::rethrow_exception(breakdown);
  }

  void apply(const Queue& q, Reading reading, const Dense& r, const Dense& z) const {
    const Checks check = enter(q, "apply");
    if (!check_sides(check, factors().rows, {"r", r}, {"z", z})) return;
    if (reading == Reading::transposed && !is_complex_type(type())) reading = Reading::adjoint;
    if (reading == Reading::adjoint && options_.hermitian) reading = Reading::plain;
    const Sweeps& sweeps = sweeps_of(reading);
    if (!sweeps.ready) {
      if (recorded_ || q.backend()->capturing()) {
        check.fail(
            "the first transposed call sets its solves up; make one before this call or set_values is "
            "captured");
      }
      const std::scoped_lock lock(setting_up_);
      const sparse::Temporaries temporaries(q);
      if (!sweeps.ready) set_up(q, reading);
    }
    sweeps.forward->solve(q, r, z);
    sweeps.backward->solve(q, z, z);
  }

  Csr factors(Reading reading = Reading::plain) const {
    Csr view = factors_ ? factors_->view() : Csr{.offsets = {nullptr, true}, .columns = {}};
    view.transposed = reading != Reading::plain;
    view.conjugate = reading == Reading::adjoint;
    return view;
  }

  Index bytes() const {
    Index total = factors_ ? factors_->bytes() : 0;
    for (const Sweeps& sweeps : sweeps_)
      total += sweeps.ready ? sweeps.forward->bytes() + sweeps.backward->bytes() : 0;
    return total;
  }

 private:
  /// The two solves of one reading. The first checks the pivots, so that a breakdown leaves z as it was.
  struct Sweeps {
    std::shared_ptr<TriangularPlan> forward, backward;
    std::atomic<bool> ready = false;

    void set_values(const Queue& q, const Csr& factors) const {
      try {
        forward->set_values(q, values_of(factors));
      } catch (const SingularMatrix&) {
        backward->set_values(q, values_of(factors));
        throw;
      }
      backward->set_values(q, values_of(factors));
    }
  };
  Sweeps& sweeps_of(Reading reading) const { return sweeps_.at(static_cast<int>(reading)); }

  void set_up(const Queue& q, Reading reading) const {
    const Csr view = factors(reading);
    const Index solves = options_.merging.expected_solves;
    Sweeps& sweeps = sweeps_of(reading);
    sweeps.forward = sparse::plan_triangle(q, type(), view, {false, !view.transposed, true, solves}).plan;
    sweeps.backward = sparse::plan_triangle(q, type(), view, {true, view.transposed, true, solves}).plan;
    sweeps.set_values(q, view);
    q.wait();
    sweeps.ready = true;
  }

  IluOptions options_;
  std::optional<sparse::Factors> factors_;  // none for an empty matrix
  mutable std::array<Sweeps, 3> sweeps_;
  mutable std::mutex setting_up_;
  bool recorded_ = false;  // a replay of set_values would then miss solvers that are set up later
};

std::shared_ptr<Ilu> make_ilu(const Queue& q, ScalarType type, const Csr& a, const IluOptions& options) {
  return std::make_shared<Ilu>(q, type, a, options);
}
void set_values(const Queue& q, Ilu* ilu, const Dense& values) {
  const Dense checked = present(ilu).new_values(q, values);
  ilu->set_values(q, checked);
}
void apply(const Queue& q, const Ilu* ilu, Reading reading, const Dense& r, const Dense& z) {
  present(ilu).apply(q, reading, r, z);
}
Csr factors_of(const Ilu* ilu) { return present(ilu).factors(); }
Index bytes_of(const Ilu* ilu) { return present(ilu).bytes(); }

}  // namespace smalti::detail

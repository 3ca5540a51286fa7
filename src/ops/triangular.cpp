#include <smalti/triangular.hpp>

#include "ops/plans.hpp"
#include "sparse/triangular.hpp"

namespace smalti::detail {

class Solver : public SparsePlan {
 public:
  Solver(const Queue& q, ScalarType type, const Csr& a)
      : SparsePlan(q, "TriangularSolver", type, a, true), size(a.rows) {}

  Index size;
  sparse::PlannedTriangle triangle;  ///< With no plan for an empty matrix.
};

std::shared_ptr<Solver> make_solver(const Queue& q, ScalarType type, const Csr& a, Triangle triangle,
                                    Diagonal diagonal, Merging merging) {
  auto solver = std::make_shared<Solver>(q, type, a);
  check_solves(solver->enter(q, "TriangularSolver"), merging.expected_solves);
  if (a.rows == 0) return solver;
  const sparse::Temporaries temporaries(q);
  const bool unit = diagonal == Diagonal::unit;
  solver->triangle =
      sparse::plan_triangle(q, type, a, {triangle == Triangle::upper, unit, !unit, merging.expected_solves});
  solver->triangle.plan->set_values(q, values_of(a));
  q.wait();
  return solver;
}

void set_values(const Queue& q, Solver* solver, const Dense& values) {
  const Dense checked = present(solver).new_values(q, values);
  if (solver->triangle.plan) solver->triangle.plan->set_values(q, checked);
}

void solve(const Queue& q, const Solver* solver, const Dense& b, const Dense& x) {
  const Checks check = present(solver).enter(q, "solve");
  if (check_sides(check, solver->size, {"b", b}, {"x", x})) solver->triangle.plan->solve(q, b, x);
}

Index merged_levels(const Queue& q, const Solver* solver) {
  const Checks check = present(solver).enter(q, "merged_levels");
  if (q.backend()->capturing()) check.fail("the queue is being captured, so no result can come to the host");
  return solver->triangle.plan ? solver->triangle.plan->merged_levels(q) : 1;
}

SolverFacts facts_of(const Solver* solver) {
  const sparse::PlannedTriangle& triangle = present(solver).triangle;
  return {solver->size, triangle.levels, triangle.plan ? triangle.plan->bytes() : 0};
}

}  // namespace smalti::detail

// The triangular solve and the incomplete factorisation, level by level. A thread's vector lanes take one
// slice of the solve, or one row of the factorisation.
#include "backend/dispatch.hpp"
#include "portable/operations.hpp"
#include "sparse/row_teams.hpp"

namespace smalti::detail::portable {
namespace {

template <class Body>
struct FromItem {
  Index first;
  Body body;
  SMALTI_FUNCTION void operator()(const Team& team, Index i) const { body(team, first + i); }
};

template <class Body>
struct NarrowLevels {
  const Index* starts;
  Index first_level, last_level;
  Body body;

  SMALTI_FUNCTION void operator()(const Team& team) const {
    for (Index level = first_level; level < last_level; ++level) {
      parallel_for(TeamThreadRange(team, starts[level], starts[level + 1]),
                   [&](Index item) { body(team, item); });
      team.team_barrier();
    }
  }
};

/// Calls `body(team, item)` for each item, after those of the levels before it.
template <class Body>
void by_levels(const Queue& q, const char* label, const sparse::LevelSchedule& schedule, const Body& body) {
  for (const sparse::LevelSchedule::Stage& stage : schedule.stages()) {
    if (stage.narrow) {
      parallel_for(q, label, TeamPolicy<>(1, auto_size, slice_lanes),
                   NarrowLevels<Body>{schedule.starts(), stage.first_level, stage.last_level, body});
    } else {
      sparse::for_each_row(q, label, stage.last - stage.first, slice_lanes,
                           FromItem<Body>{stage.first, body});
    }
  }
}

template <class T>
struct SolveSlice {
  SlicedTriangle a;
  bool serves_if_merging, serves_otherwise;
  const SolveStatus* status;
  Index* fault;
  Dense b, x;
  T* unknowns;  // by column and position

  SMALTI_FUNCTION void operator()(const Team& team, Index s) const {
    if (s == 0) single(PerThread(team), [&] { status->report(fault); });
    if (status->singular_row != no_row || !(status->allows_merging() ? serves_if_merging : serves_otherwise))
      return;
    const Slice slice = a.slices[s];
    const Index length = Index{slice.depth} << slice.lane_bits;
    for (Index j = 0; j < x.cols; ++j) {
      if (slice.rows == 1) {
        T sum{};
        parallel_reduce(
            ThreadVectorRange(team, length), [&](Index e, T& part) { add(slice.entry(0, e), j, part); }, sum);
        single(PerThread(team), [&] { finish(slice, 0, j, sum); });
        continue;
      }
      parallel_for(ThreadVectorRange(team, int{slice.rows}), [&](int row) {
        T sum{};
        for (Index e = 0; e < length; ++e) add(slice.entry(row, e), j, sum);
        finish(slice, row, j, sum);
      });
    }
  }

  SMALTI_FUNCTION void add(Index entry, Index j, T& sum) const {
    const unsigned column = a.columns[entry];
    if (column != no_column)
      sum = multiply_add(static_cast<T*>(a.values)[entry], unknowns[j * a.shape.rows + column], sum);
  }

  SMALTI_FUNCTION void finish(const Slice& slice, int row, Index j, T sum) const {
    const Index position = Index{slice.first} + row;
    const Index i = a.rows[position];
    if (slice.kind != Equation::condensed) {
      sum = apply_pivot(sum + conjugate_if(b.conjugate, piece_of<T>(b, 0)(i, j)),
                        static_cast<T*>(a.pivots)[position], status->divides != 0);
    }
    unknowns[j * a.shape.rows + position] = sum;
    if (slice.kind != Equation::local) piece_of<T>(x, 0)(i, j) = sum;
  }
};

struct ThreadLanes {
  const Team& team;
  SMALTI_FUNCTION int rank() const { return team.vector_rank(); }
  SMALTI_FUNCTION int size() const { return team.vector_length(); }
  SMALTI_FUNCTION void meet() const {
    single(PerThread(team), [] {});
  }
  SMALTI_FUNCTION void await(Index /*row*/) const {}
};

template <class T>
struct FactorRow {
  IluProblem p;
  SMALTI_FUNCTION void operator()(const Team& team, Index rank) const {
    factor_row<T>(p, p.order[rank], ThreadLanes{team});
  }
};

}  // namespace

void solve(const Queue& q, const SolveProblem& problem, const sparse::LevelSchedule& plain,
           const sparse::LevelSchedule& merged) {
  constexpr Index most_columns = 16;
  Backend& backend = *q.backend();
  const bool has_merged = problem.merged.shape.rows > 0;
  with_blas_type(problem.type, [&]<class T>(T) {
    const Index rows = larger(problem.plain.shape.rows, problem.merged.shape.rows);
    T* unknowns = static_cast<T*>(backend.staging(rows * smaller(most_columns, problem.x.cols) * sizeof(T)));
    Index* fault = backend.faults().singular_row();
    for (Index first = 0; first < problem.x.cols; first += most_columns) {
      const SolveProblem p = some_columns(problem, first, most_columns);
      by_levels(q, "smalti::solve", merged,
                SolveSlice<T>{p.merged, true, false, p.status, fault, p.b, p.x, unknowns});
      by_levels(q, "smalti::solve", plain,
                SolveSlice<T>{p.plain, !has_merged, true, p.status, fault, p.b, p.x, unknowns});
    }
  });
  backend.surface_faults();
}

void factor(const Queue& q, const IluProblem& problem, const sparse::LevelSchedule& schedule) {
  with_blas_type(problem.type,
                 [&]<class T>(T) { by_levels(q, "smalti::factor", schedule, FactorRow<T>{problem}); });
}

}  // namespace smalti::detail::portable

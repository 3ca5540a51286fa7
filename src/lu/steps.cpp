#include "lu/steps.hpp"

#include <smalti/parallel.hpp>

#include "backend/dispatch.hpp"
#include "ops/gemm.hpp"
#include "sparse/row_teams.hpp"

namespace smalti::detail::lu_steps {
namespace {

using Columns = MDRangePolicy<2, Fastest::first>;
using Elements = MDRangePolicy<3, Fastest::first>;

/// The neighbouring elements that one index of a kernel takes.
constexpr Index run_length = 8;

template <class T>
struct SwapRows {
  Steps steps;
  bool undoes;
  Dense a;
  SMALTI_FUNCTION void operator()(Index col, Index item) const {
    const Piece<T> matrix = piece_of<T>(a, item);
    for (Index turn = steps.first; turn < steps.last; ++turn) {
      const Index step = undoes ? steps.first + steps.last - 1 - turn : turn;
      const Index other = steps.pivot(item, step);
      if (other == step || other < 0 || other >= steps.size) continue;
      const T held = matrix(step, col);
      matrix(step, col) = matrix(other, col);
      matrix(other, col) = held;
    }
  }
};

/// A row of a row-major item.
template <class T>
SMALTI_FUNCTION T* row_of(const Dense& a, Index item, Index row) {
  return static_cast<T*>(const_cast<void*>(a.data)) + item * a.item_stride + row * a.row_stride;
}

/// Leaves zeros. Each lane's loads go out together, and a GPU is slow to overwrite what it is still reading.
template <class T>
SMALTI_FUNCTION void move_out(const Team& team, T* from, Index count, T* to) {
  constexpr int together = 4;
  const Index stride = divide_up(count, together);
  parallel_for(ThreadVectorRange(team, stride), [&](Index first) {
    T values[together];
    for (int e = 0; e < together; ++e) values[e] = from[smaller(first + e * stride, count - 1)];
    for (int e = 0; e < together; ++e) {
      if (first + e * stride < count) to[first + e * stride] = values[e];
    }
  });
  parallel_for(ThreadVectorRange(team, count), [&](Index col) { from[col] = T{}; });
}

constexpr Index multipliers = -1;

template <class T>
struct TakeRows {
  Steps steps;
  Dense work, to;
  Index first_col;  ///< Or `multipliers`.

  SMALTI_FUNCTION void operator()(const Team& team, Index line) const {
    const Index item = quotient(line, steps.last - steps.first);
    const Index step = steps.first + line - item * (steps.last - steps.first);
    T* from = row_of<T>(work, item, steps.pivot(item, step));
    if (first_col != multipliers)
      return move_out(team, from + first_col, to.cols, row_of<T>(to, item, step - steps.first));
    T* row = row_of<T>(to, item, step);
    move_out(team, from, step + 1, row);
    single(PerThread(team), [&] { from[step] = number<T>(-1); });
  }
};

/// Element (i, j) of the work lies in the row of pivot i, and belongs in the column that is the row of pivot
/// j.
template <class T>
struct Unscramble {
  Elimination state;
  Dense work, lower;
  TypedDense inverse;

  SMALTI_FUNCTION int pivot_row(Index item, Index step) const {
    return Steps{state.pivots, state.size}.pivot(item, step);
  }
  SMALTI_FUNCTION T scale(Index item, Index row) const {
    return row_scale(-row_of<T>(lower, item, row)[row],
                     static_cast<const PivotRecord<T>*>(state.records)[item].status);
  }

  /// For an inverse whose rows are its shorter stride.
  SMALTI_FUNCTION void operator()(const Team& team, Index line) const {
    const Index item = quotient(line, state.size);
    const Index row = line - item * state.size;
    const T* from = row_of<T>(work, item, pivot_row(item, row));
    const int* steps = state.positions + item * state.size;
    const T factor = scale(item, row);
    AnyPrecision<T>(inverse, item).as_stored([&](const auto& to) {
      parallel_for(ThreadVectorRange(team, state.size),
                   [&](int col) { assign_to(to(row, col), factor * from[steps[col]]); });
    });
  }

  /// For any other: a run of one row, so that whole sectors are read and neighbouring rows are written
  /// together.
  SMALTI_FUNCTION void operator()(Index row, Index run, Index item) const {
    const T* from = row_of<T>(work, item, pivot_row(item, row));
    const T factor = scale(item, row);
    T values[run_length];
    int cols[run_length];
    for (Index e = 0; e < run_length; ++e) {
      const Index step = smaller<Index>(run * run_length + e, state.size - 1);
      values[e] = from[step];
      cols[e] = pivot_row(item, step);
    }
    AnyPrecision<T>(inverse, item).as_stored([&](const auto& to) {
      for (Index e = 0; e < run_length; ++e) assign_to(to(row, cols[e]), factor * values[e]);
    });
  }
};

template <class T>
struct StartInverse {
  Dense status, inverses;
  SMALTI_FUNCTION void operator()(Index i, Index j, Index item) const {
    piece_of<T>(inverses, item)(i, j) =
        piece_of<int>(status, 0)(item, 0) != 0 ? not_a_number<T>() : number<T>(i == j ? 1 : 0);
  }
};

/// One column of b, by substitution along the triangle's shorter stride.
template <class T>
struct Substitute {
  SmallTriangle p;
  SMALTI_FUNCTION void operator()(Index col, Index item) const {
    const auto pair = p.as_lower<T>(item);
    const auto n = static_cast<int>(p.b.rows);
    const auto at = [&](int i, int j) { return conjugate_if(p.matrix.conjugate, pair.matrix(i, j)); };
    const bool by_rows = magnitude(p.matrix.col_stride) <= magnitude(p.matrix.row_stride);
    T x[SmallTriangle::most_rows];
    for (int i = 0; i < n; ++i) x[i] = pair.b(i, col);
    for (int k = 0; k < n; ++k) {
      T value = x[k];
      if (by_rows) {
        for (int j = 0; j < k; ++j) value = multiply_add(-at(k, j), x[j], value);
      }
      x[k] = value = p.unit ? value : value / at(k, k);
      if (!by_rows) {
        for (int i = k + 1; i < n; ++i) x[i] = multiply_add(-at(i, k), value, x[i]);
      }
    }
    for (int i = 0; i < n; ++i) pair.b(i, col) = x[i];
  }
};

}  // namespace

void subtract_product(const Queue& q, ScalarType type, const Dense& a, const Dense& b, const Dense& c) {
  if (!is_empty(c)) multiply_checked(q, {type, {-1}, {1}, a, b, c, c});
}

void swap_rows(const Queue& q, ScalarType type, const Steps& steps, bool undoes, const Dense& a) {
  with_blas_type(type, [&]<class T>(T) {
    parallel_for(q, "smalti::swap_rows", Columns({0, 0}, {a.cols, a.count}), SwapRows<T>{steps, undoes, a});
  });
}

void take_rows(const Queue& q, ScalarType type, const Steps& steps, const Dense& work, Index first_col,
               const Dense& rows) {
  if (is_empty(rows)) return;
  with_blas_type(type, [&]<class T>(T) {
    sparse::for_each_row(q, "smalti::take_rows", work.count * (steps.last - steps.first),
                         (first_col == multipliers ? steps.last : rows.cols) > 128 ? 32 : 8,
                         TakeRows<T>{steps, work, rows, first_col});
  });
}

void take_multipliers(const Queue& q, ScalarType type, const Steps& steps, const Dense& work,
                      const Dense& lower) {
  take_rows(q, type, steps, work, multipliers, lower);
}

void unscramble(const Queue& q, const Elimination& state, const Dense& work, const Dense& lower,
                const TypedDense& inverse) {
  with_blas_type(state.type, [&]<class T>(T) {
    const Unscramble<T> body{state, work, lower, inverse};
    if (is_row_major(inverse.array))
      return sparse::for_each_row(q, "smalti::unscramble", work.count * work.rows, 32, body);
    parallel_for(q, "smalti::unscramble",
                 Elements({0, 0, 0}, {work.rows, divide_up(work.rows, run_length), work.count}), body);
  });
}

void start_inverses(const Queue& q, ScalarType type, const Dense& status, const Dense& inverses) {
  with_blas_type(type, [&]<class T>(T) {
    parallel_for(q, "smalti::start_inverses",
                 Elements({0, 0, 0}, {inverses.rows, inverses.cols, inverses.count}),
                 StartInverse<T>{status, inverses});
  });
}

void solve_triangle(const Queue& q, ScalarType type, const Triangle& triangle, const Dense& b) {
  if (is_empty(b)) return;
  if (b.rows <= SmallTriangle::most_rows) {
    const SmallTriangle p{type, triangle.matrix, triangle.lower, triangle.unit, b};
    if (!q.backend()->portable_only() && q.backend()->solve_small(p)) return;
    return with_blas_type(type, [&]<class T>(T) {
      parallel_for(q, "smalti::substitute", Columns({0, 0}, {b.cols, b.count}), Substitute<T>{p});
    });
  }
  const Index top = round_up(b.rows / 2, SmallTriangle::most_rows);
  const Index first = triangle.lower ? 0 : top;
  const Index second = top - first;
  const Index count = triangle.lower ? top : b.rows - top;
  const auto diagonal = [&](Index at, Index size) {
    return Triangle{part(triangle.matrix, type, at, at, size, size), triangle.lower, triangle.unit};
  };
  const Dense known = part(b, type, first, 0, count, b.cols);
  const Dense rest = part(b, type, second, 0, b.rows - count, b.cols);
  solve_triangle(q, type, diagonal(first, count), known);
  subtract_product(q, type, part(triangle.matrix, type, second, first, rest.rows, count), known, rest);
  solve_triangle(q, type, diagonal(second, rest.rows), rest);
}

}  // namespace smalti::detail::lu_steps

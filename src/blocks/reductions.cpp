// Numbers that sum a matrix up. Sums are in double precision.
#include "backend/dispatch.hpp"
#include "blocks/elementwise.hpp"
#include "blocks/launches.hpp"

namespace smalti::detail::blocks {
namespace {

template <class T>
struct TraceOfRow {
  Blocks a;
  SMALTI_FUNCTION void operator()(Index row, DoubleOf<T>& sum) const {
    const Index p = find_block(a, row, row);
    if (p < 0) return;
    const MatrixView<T> block = a.block<T>(p);
    for (Index i = 0; i < block.rows(); ++i) sum += converted<DoubleOf<T>>(block(i, i));
  }
};

template <class T>
struct DotOfBlock {
  using Sum = DoubleOf<T>;
  Blocks a, b;
  Sum* sums;

  SMALTI_FUNCTION void operator()(Index p, const Slice& slice) const {
    Sum total{};
    if (const Index partner = find_partner(b, a, p); partner >= 0) {
      const MatrixView<T> x = a.block<T>(p);
      const MatrixView<T> y = b.block<T>(partner, x.rows(), x.cols());
      parallel_reduce(
          ThreadVectorRange(slice.team, x.rows() * x.cols()),
          [&](Index e, Sum& sum) {
            const bool alike = a.row_major == b.row_major;
            const Index j = alike ? 0 : quotient(e, x.rows());
            const Index i = e - j * x.rows();
            sum = multiply_add(converted<Sum>(conjugate_if(a.conjugate, alike ? x.data()[e] : x(i, j))),
                               converted<Sum>(conjugate_if(b.conjugate, alike ? y.data()[e] : y(i, j))), sum);
          },
          total);
    }
    single(PerThread(slice.team), [&] { sums[p] = total; });
  }
  SMALTI_FUNCTION void operator()(Index p, Sum& sum) const { sum += sums[p]; }
};

template <class T>
struct DiscOfRow {
  Blocks a;
  SMALTI_FUNCTION void operator()(Index line, MinMaxValue<double>& bounds) const {
    const Index row = first_not_below(a.row_starts, 0, a.last_row, line + 1) - 1;
    const Index i = line - a.row_starts[row];
    const Index m = a.height(row);
    double centre = 0;
    double radius = 0;
    // The blocks of a row lie side by side, as one column-major matrix.
    const T* values = a.data<T>(a.begin(row)) + i;
    const Index own = find_block(a, row, row);
    const Index diagonal = own < 0 ? -1 : a.starts[own] - a.starts[a.begin(row)] + i * m;
    for (Index e = 0, end = a.starts[a.end(row)] - a.starts[a.begin(row)]; e < end; e += m) {
      const auto value = converted<DoubleOf<T>>(values[e]);
      if (e == diagonal) {
        centre = real_part(value);
      } else {
        radius += modulus(value);
      }
    }
    const double lower = centre - radius;
    const double upper = centre + radius;
    const bool known = lower <= upper;
    MinMax<MinMaxValue<double>>::join(bounds,
                                      {known ? lower : lowest<double>, known ? upper : highest<double>});
  }
};

}  // namespace

void trace(const Queue& q, const Matrix& a, void* result) {
  with_blas_type(a.type, [&]<class T>(T) {
    DoubleOf<T> sum{};
    parallel_reduce(q, "smalti::trace", a.view().last_row, TraceOfRow<T>{a.view()}, sum);
    *static_cast<T*>(result) = converted<T>(sum);
  });
}

void dot(const Queue& q, ScalarType type, const Blocks& a, const Blocks& b, void* result) {
  with_blas_type(type, [&]<class T>(T) {
    const Array<DoubleOf<T>> sums(q, a.count);
    const DotOfBlock<T> body{a, b, sums.data()};
    for_each_block(q, "smalti::dot_blocks", a, body, true);
    DoubleOf<T> sum{};
    parallel_reduce(q, "smalti::dot_blocks", a.count, body, sum);
    *static_cast<T*>(result) = converted<T>(sum);
  });
}

SpectralBounds gershgorin_bounds(const Queue& q, const Matrix& a) {
  MinMaxValue<double> bounds{0, 0};
  if (const Index lines = a.pattern->frame.rows->sizes.total(); lines > 0) {
    with_blas_type(a.type, [&]<class T>(T) {
      parallel_reduce(q, "smalti::gershgorin_bounds", lines, DiscOfRow<T>{a.view()}, MinMax(bounds));
    });
  }
  return {bounds.min_val, bounds.max_val};
}

}  // namespace smalti::detail::blocks

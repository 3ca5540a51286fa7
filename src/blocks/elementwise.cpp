// A group of lanes takes each block, and finds its partners by a search of their row. Memory bounds the
// speed.
#include "blocks/elementwise.hpp"

#include "backend/dispatch.hpp"
#include "blocks/launches.hpp"
#include "portable/squares.hpp"

namespace smalti::detail::blocks {
namespace {

/// What an addend has for one block of the sum.
template <class T>
class Share {
 public:
  SMALTI_FUNCTION Share(const Addend& x, const Blocks& to, Index p, Index m, Index n)
      : factor_(factor_value<T>(x.factor, 0)), conjugate_(x.blocks.conjugate) {
    const Index own = x.blocks.count == 0 ? -1 : find_partner(x.blocks, to, p);
    if (own >= 0) block_ = x.blocks.block<T>(own, m, n);
  }
  SMALTI_FUNCTION bool present() const { return block_.data() != nullptr; }
  SMALTI_FUNCTION T operator()(Index i, Index j) const {
    const T value = conjugate_if(conjugate_, block_(i, j));
    return is_complex<T> && equals(factor_, 1) ? value : factor_ * value;
  }

 private:
  T factor_;
  bool conjugate_;
  MatrixView<T> block_;
};

template <class T>
struct Assign {
  Blocks to;
  Addend x, y;

  SMALTI_FUNCTION void operator()(Index p, const Slice& slice) const {
    const MatrixView<T> sum = to.block<T>(p);
    const Share<T> left(x, to, p, sum.rows(), sum.cols());
    const Share<T> right(y, to, p, sum.rows(), sum.cols());
    const auto fill = [&](const auto& value) {
      if (x.blocks.row_major || y.blocks.row_major) {
        slice.each(sum.rows(), sum.cols(), [&](Index i, Index j) { sum(i, j) = value(i, j); });
      } else {
        slice.each(sum.rows() * sum.cols(), [&](Index e) { sum(e, 0) = value(e, 0); });
      }
    };
    if (left.present() && right.present()) {
      fill([&](Index i, Index j) { return left(i, j) + right(i, j); });
    } else if (left.present() || right.present()) {
      fill(left.present() ? left : right);
    } else {
      fill([](Index, Index) { return T{}; });
    }
  }
};

template <class T>
struct ShiftDiagonal {
  Blocks a;
  T alpha;
  SMALTI_FUNCTION void operator()(const Team& team, Index row) const {
    const MatrixView<T> block = a.block<T>(find_block(a, row, row));
    parallel_for(ThreadVectorRange(team, block.rows()), [&](Index i) { block(i, i) += alpha; });
  }
};

template <class T>
struct BlockNorm {
  Blocks a;
  double* norms;
  SMALTI_FUNCTION void operator()(Index p, const Slice& slice) const {
    const MatrixView<T> block = a.block<T>(p);
    const double norm =
        portable::norm_across(ThreadVectorRange(slice.team, block.rows() * block.cols()), block.data());
    single(PerThread(slice.team), [&] { norms[p] = norm; });
  }
};

struct IsKept {
  const double* norms;
  double threshold;
  SMALTI_FUNCTION Index operator()(Index p) const { return !(norms[p] < threshold); }
};

struct ListKept {
  Blocks a;
  const Index* kept_before;
  unsigned* rows;
  unsigned* columns;
  SMALTI_FUNCTION void operator()(Index p) const {
    if (kept_before[p] == kept_before[p + 1]) return;
    rows[kept_before[p]] = a.rows[p];
    columns[kept_before[p]] = a.columns[p];
  }
};

}  // namespace

void assign(const Queue& q, const Matrix& to, const Addend& x, const Addend& y) {
  with_blas_type(to.type, [&]<class T>(T) {
    for_each_block(q, "smalti::assign_blocks", to.view(), Assign<T>{to.view(), x, y});
  });
}

void shift_diagonal(const Queue& q, const Factor& alpha, const Matrix& a) {
  const BlockSizes& sizes = a.pattern->frame.rows->sizes;
  with_blas_type(a.type, [&]<class T>(T) {
    sparse::for_each_row(q, "smalti::shift_diagonal", sizes.count(),
                         sparse::lanes_for(sizes.total(), sizes.count()),
                         ShiftDiagonal<T>{a.view(), factor_value<T>(alpha, 0)});
  });
}

Array<double> norms_of(const Queue& q, ScalarType type, const Blocks& a) {
  const Array<double> norms(q, a.count);
  with_blas_type(type, [&]<class T>(T) {
    for_each_block(q, "smalti::block_norms", a, BlockNorm<T>{a, norms.data()}, true);
  });
  return norms;
}

Matrix without_small_blocks(const Queue& q, const Matrix& a, double threshold) {
  const Blocks all = a.view();
  const Prefix kept =
      prefix_sums(q, "smalti::count_kept", all.count, IsKept{norms_of(q, a.type, all).data(), threshold});
  if (kept.total == all.count) return a;
  const Positions positions(q, kept.total);
  parallel_for(q, "smalti::list_kept", all.count,
               ListKept{all, kept.data(), positions.rows.data(), positions.columns.data()});
  const Matrix result(q, a.type, make_pattern(q, a.pattern->frame, positions, all.first_row, all.last_row));
  assign(q, result, {{1}, all});
  return result;
}

}  // namespace smalti::detail::blocks

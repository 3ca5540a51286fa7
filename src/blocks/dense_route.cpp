// A product by GEMM, on dense copies of as many rows and as much of the inner side as the memory allows.
#include <algorithm>

#include "blocks/convert.hpp"
#include "blocks/routes.hpp"
#include "ops/gemm.hpp"

namespace smalti::detail::blocks {
namespace {

/// Cuts some blocks into spans of even size, each of about `most` lines at most.
std::vector<Span> cut(const BlockSizes& sizes, Span all, Index most) {
  const auto starts = sizes.starts().begin();
  const Index lines = starts[all.last] - starts[all.first];
  const Index each = divide_up(lines, divide_up(lines, larger<Index>(most, 1)));
  std::vector<Span> spans;
  for (Index first = all.first; first < all.last; first = spans.back().last)
    spans.push_back(
        {first, std::lower_bound(starts + first, starts + all.last, starts[first] + each) - starts});
  return spans;
}

Index lines_in(const BlockSizes& sizes, Span span) {
  return sizes.start(span.last) - sizes.start(span.first);
}

/// Columns start on multiples of 16 bytes, as the fastest GEMM kernels need.
struct DenseCopy {
  DenseCopy(const Queue& q, ScalarType type, Index rows, Index cols)
      : memory(q, round_up(rows, 4) * cols * size_of(type)),
        dense{memory.data(), 1, rows, cols, 0, 1, round_up(rows, 4)} {}
  Array<char> memory;
  Dense dense;
};

}  // namespace

void multiply_densely(const Queue& q, const Job& job) {
  const BlockProduct& p = job.product;
  const BlockSizes& inner = job.inner.sizes;
  const Span all_cols{0, job.frame.cols->sizes.count()};
  const Index n = job.frame.cols->sizes.total();
  const Index half = job.copy_bytes / size_of(p.type) / 2;
  for (const Span& rows : cut(job.frame.rows->sizes, {p.c.first_row, p.c.last_row}, half / n)) {
    const Index m = lines_in(job.frame.rows->sizes, rows);
    const DenseCopy c(q, p.type, m, n);
    for (const Span& part : cut(inner, {0, inner.count()}, half / (m + n))) {
      const DenseCopy a(q, p.type, m, lines_in(inner, part));
      const DenseCopy b(q, p.type, lines_in(inner, part), n);
      to_dense(q, p.type, p.a, {rows, part, a.dense});
      to_dense(q, p.type, p.b, {part, all_cols, b.dense});
      multiply_checked(q,
                       {p.type, p.alpha, {part.first == 0 ? 0.0 : 1.0}, a.dense, b.dense, c.dense, c.dense});
    }
    take_dense(q, p.type, {rows, all_cols, c.dense}, !p.fresh, p.c);
  }
}

}  // namespace smalti::detail::blocks

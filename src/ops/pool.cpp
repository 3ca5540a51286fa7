#include <smalti/pool.hpp>

#include "ops/pools.hpp"
#include "portable/operations.hpp"

namespace smalti::detail {
namespace {

Argument integers(const Checks& check, const char* name, const IntegerVector& x) {
  Argument argument = detail::integers(name, x.integers, x.count);
  argument.array.row_stride = x.stride;
  check.shapes({argument});
  return argument;
}

}  // namespace

void transpose_blocks(const Queue& q, ScalarType type, Index rows, Index cols, const IntegerVector& offsets,
                      const Dense& blocks) {
  Backend& backend = *q.backend();
  const Checks check(backend, "transpose_blocks", type);
  check_block_sides(check, {rows, cols});
  const Argument starts = integers(check, "offsets", offsets);
  const Argument output = pool(check, "the pool", blocks);
  if (offsets.count == 0 || rows * cols == 0) return;
  if (rows * cols > blocks.rows)
    check.fail("the pool has ", size_in_words(blocks), ", but one block has ", rows * cols);
  check.access(output, {starts});
  portable::transpose_blocks(q, {type, blocks, offsets, rows * cols, {}, backend.faults().stray_block()},
                             rows);
  backend.surface_faults();
}

void block_norms(const Queue& q, ScalarType type, Index size, const IntegerVector* sizes,
                 const IntegerVector& offsets, const Dense& blocks, const Dense& norms) {
  Backend& backend = *q.backend();
  const Checks check(backend, "block_norms", type);
  const Argument output{"norms", norms, alignment_of(type)};
  const Argument starts = integers(check, "offsets", offsets);
  const Argument lengths = integers(check, "sizes", sizes != nullptr ? *sizes : offsets);
  const Argument input = pool(check, "the pool", blocks);
  check.shapes({output});
  check.matches("sizes", lengths.array.rows, "elements", offsets.count, "offsets");
  check.matches("norms", norms.rows, "elements", offsets.count, "offsets");
  if (size < 0) check.fail("the size is ", size, "; it must be 0 or more");
  if (offsets.count == 0) return;
  check.access(output, {starts, lengths, input});
  portable::block_norms(q,
                        {type, blocks, offsets, size, sizes != nullptr ? *sizes : IntegerVector{},
                         backend.faults().stray_block()},
                        norms);
  backend.surface_faults();
}

}  // namespace smalti::detail

// What the calls on block-sparse matrices share.
#pragma once

#include <smalti/block_sparse.hpp>

#include "blocks/matrix.hpp"
#include "ops/plans.hpp"

namespace smalti::detail {

class BlockCall {
 public:
  BlockCall(const Queue& q, const char* operation, ScalarType type)
      : check(*q.backend(), operation, type), q_(q), type_(type) {
    check.not_half(type);
    if (q.backend()->capturing())
      check.fail("block-sparse calls cannot be recorded, since they may wait for the device");
  }
  BlockCall(const Queue& q, const char* operation, const blocks::Matrix* a)
      : BlockCall(q, operation, present(a).type) {
    use("matrix", a);
  }
  BlockCall(const BlockCall&) = delete;
  BlockCall& operator=(const BlockCall&) = delete;
  /// Another queue frees its memory in its own order, so the work on that memory must end here.
  ~BlockCall() noexcept(false) {
    try {
      if (foreign_) q_.wait();
    } catch (const Error&) {
      if (std::uncaught_exceptions() == 0) throw;
    }
  }

  const blocks::Matrix& use(const char* name, const blocks::Matrix* given) {
    const blocks::Matrix& a = present(given);
    if (a.type != type_) check.fail("the operands' scalar types differ");
    use(name, *a.pattern);
    foreign_ = foreign_ || a.arena->q.backend() != q_.backend();
    return a;
  }
  void use(const char* name, const blocks::Pattern& pattern) {
    check_device(check, q_, name, pattern.arena->q.device());
    for (const auto& arena : {pattern.arena, pattern.frame.rows->arena, pattern.frame.cols->arena})
      foreign_ = foreign_ || arena->q.backend() != q_.backend();
  }
  blocks::Operand operand(const char* name, const BlockOperand& a, const blocks::Operand* earlier = nullptr) {
    return {q_, use(name, a.matrix), a.transposed, a.conjugate, earlier};
  }

  /// Gives a matrix new contents, once no other queue's order could free the old ones too early.
  void replace(blocks::Matrix& a, const blocks::Matrix& contents) const {
    if (foreign_) q_.wait();
    a = contents;
  }

  /// A factor as a number, which waits for one that is on the device.
  Factor number(const char* name, const Factor& factor) const;

  /// `what` and `source` name a side each, such as "the rows of c".
  void same_sizes(const char* what, const blocks::Partition& found, const char* source,
                  const blocks::Partition& expected) const;
  void same_frame(const blocks::Frame& a, const blocks::Frame& b) const {
    same_sizes("the rows of b", *b.rows, "the rows of a", *a.rows);
    same_sizes("the columns of b", *b.cols, "the columns of a", *a.cols);
  }
  void square(const blocks::Matrix& a) const {
    same_sizes("the columns", *a.pattern->frame.cols, "the rows", *a.pattern->frame.rows);
  }
  void threshold(Filter filter) const {
    if (!(filter.threshold >= 0))
      check.fail("the filter's threshold is ", filter.threshold, "; it must be 0 or more");
  }

  const Checks check;

 private:
  const Queue& q_;
  ScalarType type_;
  bool foreign_ = false;
};

}  // namespace smalti::detail

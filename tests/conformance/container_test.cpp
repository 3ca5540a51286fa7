// Containers, and what they know of their two sides.
#include "support/csr_forms.hpp"
#include "support/errors.hpp"

namespace smalti::testing {
namespace {

using Values = std::vector<double>;

class Containers : public ::testing::Test {
 protected:
  Queue q = make_queue();
  DeviceCsr<double> a{q, small_lower()};
};

TEST_F(Containers, StartAsZerosOnBothSides) {
  const Matrix<double> m(q, 3, 2);
  EXPECT_EQ(m.rows(), 3);
  EXPECT_EQ(m.cols(), 2);
  EXPECT_EQ(m.const_host()(2, 1), 0);
  EXPECT_EQ(m.to_vector(q), Values(6, 0));
}

TEST_F(Containers, NeverHandOutTheStaleSide) {
  Vector<double> x(q, 2);
  Vector<double> y(q, 2);
  x.host()[0] = 1;
  EXPECT_TRUE(throws<StaleData>([&] { spmv(q, 1, a.view(), x, 0, y); }, {"device side", "to_device"}));
  x.to_device(q);
  spmv(q, 1, a.view(), x, 0, y);
  EXPECT_EQ(x.const_host()[0], 1);
  EXPECT_TRUE(throws<StaleData>([&] { y.const_host(); }, {"host side", "to_host"}));
  y.to_host(q);
  EXPECT_EQ(y.const_host()[0], 2);
}

TEST_F(Containers, TransferInParts) {
  Matrix<double> m(q, 2, 4);
  m.host(1, 2)(1, 0) = 5;
  EXPECT_NO_THROW(m.const_device(3, 1));
  m.to_device(q, 1, 1);
  EXPECT_TRUE(throws<StaleData>([&] { m.const_device(); }, {"from position 2"}));
  m.to_device(q, 2, 1);
  spmv(q, 1, a.view(), m.const_device().col(1), 0, m.device(3, 1).col(0));
  EXPECT_EQ(m.const_host(0, 3)(1, 1), 5);
  EXPECT_THROW(m.const_host(), StaleData);
  m.to_host(q, 3, 1);
  EXPECT_EQ(m.const_host()(1, 3), 5);
  EXPECT_TRUE(throws<InvalidArgument>([&] { m.to_host(q, 3, 2); }, {"first = 3", "count = 2", "0 to 4"}));
}

TEST_F(Containers, CopyWhatWasWrittenThroughAPointerArray) {
  Matrix<double> c(q, 1, 1);
  const Vector<double*> outputs(q, std::vector{c.device().data()});
  const Vector<double> three(q, Values{3});
  const auto input = packed_batch(three.const_device().data(), 1, 1, 1);
  for (const double expected : {9, 18}) {
    gemm_batched(q, 1, input, input, 1, batch(outputs.const_device().data(), 1, 1, 1, 1));
    c.to_host(q);
    EXPECT_EQ(c.const_host()(0, 0), expected);
  }
}

TEST_F(Containers, MoveAndOutliveTheirQueue) {
  Vector<int> kept;
  EXPECT_EQ(kept.const_host().size(), 0);
  kept = Vector<int>(make_queue(), {1, 2, 3});
  const Vector<int> moved = std::move(kept);
  EXPECT_EQ(moved.to_vector(q), (std::vector{1, 2, 3}));
}

TEST_F(Containers, RefuseWhatCannotFitAndLeaveTheQueueUsable) {
  EXPECT_TRUE(throws<InvalidArgument>([&] { Matrix<double>(q, 2, -1); }, {"-1"}));
  EXPECT_TRUE(throws<OutOfMemory>([&] { Vector<char>(q, Index{1} << 50); }, {"1125899906842624 bytes"}));
  EXPECT_THROW(Matrix<double>(q, Index{1} << 40, Index{1} << 40), OutOfMemory);
  Vector<double> y(q, 2);
  spmv(q, 1, a.view(), Vector<double>(q, {1, 2}), 0, y);
  EXPECT_EQ(y.to_vector(q), (Values{2, 3}));
}

}  // namespace
}  // namespace smalti::testing

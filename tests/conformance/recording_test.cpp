// Recording calls and replaying them.
#include "support/csr_forms.hpp"
#include "support/errors.hpp"

namespace smalti::testing::recording_test {

using Values = std::vector<double>;

struct AddLast {
  double table[100];  // large enough to be held by reference on the CPU
  VectorView<double> x;
  SMALTI_FUNCTION void operator()(Index i) const { x[i] += table[99]; }
};

TEST(Recording, RunsNothingUntilReplayedAndThenReadsFreshData) {
  const Queue q = make_queue();
  const Vector<double> a(q, {1, 0, 1, 1});
  Vector<double> x(q, {1, 2});
  Vector<double> y(q, 2);
  Vector<double> length(q, 1);
  Vector<int> accept(q, std::vector{1});
  const DeviceCsr<double> l(q, small_lower());
  double alpha = 2;
  const Recording step = record(q, [&] {
    AddLast add{{}, y.device()};
    add.table[99] = 1;
    x.to_device(q);
    gemv_batched(q, alpha, packed_batch(a.const_device().data(), 1, 2, 2), batch(x.const_device(), 1, 0), 0,
                 batch(y.device(), 1, 0), only_where(accept));
    parallel_for(q, 2, add);
    add.table[99] = 100;
    spmv(q, 1, l.view(), x, 1, y);
    dot(q, y, y, on_device(length.device().data()));
  });
  alpha = 100;
  EXPECT_EQ(y.to_vector(q), (Values{0, 0}));
  step.replay();
  EXPECT_EQ(y.to_vector(q), (Values{9, 8}));
  EXPECT_EQ(length.to_vector(q)[0], 145);

  x.host()[1] = 3;
  accept.host()[0] = 0;
  accept.to_device(q);
  step.replay();
  EXPECT_EQ(y.to_vector(q), (Values{12, 13}));
}

TEST(Recording, OutlivesItsQueueSolverAndBatchAndLargerCalls) {
  Random random(1);
  const HostCsr<double> a = dominant_lower(stencil_matrix<double>({40, 40, 40, false, 1}, random), random);
  const Queue other = make_queue();
  const Vector<double> b(other, Values(a.rows, 1));
  Vector<double> x(other, a.rows);
  Matrix<double> square(other, 300, 300);
  std::optional<Recording> solve;
  {
    const Queue q = make_queue();
    const TriangularSolver<double> solver(q, DeviceCsr<double>(q, a).view(), Triangle::lower);
    const MixedBatch halves(q, std::vector{x.device().part(0, 5), x.device().part(5, a.rows - 5)});
    solve = record(q, [&] {
      solver.solve(q, b, x);
      scale(q, 2, halves);
      const auto ones = MatrixView(b.const_device().data(), 300, 300, 1, 0);
      gemm(q, 1, ones, ones, 0, square);
    });
    const HostCsr<double> larger =
        dominant_lower(stencil_matrix<double>({60, 60, 60, false, 1}, random), random);
    Vector<double> z(q, larger.rows);
    TriangularSolver<double>(q, DeviceCsr<double>(q, larger).view(), Triangle::lower).solve(q, z, z);
    solve->replay();
    q.wait();
    scale(q, 0, x);
    q.wait();
  }
  solve->replay();
  solve.reset();  // the last hold on the queue, whose memory waits for its work
  EXPECT_LT(backward_error(a, Triangle::lower, Diagonal::stored, Values(a.rows, 2).data(),
                           x.to_vector(other).data()),
            1e-14);
  EXPECT_EQ(square.to_vector(other).back(), 300);
}

TEST(Recording, HoldsAFirstLargeProduct) {
  const Queue q = make_queue();
  constexpr Index n = 300;
  const Vector<double> ones(q, Values(n * n, 1));
  Matrix<double> c(q, n, n);
  const auto a = col_major(ones.const_device().data(), n, n);
  const Recording add = record(q, [&] { gemm(q, 1, a, a, 1, c); });
  add.replay();
  add.replay();
  EXPECT_TRUE(c.to_vector(q) == Values(n * n, 2 * n));
}

TEST(Recording, RefusesCallsThatWaitAndLeavesTheQueueUsable) {
  const Queue q = make_queue();
  Vector<double> x(q, {3, 4});
  const DeviceCsr<double> l(q, small_lower());
  const Recording nothing = record(q, [] {});
  const auto refuses = [&](const std::function<void()>& call) {
    return throws<InvalidArgument>([&] { record(q, [&] { scale(q, 2, x), call(); }); }, {"captured"});
  };
  EXPECT_TRUE(refuses([&] { q.wait(); }));
  EXPECT_TRUE(refuses([&] { norm(q, x); }));
  EXPECT_TRUE(refuses([&] { TriangularSolver<double>(q, l.view(), Triangle::lower); }));
  EXPECT_TRUE(refuses([&] { record(q, [] {}); }));
  EXPECT_TRUE(refuses([&] { nothing.replay(); }));
  nothing.replay();
  EXPECT_EQ(norm(q, x), 5);
}

}  // namespace smalti::testing::recording_test

// The time of each operation's first call in a new process, with its wait. Takes a device's name. Run it
// twice with a new SMALTI_CACHE_DIR, for an empty kernel cache and then a filled one. It checks no result.
#include <iostream>
#include <print>

#include <smalti/smalti.hpp>

#include "support/sparse.hpp"
#include "timing.hpp"

int main(int argc, char** argv) try {
  using namespace smalti;
  const Queue q = argc > 1 ? Queue::named(argv[1]) : Queue::best();
  testing::Random random(1);
  const Vector<double> in(q, testing::random_values<double>(random, Index{1} << 23));
  Vector<double> out(q, in.size());
  Vector<int> status(q, 10'000);
  const double* a = in.const_device().data();
  double* c = out.device().data();
  const DeviceCsr<double> mesh(q, testing::laplacian<double>({30, 30, 30, false, 1}));
  const Index rows = mesh.view().rows();
  std::vector<StackEntry<int>> entries(30'000);
  for (int e = 0; StackEntry<int>& entry : entries) {
    entry = {e % 999 * 23 * 23, e % 997 * 23 * 23, e / 30 * 23 * 23};
    ++e;
  }

  const auto time = [&](const std::string& name, const std::function<void()>& call) {
    std::println("{:8.1f} ms  {}", 1e3 * bench::seconds_once(q, call), name);
  };
  const auto items = [](Index count, const char* what, Index side) {
    return std::to_string(count) + what + std::to_string(side);
  };
  const auto multiply = [&](Index count, Index n) {
    time(items(count, " x product of side ", n), [&] {
      gemm_batched(q, 1, packed_batch(a, count, n, n), packed_batch(a, count, n, n), 0,
                   packed_batch(c, count, n, n));
    });
  };
  const auto invert = [&](Index count, Index n) {
    time(items(count, " x inverse of side ", n), [&] {
      inverse_batched(q, packed_batch(a, count, n, n), packed_batch(c, count, n, n), status.device(0, count));
    });
  };
  multiply(10, 13);
  multiply(10'000, 23);
  multiply(4000, 45);
  time("stack", [&] { multiply_stack(q, host_stack({23, 23, 23}, entries), a, a, c); });
  invert(10'000, 16);
  time("sparse product", [&] { spmm(q, 1, mesh.view(), row_major(a, rows, 16), 0, row_major(c, rows, 16)); });
  time("triangular solver and one solve", [&] {
    TriangularSolver<double>(q, mesh.view(), Triangle::lower)
        .solve(q, VectorView(a, rows), VectorView(c, rows));
  });
  multiply(1, 1000);
  invert(32, 384);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}

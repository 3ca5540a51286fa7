// The team suite's kernels as plain OpenMP loops.
#include <algorithm>

#include "peers/peers.hpp"

namespace smalti::bench {
namespace {

using Kind = TeamJob::Kind;

void run(const TeamJob& job, int threads) {
  const Index n = job.size;
  const double* x = job.x;
  double sum = 0;
  switch (job.kind) {
    case Kind::empty:
    case Kind::large_functor:
#pragma omp parallel num_threads(threads)
    {
      asm volatile("");  // or the compiler drops the whole region
#pragma omp for nowait
      for (Index i = 0; i < n; ++i) {
      }
    }
      return;
    case Kind::sum_of_16: {
      double sums[16] = {};
#pragma omp parallel for num_threads(threads) reduction(+ : sums)
      for (Index i = 0; i < n; ++i) {
        for (double& each : sums) each += 1;
      }
      std::copy_n(sums, 16, job.out);
      return;
    }
    case Kind::min_max: {
      double low = HUGE_VAL;
      double high = -HUGE_VAL;
#pragma omp parallel for num_threads(threads) reduction(min : low) reduction(max : high)
      for (Index i = 0; i < n; ++i) {
        low = std::min(low, static_cast<double>(i));
        high = std::max(high, static_cast<double>(i));
      }
      job.out[1] = high;
      sum = low;
      break;
    }
    case Kind::sum:
#pragma omp parallel for num_threads(threads) reduction(+ : sum)
      for (Index i = 0; i < n; ++i) sum += 1;
      break;
    case Kind::dot:
#pragma omp parallel for simd num_threads(threads) reduction(+ : sum)
      for (Index i = 0; i < n; ++i) sum += x[i] * job.y[i];
      break;
    case Kind::bilinear:
#pragma omp parallel for num_threads(threads) reduction(+ : sum)
      for (Index i = 0; i < n; ++i) {
        double row = 0;
#pragma omp simd reduction(+ : row)
        for (Index j = 0; j < n; ++j) row += job.a[i * n + j] * x[j];
        sum += job.y[i] * row;
      }
  }
  job.out[0] = sum;
}

class OpenMp final : public Peer {
  void team(const Queue& q, const TeamJob& job, Contenders& out) const override {
    out.push_back({"OpenMP loop", [job, threads = q.device().units] { run(job, threads); }});
  }
};

}  // namespace

const Peer& openmp_peer() {
  static const OpenMp peer;
  return peer;
}

}  // namespace smalti::bench

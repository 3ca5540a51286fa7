// The team suite's kernels written by hand: a bare launch, and reductions on CUB into mapped host memory.
#include <cub/block/block_reduce.cuh>

#include <cstring>

#include "peers/cuda_common.hpp"

namespace smalti::bench {
namespace {

using Kind = TeamJob::Kind;
constexpr int threads = 256;

template <int Count>
struct Doubles {
  double at[Count];
};

template <int Count>
__global__ void idle(Doubles<Count> /*ballast*/) {}

template <Kind K>
struct Join {
  using Value = Doubles<K == Kind::sum_of_16 ? 16 : K == Kind::min_max ? 2 : 1>;
  __device__ static Value identity() {
    if constexpr (K == Kind::min_max)
      return {{HUGE_VAL, -HUGE_VAL}};
    else
      return {};
  }
  __device__ Value operator()(Value a, const Value& b) const {
    if constexpr (K == Kind::min_max) {
      return {{fmin(a.at[0], b.at[0]), fmax(a.at[1], b.at[1])}};
    } else {
      for (int i = 0; i < sizeof a / sizeof(double); ++i) a.at[i] += b.at[i];
      return a;
    }
  }
};

template <Kind K>
__device__ typename Join<K>::Value own_share(const TeamJob& job) {
  auto value = Join<K>::identity();
  if constexpr (K == Kind::bilinear) {
    for (Index i = blockIdx.x; i < job.size; i += gridDim.x) {
      double row = 0;
      for (int j = threadIdx.x; j < job.size; j += threads) row += job.a[i * job.size + j] * job.x[j];
      value.at[0] += job.y[i] * row;
    }
  } else {
    const Index count = K == Kind::dot ? job.size : job.size * job.team_threads;
    for (Index i = blockIdx.x * threads + threadIdx.x; i < count; i += gridDim.x * threads) {
      typename Join<K>::Value term;
      for (double& each : term.at) each = K == Kind::dot ? job.x[i] * job.y[i] : K == Kind::min_max ? i : 1;
      value = Join<K>()(value, term);
    }
  }
  return value;
}

/// The last block to finish joins the partial results and writes them to the host, which is watching.
template <Kind K>
__global__ void __launch_bounds__(threads)
    reduce(TeamJob job, typename Join<K>::Value* partials, unsigned* finished, volatile double* result) {
  using Reduce = cub::BlockReduce<typename Join<K>::Value, threads>;
  __shared__ typename Reduce::TempStorage storage;
  auto value = Reduce(storage).Reduce(own_share<K>(job), Join<K>());
  if (gridDim.x > 1) {
    bool last = false;
    if (threadIdx.x == 0) {
      partials[blockIdx.x] = value;
      __threadfence();
      last = atomicInc(finished, gridDim.x - 1) == gridDim.x - 1;
      __threadfence();
    }
    if (__syncthreads_or(last) == 0) return;
    value = Join<K>::identity();
    for (unsigned block = threadIdx.x; block < gridDim.x; block += threads)
      value = Join<K>()(value, partials[block]);
    value = Reduce(storage).Reduce(value, Join<K>());
  }
  if (threadIdx.x != 0) return;
  for (const double each : value.at) *result++ = each;
}

template <Kind K>
void add_reductions(const Queue& q, const TeamJob& job, Contenders& out) {
  using Value = typename Join<K>::Value;
  constexpr int count = sizeof(Value) / sizeof(double);
  const Index useful =
      K == Kind::bilinear ? job.size : (job.size * std::max(job.team_threads, 1) + threads - 1) / threads;
  for (const int per_multiprocessor : {1, 8}) {
    const auto blocks =
        static_cast<unsigned>(std::min<Index>(useful, Index{per_multiprocessor} * q.device().units));
    const auto partials = std::make_shared<Vector<Value>>(q, blocks);
    const auto finished = std::make_shared<Vector<unsigned>>(q, 1);
    double* mapped = nullptr;
    SMALTI_CHECKED(cudaMallocHost, &mapped, sizeof(Value));
    out.push_back(
        {"bare CUDA and CUB",
         [=, stream = q.cuda_stream(), all = partials->device().data(), counter = finished->device().data(),
          keep = std::tuple(partials, finished, std::shared_ptr<double>(mapped, cudaFreeHost))] {
           const volatile double* result = mapped;
           std::fill_n(mapped, count, std::nan(""));
           reduce<K><<<blocks, threads, 0, stream>>>(job, all, counter, mapped);
           check(cudaGetLastError(), "launch");
           for (int i = 0; i < count; ++i) {
             for (int spins = 1; std::isnan(job.out[i] = result[i]); ++spins) {
               if (spins % 10'000'000 == 0) SMALTI_CHECKED(cudaStreamSynchronize, stream);
             }
           }
         }});
  }
}

class BareCuda final : public Peer {
  void team(const Queue& q, const TeamJob& job, Contenders& out) const override {
    SMALTI_CHECKED(cudaSetDevice, q.device().ordinal);
    const int blocks = 2 * q.device().units;
    cudaStream_t stream = q.cuda_stream();
    switch (job.kind) {
      case Kind::empty:
        return out.push_back({"bare CUDA", [=] { idle<1><<<blocks, threads, 0, stream>>>({}); }});
      case Kind::large_functor:
        // Before CUDA 12.1 a kernel took 4 KiB of arguments at most.
        return out.push_back({"bare CUDA", [=] {
                                idle<(CUDART_VERSION >= 12010 ? 1000 : 500)>
                                    <<<blocks, threads, 0, stream>>>({});
                              }});
      case Kind::sum: return add_reductions<Kind::sum>(q, job, out);
      case Kind::sum_of_16: return add_reductions<Kind::sum_of_16>(q, job, out);
      case Kind::min_max: return add_reductions<Kind::min_max>(q, job, out);
      case Kind::dot: return add_reductions<Kind::dot>(q, job, out);
      case Kind::bilinear: return add_reductions<Kind::bilinear>(q, job, out);
    }
  }
};

}  // namespace

const Peer& bare_cuda_peer() {
  static const BareCuda peer;
  return peer;
}

}  // namespace smalti::bench

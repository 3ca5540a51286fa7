// smalti beside a host code's own streams, graphs, memory and kernels.
#include <barrier>
#include <thread>

#include "support.cuh"
#include "support/csr_forms.hpp"
#include "support/errors.hpp"

namespace smalti::testing {
namespace {

using Values = std::vector<double>;

__device__ long long nanoseconds() {
  long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void set_ones_late(double* x) {
  for (const long long start = nanoseconds(); nanoseconds() - start < 50'000'000;) {
  }
  x[threadIdx.x] = 1;
}

/// Holds its multiprocessor until told to stop, or until ten seconds have passed.
__global__ void hold(const volatile int* stop, int* timed_out) {
  const long long start = nanoseconds();
  while (threadIdx.x == 0 && *stop == 0) {
    __nanosleep(100'000);
    if (nanoseconds() - start > 10'000'000'000) {
      *timed_out = 1;
      break;
    }
  }
  __syncthreads();
}

HostCsr<double> twice_identity() { return {2, 2, {0, 1, 2}, {0, 1}, {2, 2}}; }

HostCsr<double> mesh(int side, Random& random) {
  return dominant_lower(stencil_matrix<double>({side, side, side, false, 1}, random), random);
}

double error_of(const HostCsr<double>& a, const Values& b, const Values& x) {
  return backward_error(a, Triangle::lower, Diagonal::stored, b.data(), x.data());
}

TEST(CudaInterop, WorkIsOrderedOnTheCallersStream) {
  const auto own = make_stream();
  for (const cudaStream_t stream : {own.get(), cudaStream_t{}, cudaStreamPerThread}) {
    const Queue q = Queue::borrow(stream);
    EXPECT_EQ(q.cuda_stream(), stream);
    const DeviceCsr<double> a(q, twice_identity());
    Matrix<double> x(q, 2, 4);
    Matrix<double> y(q, 2, 4);
    spmm(q, 1, a.view(), x, 0, y);
    set_ones_late<<<1, 8, 0, stream>>>(x.device().data());
    spmm(q, 1, a.view(), x, 0, y);
    Values found(8);
    ASSERT_CUDA(cudaMemcpyAsync(found.data(), y.const_device().data(), 64, cudaMemcpyDefault, stream));
    ASSERT_CUDA(cudaStreamSynchronize(stream));
    EXPECT_EQ(found, Values(8, 2));
  }
}

TEST(CudaInterop, TheDefaultStreamCanBeRecorded) {
  const Queue q = Queue::borrow(nullptr);
  Vector<double> x(q, {1, 2});
  const Recording twice = record(q, [&] { scale(q, 2, x); });
  EXPECT_EQ(q.cuda_stream(), nullptr);
  twice.replay();
  twice.replay();
  EXPECT_EQ(x.to_vector(q), (Values{4, 8}));
}

TEST(CudaInterop, TakesManagedAndMappedMemoryAndRefusesWhatItCannotReach) {
  const Queue q = make_queue();
  double* managed = nullptr;
  double* mapped = nullptr;
  ASSERT_CUDA(cudaMallocManaged(&managed, 16));
  ASSERT_CUDA(cudaMallocHost(&mapped, 16));
  const std::shared_ptr<double> free_managed(managed, cudaFree);
  const std::shared_ptr<double> free_mapped(mapped, cudaFreeHost);
  std::fill_n(managed, 2, 3);
  const HostCsr<double> host = twice_identity();
  const DeviceCsr<double> a(q, host);
  spmv(q, 1, a.view(), VectorView(managed, 2), 0, VectorView(mapped, 2));
  q.wait();
  spmv(Queue::cpu(), 1, host.view(), VectorView(mapped, 2), 0, VectorView(managed, 2));
  EXPECT_EQ(Values(managed, managed + 2), Values(2, 12));

  EXPECT_TRUE(throws<InvalidArgument>(
      [&] { spmv(Queue::cpu(), 1, a.view(), VectorView(mapped, 2), 0, VectorView(managed, 2)); },
      {"a's offsets", "cpu cannot reach"}));
  int coherent = 0;
  ASSERT_CUDA(cudaDeviceGetAttribute(&coherent, cudaDevAttrPageableMemoryAccessUsesHostPageTables,
                                     q.device().ordinal));
  if (coherent == 0) {
    EXPECT_TRUE(throws<InvalidArgument>(
        [&] { spmv(q, 1, a.view(), VectorView(host.values.data(), 2), 0, VectorView(mapped, 2)); },
        {"x is at", "cannot reach"}));
  }
  const TriangularSolver<double> solver(q, a.view(), Triangle::lower);
  EXPECT_TRUE(throws<InvalidArgument>(
      [&] { solver.solve(Queue::cpu(), VectorView(mapped, 2), VectorView(mapped, 2)); },
      {"the queue is on cpu"}));
}

TEST(CudaInterop, FirstCallsCanBeCaptured) {
  const Queue q = make_queue();
  constexpr Index count = 1 << 20;  // enough to earn a kernel of its own, were it not being captured
  const Vector<double> ones(q, Values(4 * count, 1));
  Vector<double> c(q, 4 * count);
  Vector<double> y(q, 1);
  const DeviceCsr<double> row(q, {1, 1, {0, 5000}, std::vector<int>(5000), Values(5000, 1)});
  const Graph graph(q, [&] {
    const auto a = packed_batch(ones.const_device().data(), count, 2, 2);
    gemm_batched(q, 1, a, a, 1, packed_batch(c.device().data(), count, 2, 2));
    spmv(q, 1, row.view(), c.const_device().part(0, 1), 1, y);
    y.to_host(q);
    EXPECT_THROW(q.wait(), InvalidArgument);
  });
  graph.replay();
  graph.replay();
  q.wait();
  EXPECT_EQ(y.const_host()[0], 5000 * (2 + 4));
}

struct AddTable {
  int table[20'000];  // too large for a kernel's arguments
  SMALTI_FUNCTION void operator()(Index i, Index& sum) const { sum += table[i]; }
};

TEST(CudaInterop, ACapturedKernelKeepsItsFunctor) {
  const Queue q = make_queue();
  Vector<Index> total(q, 1);
  const Graph graph(q, [&] {
    const auto functor = std::make_unique<AddTable>();
    std::fill_n(functor->table, 20'000, 3);
    parallel_reduce(q, 20'000, *functor, on_device(total.device().data()));
    Index on_host = 0;
    EXPECT_TRUE(throws<InvalidArgument>([&] { parallel_reduce(q, 1, *functor, on_host); },
                                        {"captured", "on_device"}));
    std::fill_n(functor->table, 20'000, 0);
  });
  graph.replay();
  EXPECT_EQ(total.to_vector(q)[0], 60'000);
}

TEST(CudaInterop, ARecordedSolveOutlivesLargerCallsAndNewValues) {
  const Queue q = make_queue();
  Random random(1);
  HostCsr<double> a = mesh(40, random);
  TriangularSolver<double> solver(q, DeviceCsr<double>(q, a).view(), Triangle::lower);
  const Values b = random_values<double>(random, a.rows);
  const Vector<double> rhs(q, b);
  Vector<double> x(q, a.rows);
  const Graph graph(q, [&] { solver.solve(q, rhs, x); });
  const auto replayed_error = [&] {
    EXPECT_CUDA(cudaMemsetAsync(x.device().data(), 0xff, 8 * a.rows, q.cuda_stream()));
    graph.replay();
    return error_of(a, b, x.to_vector(q));
  };
  EXPECT_LT(replayed_error(), 1e-14);

  const HostCsr<double> larger = mesh(70, random);
  Vector<double> z(q, larger.rows);
  TriangularSolver<double>(q, DeviceCsr<double>(q, larger).view(), Triangle::lower).solve(q, z, z);
  EXPECT_LT(replayed_error(), 1e-14);

  for (const double diagonal : {9.0, 0.05}) {
    for (Index i = 0; i < a.rows; ++i) a.values[a.offsets[i + 1] - 1] = diagonal;
    solver.set_values(q, Vector<double>(q, a.values));
    EXPECT_LT(replayed_error(), 1e-14);
  }
}

TEST(CudaInterop, SolvesFinishWhileAnotherKernelHoldsMostOfTheCard) {
  const Queue q = make_queue();
  Random random(1);
  const std::array matrices{mesh(48, random), mesh(6, random)};
  const auto stream = make_stream();
  int* flags = nullptr;
  ASSERT_CUDA(cudaMallocHost(&flags, 2 * sizeof(int)));
  const std::shared_ptr<int> free_flags(flags, cudaFreeHost);
  flags[0] = flags[1] = 0;
  int shared_bytes = 0;
  ASSERT_CUDA(
      cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, q.device().ordinal));
  ASSERT_CUDA(cudaFuncSetAttribute(hold, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));

  // Allocating, freeing and loading code may wait for the whole device, so they stay outside the busy time.
  constexpr int solvers = 8;
  std::barrier step(solvers + 1);
  std::vector<std::jthread> threads;
  for (int t = 0; t < solvers; ++t) {
    const HostCsr<double>& a = matrices.at(t % 2);
    threads.emplace_back([&, b = random_values<double>(random, a.rows)] {
      const Queue own = make_queue();
      const TriangularSolver<double> solver(own, DeviceCsr<double>(own, a).view(), Triangle::lower);
      const Vector<double> rhs(own, b);
      Vector<double> x(own, a.rows);
      solver.solve(own, x, x);
      own.wait();
      step.arrive_and_wait();
      step.arrive_and_wait();
      for (int i = 0; i < 5; ++i) solver.solve(own, rhs, x);
      own.wait();
      step.arrive_and_wait();
      EXPECT_LT(error_of(a, b, x.to_vector(own)), 1e-14);
    });
  }
  step.arrive_and_wait();
  hold<<<q.device().units - 2, 1024, shared_bytes, stream.get()>>>(flags, flags + 1);
  step.arrive_and_wait();
  step.arrive_and_wait();
  *static_cast<volatile int*>(flags) = 1;
  EXPECT_CUDA(cudaStreamSynchronize(stream.get()));
  EXPECT_EQ(flags[1], 0) << "the solves waited for the other kernel";
}

}  // namespace
}  // namespace smalti::testing

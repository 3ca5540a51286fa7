// The adapters, driven as their hosts drive them: from many threads, on streams that come and go.
#include <map>
#include <thread>

#include "cuda/support.cuh"
#include "hosts.hpp"
#include "support/stacks.hpp"

namespace smalti::testing {
namespace {

template <class Body>
void on_threads(int count, const Body& body) {
  std::vector<std::jthread> threads;
  for (int i = 0; i < count; ++i) threads.emplace_back(body, i);
}

TEST(Dbm, TakesBatchesOfOneShapeAndOfManyFromManyThreads) {
  on_threads(12, [](int thread) {
    Random random(thread);
    for (const std::vector<int>& sides : {std::vector{23}, {5, 13}, {1, 40, 90}}) {
      const auto stream = make_stream();
      const Queue q = Queue::borrow(stream.get());
      StackCase<double> s(random, sides, sides, sides, 20, 10);
      std::ranges::shuffle(s.entries, random);
      const Vector<Entry> tasks(q, s.entries);
      const auto found = s.after(q, [&](const auto& a, const auto& b, auto& c) {
        dbm_multiply_gpu_launch_kernel(stream.get(), 3, static_cast<int>(tasks.size()), s.entries.data(),
                                       tasks.const_device().data(), a.const_device().data(),
                                       b.const_device().data(), c.device().data());
      });
      EXPECT_TRUE(same_values(found, s.expected(3, true)));
    }
  });
}

/// DBCSR's sequence: the blocks of b are transposed by shape, and then the stack is processed.
template <class T>
void multiply_as_dbcsr(int type, const std::vector<int>& sides, int runs, Random& random) {
  constexpr int max_kernel_dim = 80;
  const auto owner = make_stream();
  cudaStream_t stream = owner.get();
  void* handle = static_cast<void*>(&stream);
  const Queue q = Queue::borrow(stream);
  StackCase<T> s(random, sides, sides, sides, runs, 5);
  const std::vector<T> values = s.b;
  s.b.clear();
  std::map<std::pair<int, int>, std::vector<int>> blocks;
  std::vector<int> host_entries;
  for (Entry& e : s.entries) {
    blocks[{e.k, e.n}].push_back(static_cast<int>(s.b.size()));
    s.b.insert(s.b.end(), values.begin() + e.b, values.begin() + e.b + Index{e.k} * e.n);
    e.b = blocks[{e.k, e.n}].back();
    host_entries.insert(host_entries.end(), {e.m, e.n, e.k, e.a + 1, e.b + 1, e.c + 1, 0});
  }
  std::ranges::shuffle(s.entries, random);
  const Vector<StackEntry<int>> device_entries(q, s.offsets(1));
  const Vector<T> a(q, s.a);
  Vector<T> b(q, s.b);
  Vector<T> c(q, s.c);
  for (auto& [shape, offsets] : blocks) {
    offsets.insert(offsets.begin(), -1);
    const Vector<int> list(q, offsets);
    EXPECT_EQ(
        libsmm_acc_transpose(list.const_device().data(), 1, static_cast<int>(list.size()) - 1,
                             b.device().data(), type, shape.first, shape.second, max_kernel_dim, handle),
        0);
    q.wait();
  }
  EXPECT_EQ(libsmm_acc_process(host_entries.data(), &device_entries.const_device().data()->a,
                               static_cast<int>(s.entries.size()), type, a.const_device().data(),
                               b.const_device().data(), c.device().data(), sides.back(), sides.back(),
                               sides.back(), max_kernel_dim, sides.size() == 1 ? 1 : 0, handle, handle),
            0);
  std::ranges::fill(host_entries, -1);
  EXPECT_TRUE(same_values(c.to_vector(q), s.expected())) << "type " << type << ", side " << sides.back();
}

TEST(Dbcsr, TakesEveryStackInEveryTypeFromManyThreads) {
  EXPECT_EQ(libsmm_acc_init(), 0);
  on_threads(12, [](int thread) {
    Random random(thread);
    for (const std::vector<int>& sides : {std::vector{23}, {81}, {5, 13}, {7, 80, 81}}) {
      if (thread % 4 == 0) multiply_as_dbcsr<float>(1, sides, 8, random);
      if (thread % 4 == 1) multiply_as_dbcsr<double>(3, sides, 8, random);
      if (thread % 4 == 2) multiply_as_dbcsr<std::complex<float>>(5, sides, 8, random);
      if (thread % 4 == 3) multiply_as_dbcsr<std::complex<double>>(7, sides, 8, random);
    }
  });
  EXPECT_EQ(libsmm_acc_transpose(nullptr, 0, 0, nullptr, 2, 1, 1, 80, nullptr), -1);
  EXPECT_EQ(libsmm_acc_finalize(), 0);
}

TEST(Dbcsr, HoldsLittleMemoryHoweverManyThreadsCall) {
  const auto work = [](int thread) {
    Random random(thread);
    multiply_as_dbcsr<double>(3, {2, 3}, 15'000, random);
    multiply_as_dbcsr<double>(3, {80}, 2, random);
  };
  const auto free_bytes = [] {
    std::size_t free = 0;
    std::size_t total = 0;
    EXPECT_CUDA(cudaMemGetInfo(&free, &total));
    return static_cast<Index>(free);
  };
  work(0);
  EXPECT_EQ(libsmm_acc_finalize(), 0);
  on_threads(32, work);
  const Index holding = free_bytes();
  EXPECT_EQ(libsmm_acc_finalize(), 0);
  EXPECT_LT(free_bytes() - holding, 48 << 20);
}

}  // namespace
}  // namespace smalti::testing

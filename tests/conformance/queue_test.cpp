// Choosing a queue, ordering two of them, and leaving the program.
#include <thread>

#include "support/csr_forms.hpp"
#include "support/errors.hpp"

namespace smalti::testing {
namespace {

TEST(Queues, BestFollowsTheEnvironmentForEveryRank) {
  const ScopedVariable device("SMALTI_DEVICE", device_name());
  for (const int rank : {0, 1, 17}) EXPECT_EQ(Queue::best(rank).device().kind, make_queue().device().kind);
  EXPECT_TRUE(throws<InvalidArgument>([] { Queue::best(-1); }, {"local_rank is -1"}));
}

TEST(Queues, RefuseUnknownAndAbsentDevices) {
  const ScopedVariable device("SMALTI_DEVICE", "gpu");
  EXPECT_TRUE(throws<InvalidArgument>([] { Queue::best(); }, {"SMALTI_DEVICE is \"gpu\"", "cuda:N"}));
  for (const char* name : {"", "cuda:", "cuda:-1", "cuda:1x", "cpu:0", "sycl:", "omp:-1"})
    EXPECT_THROW(Queue::named(name), InvalidArgument) << name;
  for (const char* name : {"cuda:999", "sycl:999", "omp:999"})
    EXPECT_THROW(Queue::named(name), DeviceError) << name;
  EXPECT_TRUE(throws<InvalidArgument>([] { Queue::cpu(-2); }, {"threads is -2"}));
  EXPECT_THROW(Queue::cpu().cuda_stream(), InvalidArgument);
  EXPECT_EQ(Queue::cpu(3).device().units, 3);
  EXPECT_EQ(devices().at(0).kind, DeviceKind::cpu);
}

TEST(Queues, EventsOrderOneQueueAfterAnother) {
  constexpr Index size = 1 << 22;
  const Queue first = make_queue();
  const Queue second = make_queue();
  const Vector<int> source(first, std::vector<int>(size, 1));
  Vector<int> busywork(first, size);
  Vector<int> target(first, size);
  for (int i = 0; i < 20; ++i) first.copy(source.const_device().data(), size, busywork.device().data());
  first.copy(busywork.const_device().data(), size, target.device().data());
  const Event copied = first.event();
  second.wait_for(copied);
  EXPECT_TRUE(target.to_vector(second) == std::vector<int>(size, 1));
  Queue::cpu().wait_for(copied);
  EXPECT_TRUE(copied.done());
  EXPECT_NO_THROW(second.wait_for(Queue::cpu().event()));
}

TEST(Queues, CopyRefusesOverlap) {
  const Queue q = make_queue();
  Vector<int> x(q, 4);
  int* data = x.device().data();
  EXPECT_TRUE(throws<InvalidArgument>([&] { q.copy(data, 3, data + 1); }, {"overlap"}));
}

void use(const Queue& q) {
  Vector<double> y(q, 2);
  spmv(q, 1, DeviceCsr<double>(q, small_lower()).view(), Vector<double>(q, {1, 2}), 0, y);
  Matrix<double> large(q, 300, 300);  // brings in the vendor's BLAS
  gemm(q, 1, Matrix<double>(q, 300, 300), Matrix<double>(q, 300, 300), 0, large);
  if (on_cuda()) {  // and its LAPACK
    constexpr Index side = 1600;
    Vector<float> zeros(q, side * side);
    Vector<int> pivots(q, side);
    Vector<int> status(q, 1);
    lu_batched(q, packed_batch(zeros.device().data(), 1, side, side), pivots, status);
  }
  if (y.to_vector(q) != std::vector<double>{2, 3}) std::abort();
}

[[noreturn]] void use_long_lived_queues_and_exit() {
  static std::optional<Queue> made_before_the_runtime;
  static std::optional<Vector<double>> memory;
  use(made_before_the_runtime.emplace(make_queue()));
  memory.emplace(*made_before_the_runtime, std::vector<double>{1});
  const auto use_thread_local = [] {
    thread_local const Queue q = make_queue();
    use(q);
  };
  use_thread_local();
  std::thread(use_thread_local).join();
  std::exit(0);
}

TEST(QueuesDeathTest, StaticAndThreadLocalOnesEndQuietly) {
  EXPECT_EXIT(use_long_lived_queues_and_exit(), ::testing::ExitedWithCode(0), "^$");
}

}  // namespace
}  // namespace smalti::testing

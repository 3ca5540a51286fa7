// Processes and threads that share one kernel cache.
#include <thread>

#include "support/device.hpp"
#include "support/process.hpp"

namespace smalti::testing {
namespace {

void multiply_ones(Index n) {
  const Queue q = make_queue();
  const Vector<double> a(q, std::vector<double>(3 * n * n, 1));
  Vector<double> c(q, 3 * n * n);
  const auto items = packed_batch(a.const_device().data(), 3, n, n);
  gemm_batched(q, 1, items, items, 0, packed_batch(c.device().data(), 3, n, n));
  EXPECT_EQ(c.to_vector(q), std::vector<double>(3 * n * n, static_cast<double>(n)));
}

// The test below runs this one in processes of its own.
TEST(KernelCache, DISABLED_SixteenThreads) {
  std::vector<std::jthread> threads;
  for (int i = 0; i < 16; ++i) threads.emplace_back(multiply_ones, i % 2 == 0 ? 5 : 16);
}

void run_processes(int count) {
  std::vector<std::jthread> threads;
  for (int i = 0; i < count; ++i) {
    threads.emplace_back([] {
      const Outcome outcome = run_program(
          {"env", "-u", "GTEST_TOTAL_SHARDS", "-u", "GTEST_SHARD_INDEX", fs::read_symlink("/proc/self/exe"),
           "--device=cuda", "--gtest_also_run_disabled_tests", "--gtest_filter=*SixteenThreads"});
      EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    });
  }
}

TEST(KernelCache, SurvivesRacesDamageAndAFolderThatCannotBeWritten) {
  const ScratchFolder folder;
  const ScopedVariable jit("SMALTI_JIT", "always");
  const ScopedVariable cache("SMALTI_CACHE_DIR", folder.path());
  run_processes(8);
  ASSERT_EQ(folder.file_count(), 2);

  const fs::path entry = *fs::directory_iterator(folder.path());
  const auto size = fs::file_size(entry);
  fs::resize_file(entry, size / 2);
  run_processes(1);
  EXPECT_GT(fs::file_size(entry), size / 2) << "the damaged entry is rebuilt";

  fs::resize_file(entry, 10);
  fs::permissions(folder.path(), fs::perms::owner_write, fs::perm_options::remove);
  run_processes(1);
  fs::permissions(folder.path(), fs::perms::owner_write, fs::perm_options::add);
  const ScopedVariable under_a_file("SMALTI_CACHE_DIR", entry / "cache");  // not even root can write there
  run_processes(1);
}

}  // namespace
}  // namespace smalti::testing

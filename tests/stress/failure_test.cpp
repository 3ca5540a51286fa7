// Each allocation of each operation fails in turn, and so do writes to a file.
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "stress/allocations.hpp"
#include "stress/workloads.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/replacement_file.hpp"

namespace smalti::testing {
namespace {

Allocations& allocations() { return on_cpu() ? on_host : from_runtime; }

/// Whether `call` ran out of memory. Nothing if it made no more than `passing` allocations.
template <class Call>
std::optional<bool> runs_out(Index passing, const Call& call) {
  bool threw = true;
  allocations().fail_after(passing);
  try {
    call();
    threw = false;
  } catch (const OutOfMemory&) {     // NOLINT(bugprone-empty-catch)
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
  }
  return allocations().stop_failing() ? std::optional(threw) : std::nullopt;
}

TEST(FailedAllocations, LeaveTheOutputAsItWasAndTheQueueUsableAndLeakNothing) {
  // A new queue has yet to allocate its workspace.
  const auto queue = [] { return on_cpu() ? Queue::cpu(2) : make_queue_with_jit("off"); };
  for (const Workload& workload : workloads()) {
    const std::vector<double> expected = workload.result(queue());
    const std::vector<double> untouched(Workload::size, 1);
    const Index live = allocations().live();
    Index passing = 0;
    for (;; ++passing) {
      const Queue q = queue();
      Vector<double> out = Workload::output(q);
      const VectorView<double> view = out.device();
      const std::optional<bool> threw = runs_out(passing, [&] { workload.run(q, view); });
      if (!threw) break;
      if (*threw) {
        ASSERT_TRUE(out.to_vector(q) == untouched) << workload.name << ", allocation " << passing;
        workload.run(q, view);
      }
      ASSERT_TRUE(out.to_vector(q) == expected) << workload.name << ", allocation " << passing;
    }
    EXPECT_GT(passing, 0) << workload.name;
    EXPECT_EQ(allocations().live(), live) << workload.name;
  }
}

class FailedWrites : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!on_cpu()) GTEST_SKIP() << "no device takes part";
  }
  void TearDown() override {
    EXPECT_EQ(contents_of(path), "precious");
    EXPECT_EQ(folder.file_count(), 1);
  }

  ScratchFolder folder;
  const std::string path = folder.write("out.mtx", "precious");
  const std::vector<double> values = std::vector<double>(100'000, 0.1);
};

TEST_F(FailedWrites, ForWantOfMemory) {
  const auto write = [&] { write_matrix_market(path, col_major(values.data(), 3, 3)); };
  for (Index passing = 0; const std::optional<bool> threw = runs_out(passing, write); ++passing) {
    EXPECT_TRUE(*threw ? contents_of(path) == "precious" : read_matrix_market(path).entries() == 9)
        << "allocation " << passing;
    folder.write("out.mtx", "precious");
  }
  folder.write("out.mtx", "precious");
}

TEST_F(FailedWrites, OnAFullDisk) {
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{20, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  // A short file fails only as it is closed.
  const std::array outcomes{
      throws<FileError>([&] { write_matrix_market(path, col_major(values.data(), 1, 1)); }, {"cannot write"}),
      throws<FileError>([&] { write_matrix_market(path, col_major(values.data(), 1000, 100)); },
                        {"cannot write"})};
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  for (const auto& outcome : outcomes) EXPECT_TRUE(outcome);
}

using FailedWritesDeathTest = FailedWrites;

// Results, tuning tables and compiled kernels are all written by this class.
TEST_F(FailedWritesDeathTest, InAProcessThatIsKilled) {
  const int nameless = open(folder.path().c_str(), O_TMPFILE | O_WRONLY, 0600);
  if (nameless < 0) GTEST_SKIP() << "this file system keeps a killed process's draft";
  close(nameless);
  GTEST_FLAG_SET(death_test_style, "fast");  // the child must have this very folder
  const auto write_and_die = [&] {
    detail::ReplacementFile file(path, false);
    file.write(std::string(1'000'000, 'x'));
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(write_and_die(), ::testing::KilledBySignal(SIGKILL), "");
}

}  // namespace
}  // namespace smalti::testing

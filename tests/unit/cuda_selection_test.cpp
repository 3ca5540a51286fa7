// The parts of the CUDA back end that need no GPU: selection, NVRTC and the disk cache.
#include <thread>

#include "cuda/gemm_route.hpp"
#include "cuda/gemm_selection.hpp"
#include "cuda/jit/compiler.hpp"
#include "cuda/jit/disk_cache.hpp"
#include "cuda/jit/policy.hpp"
#include "cuda/solve_selection.hpp"
#include "cuda/spmm_selection.hpp"
#include "cuda/stack_selection.hpp"
#include "support/device.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace smalti::detail::cuda {
namespace {

using testing::pick;
using testing::Random;

constexpr DeviceLimits hopper{90, 132, 2048, 227 << 10, 228 << 10, true};
constexpr DeviceLimits ampere{80, 108, 2048, 163 << 10, 164 << 10, true};
constexpr DeviceLimits desktop{86, 28, 1536, 99 << 10, 100 << 10, false};

GemmProblem packed_problem(ScalarType type, Index m, Index n, Index k, Index count) {
  const auto packed = [&](Index rows, Index cols) {
    return Dense{nullptr, count, rows, cols, rows * cols, 1, rows};
  };
  GemmProblem p{};
  p.type = type;
  p.alpha.real = 1;
  p.a = packed(m, k);
  p.b = packed(k, n);
  p.z = p.c = packed(m, n);
  return p;
}

TEST(GemmSelection, AlwaysFitsTheDeviceAndKeepsToOneKindOfUnit) {
  Random random(1);
  for (int i = 0; i < 1500; ++i) {
    const DeviceLimits limits = std::array{hopper, ampere, desktop}.at(i % 3);
    const auto side = [&] { return pick(random, 1, Index{1} << pick(random, 1, 10)); };
    GemmProblem p =
        packed_problem(static_cast<ScalarType>(i % 5), side(), side(), side() - 1, side() * side());
    p.a.indirect = i % 7 == 0;
    p.b.row_stride = 1 + i % 11 / 10;
    const GemmForm form = form_of(p, limits);
    const GemmTiling general = general_tiling(form);
    const GemmTiling special = special_tilings(form, limits).at(0);
    ASSERT_EQ(general.tensor, special.tensor);
    ASSERT_TRUE(general.teams > 0 && general.threads() <= general_threads && general.shared_bytes == 0);
    ASSERT_TRUE(special.teams > 0 && special.threads() <= 1024 &&
                special.shared_bytes <= limits.shared_bytes_per_block);
    ASSERT_TRUE(special.resident > 0 &&
                special.resident * special.threads() <= limits.threads_per_multiprocessor);
  }
}

TEST(GemmSelection, SamplesCompileForEachArchitecture) {
  ASSERT_TRUE(compiler_available()) << compiler_name();
  for (const DeviceLimits& limits : {ampere, hopper}) {
    for (const auto& [type, side] : {std::pair(ScalarType::f64, 4),
                                     {ScalarType::f64, 23},
                                     {ScalarType::f64, 96},
                                     {ScalarType::f32, 45},
                                     {ScalarType::f16, 13},
                                     {ScalarType::c32, 8},
                                     {ScalarType::c64, 32}}) {
      const GemmForm form = form_of(packed_problem(type, side, side, side, 10'000), limits);
      EXPECT_TRUE(compile(gemm_source(form, special_tilings(form, limits).at(0)), limits.architecture)
                      .starts_with("\177ELF"));
    }
  }
  EXPECT_TRUE(testing::throws<DeviceError>([] { compile("nonsense", 90); }, {"nonsense"}));
}

TEST(GemmRoute, TheVendorTakesOnlyLargeProductsThatItCanKeepTheContractOn) {
  const GemmProblem large = packed_problem(ScalarType::f64, 1024, 1024, 1024, 1);
  EXPECT_TRUE(suits_vendor(large));
  EXPECT_FALSE(suits_vendor(packed_problem(ScalarType::f64, 32, 32, 32, 10'000)));
  const auto refuses = [&](const auto& change) {
    GemmProblem p = large;
    change(p);
    return !suits_vendor(p);
  };
  EXPECT_TRUE(refuses([](GemmProblem& p) { p.mask.bytes = 1; }));
  EXPECT_TRUE(refuses([](GemmProblem& p) { p.alpha.in_memory = true; }));
  EXPECT_TRUE(refuses([](GemmProblem& p) { p.a.conjugate = true; }));
  EXPECT_TRUE(refuses([](GemmProblem& p) { p.b.col_stride = Index{1} << 31; }));
  EXPECT_TRUE(refuses([](GemmProblem& p) { p.b.row_stride = 2; }));
}

TEST(GemmRoute, OnlyFewLongSumsAreShared) {
  EXPECT_GT(deep_parts(packed_problem(ScalarType::f32, 3, 2, 70'001, 1), hopper), 1);
  EXPECT_EQ(deep_parts(packed_problem(ScalarType::f32, 3, 2, 70'001, 200), hopper), 1);
  EXPECT_EQ(deep_parts(packed_problem(ScalarType::f32, 3, 2, 70'001, 10'000), hopper), 0);
  EXPECT_EQ(deep_parts(packed_problem(ScalarType::f64, 32, 32, 32, 1), hopper), 0);
  const GemmProblem lone_rows = packed_problem(ScalarType::f32, 3, 1, 7000, 60);
  EXPECT_EQ(deep_parts(lone_rows, hopper), 0);
  EXPECT_EQ(gemv_tiling(lone_rows, hopper).slice_bits, gemv_thread_bits);
}

TEST(SpmmSelection, KeepsAGroupInAWarpAndBoundsTheWorkspace) {
  Random random(1);
  for (int i = 0; i < 20'000; ++i) {
    const auto size = [&](int bits) { return pick(random, 1, Index{1} << pick(random, 0, bits)); };
    SpmmProblem p{};
    p.type = static_cast<ScalarType>(i % 5);
    p.a.rows = size(34);
    p.longest_row = p.a.entries = size(35);
    const Index cols = size(20);
    p.x = p.y = {nullptr, 1, p.a.rows, cols, 0, i % 3 == 0 ? 1 : cols, i % 3 == 0 ? p.a.rows : 1};
    const SpmmTiling t = select_spmm(p, hopper);
    ASSERT_TRUE(t.lane_bits >= 0 && t.split_bits >= 0 && t.lane_bits + t.split_bits <= warp_bits);
    ASSERT_LT(t.longest_for_group, t.segment);
    ASSERT_TRUE(t.row_bits <= warp_bits && t.row_bits + t.lane_bits + t.split_bits >= warp_bits);
    ASSERT_LE(spmm_warps * t.window * (size_of(p.type) + 4), desktop.shared_bytes_per_block);
    ASSERT_LE(t.helpers * cols * size_of(p.type), std::max<Index>(64 << 20, 32 * cols * size_of(p.type)));
  }
}

TEST(SolveRoute, NarrowTrianglesTakeOneBlockAndWideOnesTheGrid) {
  const auto route = [](const SlicedShape& plain, const SlicedShape& merged, Index cols) {
    return route_solve({ScalarType::f64, {plain}, {merged}, nullptr, {}, {.cols = cols}}, hopper);
  };
  const SlicedShape narrow{
      .rows = 40'000, .levels = 2000, .entries = 80'000, .batches = 2000, .widest = 20, .reach = 40};
  const SlicedShape wide{
      .rows = 2'000'000, .levels = 380, .entries = 6'000'000, .batches = 65'000, .widest = 12'000};
  const SlicedShape merged{.rows = 4'000'000, .levels = 100, .entries = 20'000'000};
  EXPECT_EQ(window_size(ScalarType::f64, narrow, hopper), 16384);
  EXPECT_EQ(route(narrow, {}, 16), SolveRoute::block);
  EXPECT_EQ(route(wide, {}, 1), SolveRoute::grid);
  EXPECT_EQ(route(wide, merged, 1), SolveRoute::merged);
  EXPECT_EQ(route(wide, merged, 64), SolveRoute::grid);
}

TEST(JitPolicy, RaisesTheBarAsKernelsAreCompiled) {
  EXPECT_EQ(specialisation_threshold(JitMode::automatic, 0), 32 << 20);
  EXPECT_EQ(specialisation_threshold(JitMode::automatic, 16), 128 << 20);
  EXPECT_EQ(specialisation_threshold(JitMode::automatic, 100'000), 0x1p37);
  const testing::ScopedVariable jit("SMALTI_JIT", "maybe");
  EXPECT_TRUE(testing::throws<InvalidArgument>(jit_mode, {"SMALTI_JIT is \"maybe\""}));
}

TEST(StackSelection, EveryShapeHasATilingThatATableCanHold) {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const DeviceLimits& limits = trial % 2 == 0 ? hopper : ampere;
    const auto side = [&] { return pick(random, 1, Index{1} << pick(random, 1, 12)); };
    StackProblem p{.type = static_cast<ScalarType>(pick(random, 1, 4))};
    p.stack.shape = {side(), side(), side()};
    p.stack.transpose_b = trial % 3 == 0;
    const StackForm form = stack_form(p);
    const std::vector<StackTiling> candidates = stack_candidates(form, limits);
    ASSERT_FALSE(candidates.empty()) << form.product.m << "x" << form.product.n << "x" << form.product.k;
    for (const StackTiling& candidate : candidates) {
      StackTiling loaded = tiling_of(parameters_of(candidate));
      ASSERT_EQ(lay_out(loaded, form, limits), "");
      ASSERT_EQ(loaded.tile.shared_bytes, candidate.tile.shared_bytes);
    }
    if (trial % 41 == 0) {
      EXPECT_FALSE(compile(stack_source(form, candidates[0]), limits.architecture).empty());
    }
  }
}

TEST(DiskCache, SurvivesRacesDamageAndAFolderThatCannotBeWritten) {
  const testing::ScratchFolder folder;
  const DiskCache cache(folder.path());
  const std::string value("bytes\0\nmore", 11);
  EXPECT_FALSE(cache.load("key"));
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 16; ++i) {
      threads.emplace_back([&] {
        cache.store("key", value);
        EXPECT_EQ(cache.load("key"), value);
      });
    }
  }
  ASSERT_EQ(folder.file_count(), 1);
  const std::filesystem::path entry = *std::filesystem::directory_iterator(folder.path());
  const std::string whole = testing::contents_of(entry);
  for (const std::string& damaged :
       {std::string(), whole.substr(0, whole.size() - 1), whole.substr(0, whole.size() - 1) + "x"}) {
    folder.write(entry.filename(), damaged);
    EXPECT_FALSE(cache.load("key"));
  }
  const DiskCache under_a_file(entry / "cache");
  EXPECT_NO_THROW(under_a_file.store("key", value));
  EXPECT_FALSE(under_a_file.load("key"));
}

}  // namespace
}  // namespace smalti::detail::cuda

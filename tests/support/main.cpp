// Runs a test program on one device: `--device=NAME`, optionally `--portable`, and for the CPU optionally
// `--isa=avx2|baseline`.
#include <hwy/targets.h>

#include <iostream>
#include <string_view>

#include "support/device.hpp"
#include "support/environment.hpp"

namespace {

constexpr int skipped = 77;  // what CTest is told means "skipped"

std::string& chosen_device() {
  static std::string name = "cpu";
  return name;
}

}  // namespace

const std::string& smalti::testing::device_name() { return chosen_device(); }

int main(int argc, char** argv) {
  for (const std::string_view argument : std::vector<std::string_view>(argv + 1, argv + argc)) {
    if (argument.starts_with("--device=")) chosen_device() = argument.substr(9);
    if (argument == "--portable") setenv("SMALTI_KERNELS", "portable", 1);
    if (argument == "--isa=avx2") {
      if ((hwy::SupportedTargets() & HWY_AVX3) == 0) {
        std::cout << "Skipped: without AVX-512, this would repeat the run on the best instruction set\n";
        return skipped;
      }
      hwy::DisableTargets(HWY_AVX3);
    }
    if (argument == "--isa=baseline") hwy::DisableTargets(HWY_AVX3 | HWY_AVX2 | HWY_NEON);
  }
  const std::string demanded = smalti::detail::environment("SMALTI_DEVICE");
  const bool required = demanded.starts_with(chosen_device());
  if (required) chosen_device() = demanded;
  try {
    const smalti::DeviceInfo device = smalti::testing::make_queue().device();
    std::cout << "Testing on " << device.name << ", " << device.architecture << "\n";
  } catch (const smalti::DeviceError& error) {
    std::cout << (required ? "FAILED: " : "Skipped: ") << error.what() << "\n";
    return required ? 1 : skipped;
  }
  ::testing::InitGoogleTest(&argc, argv);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  return RUN_ALL_TESTS();
}

// The purification example on public systems, against the energies of a diagonalisation.
#include "support/device.hpp"
#include "support/process.hpp"

namespace smalti::testing {
namespace {

void expect_energy(const std::string& name, int electrons, bool overlap, double expected) {
  const std::string stem = shared_data("electronic-structure") / name;
  const ScopedVariable device("SMALTI_DEVICE", device_name());
  std::vector<std::string> command{sibling_program("example-purification"), std::to_string(electrons),
                                   stem + "_blocks.txt", stem + "_H.mtx.gz"};
  if (overlap) command.push_back(stem + "_S.mtx.gz");
  const Outcome outcome = run_program(command);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const std::string label = "band energy ";
  EXPECT_NEAR(std::stod(outcome.out.substr(outcome.out.find(label) + label.size())) / expected, 1, 1e-6);
}

TEST(Purification, GivesTheBandEnergies) {
  SMALTI_SKIP_WITHOUT("electronic-structure");
  expect_energy("water100", 800, true, -9675.12301188);
  expect_energy("si32", 128, true, 10.08907828);
  expect_energy("polyethylene1024", 12288, false, -174647.83277612);
}

}  // namespace
}  // namespace smalti::testing

// Sweeps over walkers of a few sizes, and checks the inverses and the determinant ratios.
#include <iostream>

#include "trial.hpp"

int main() try {
  using namespace delayed_update;
  const Queue q = Queue::best();
  struct Size {
    Index n, delay, walkers;
  };
  bool right = true;
  for (const auto [n, delay, walkers] : {Size{24, 8, 256}, {50, 16, 64}, {192, 32, 8}}) {
    Trial trial(q, walkers, n);
    const Sweep sweep(q, trial.walkers(), delay);
    sweep.run();
    const double error = trial.error();
    std::cout << walkers << " walkers of " << n << " electrons on " << q.device().name << ": "
              << 100 * trial.acceptance() << "% accepted, error " << error << "\n";
    right = right && error < 1e-10 && trial.acceptance() > 0.2 && trial.acceptance() < 0.8;
  }
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}

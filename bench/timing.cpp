#include "timing.hpp"

#include <algorithm>
#include <chrono>

namespace smalti::bench {

double seconds_once(const Queue& q, const std::function<void()>& call) {
  q.wait();
  const auto start = std::chrono::steady_clock::now();
  call();
  q.wait();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void await_compilations(const Queue& q, const std::function<void()>& call) {
  constexpr double compilation_seconds = 0.06;  // none is quicker
  for (int turn = 0; turn < 16 && seconds_once(q, call) > compilation_seconds;) ++turn;
}

std::vector<double> median_seconds(const Queue& q, const std::vector<std::function<void()>>& calls,
                                   bool quick) {
  constexpr double sample_seconds = 3e-3;
  const int samples = quick ? 3 : 9;
  const auto sample = [&](const std::function<void()>& call, int repeats) {
    return seconds_once(q, [&] {
      for (int i = 0; i < repeats; ++i) call();
    });
  };

  // Finding the length of a sample is the warm-up. It takes two long ones in a row, since one may have
  // been long only because a kernel was compiled.
  std::vector<int> repeats(calls.size(), 1);
  for (std::size_t i = 0; i < calls.size(); ++i) {
    for (int long_ones = 0; long_ones < 2;) {
      long_ones = sample(calls[i], repeats[i]) < sample_seconds ? 0 : long_ones + 1;
      if (long_ones == 0) repeats[i] *= 2;
    }
  }
  std::vector<std::vector<double>> times(calls.size());
  for (int s = 0; s < samples; ++s) {
    for (std::size_t i = 0; i < calls.size(); ++i)
      times[i].push_back(sample(calls[i], repeats[i]) / repeats[i]);
  }
  std::vector<double> medians;
  for (std::vector<double>& t : times) {
    std::ranges::sort(t);
    medians.push_back(t[samples / 2]);
  }
  return medians;
}

}  // namespace smalti::bench

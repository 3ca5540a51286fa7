#include "bench.hpp"

#include <algorithm>
#include <iostream>

#include "ceilings.hpp"
#include "peers/peers.hpp"
#include "report.hpp"
#include "timing.hpp"

namespace smalti::bench {

double Bench::floor_seconds(const Case& c) {
  if (c.bytes == 0) return 0;
  if (!peak_flops_) peak_flops_ = peak_flops(q_, settings_.type);
  if (!on_cpu() && !bandwidth_) bandwidth_ = copy_bandwidth(q_);
  return std::max(*peak_flops_ > 0 ? c.flops / *peak_flops_ : 0,
                  c.bytes / (on_cpu() ? cpu_bandwidth(q_, c.bytes) : *bandwidth_));
}

void Bench::measure(const Case& c) {
  if (!wants(c.op)) return;
  std::cerr << c.suite << " " << c.op << " " << c.name << ": " << std::flush;
  const auto error_of = [&](const Contender& contender) {
    c.reset();
    contender.run();
    return c.error();
  };
  double error = error_of(c.ours);
  std::vector<const Contender*> timed{&c.ours};
  std::vector<std::function<void()>> calls{c.ours.run};
  for (const Contender& peer : c.peers) {
    const double leeway = settings_.type == ScalarType::f16 ? 10 : 1;  // some round to half more than once
    if (const double peer_error = error_of(peer); peer_error > leeway * c.tolerance) {
      std::cerr << "(" << peer.name << " left out for an error of " << peer_error << ") ";
    } else {
      timed.push_back(&peer);
      calls.push_back(peer.run);
    }
  }
  if (timed.size() == 1 && has_peers(q_)) throw Error("no peer gave a right result");

  if (q_.device().kind == DeviceKind::cuda) await_compilations(q_, c.ours.run);
  std::vector<double> seconds = median_seconds(q_, calls, settings_.quick);
  for (double& time : seconds) time /= c.calls;
  error = std::max(error, error_of(c.ours));  // a specialised kernel may have taken over meanwhile
  const Contender none{"none", {}, NAN};
  if (timed.size() == 1) timed.push_back(&none), seconds.push_back(NAN);
  const auto best = std::min_element(seconds.begin() + 1, seconds.end()) - seconds.begin();
  const Row& row = rows_.emplace_back(Row{c.suite, c.op, c.name, timed[best]->name, seconds[0],
                                          c.ours.setup_seconds, seconds[best], timed[best]->setup_seconds,
                                          c.flops, floor_seconds(c), error, error <= c.tolerance});
  std::cerr << summary(row) << "\n";
  if (settings_.json) std::cout << json_line(row, settings_.type, q_.device()) << "\n" << std::flush;
}

bool Bench::finish() const {
  if (rows_.empty() && !settings_.ops.empty()) throw Error("no case has a name that was given as --op");
  if (!settings_.json) std::cout << table(rows_, settings_.type, q_.device());
  return std::ranges::all_of(rows_, &Row::right);
}

}  // namespace smalti::bench

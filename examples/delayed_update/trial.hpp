// Random walkers to sweep over, and a check of the outcome against fresh inversions.
#pragma once

#include <cmath>
#include <random>

#include "sweep.hpp"

namespace delayed_update {

class Trial {
 public:
  Trial(const Queue& q, Index count, Index n)
      : q_(q),
        count_(count),
        n_(n),
        inverses_(q, count * n * n),
        ratios_(q, count * n),
        accepted_(q, count * n) {
    std::mt19937_64 random(1);  // NOLINT(cert-msc*): every run is to be the same
    const auto uniform = [&] { return static_cast<double>(random() >> 11U) * 0x1p-53; };
    const double spread = 1 / std::sqrt(static_cast<double>(n));
    std::vector<double> slater(count * n * n);
    std::vector<double> proposals(slater.size());
    std::vector<double> thresholds(count * n);
    for (Index e = 0; e < count * n * n; ++e) {
      const bool own_orbital = e % n == (e / n + 1) % n;
      slater[e] = (own_orbital ? 1 : 0) + spread * (uniform() - 0.5);
      proposals[e] = (own_orbital ? 0.3 + 0.9 * uniform() : 0) + spread * (uniform() - 0.5);
    }
    for (double& threshold : thresholds) threshold = 0.05 + uniform();
    slater_ = Vector<double>(q, slater);
    proposals_ = Vector<double>(q, proposals);
    thresholds_ = Vector<double>(q, thresholds);
    start_ = invert(slater_);
    restart();
  }

  Walkers walkers() {
    return {count_,
            n_,
            inverses_.device().data(),
            proposals_.const_device().data(),
            thresholds_.const_device().data(),
            ratios_.device().data(),
            accepted_.device().data()};
  }
  void restart() { copy(q_, start_.inverses, inverses_); }

  /// After one sweep: the largest relative error of the inverses, and of each walker's product of accepted
  /// ratios.
  double error() {
    Vector<double> moved(q_, slater_.size());
    copy(q_, slater_, moved);
    const Walkers all = walkers();
    for (Index e = 0; e < n_; ++e) {
      copy_batched(q_, all.columns(all.proposals, e, 1), all.columns(moved.device().data(), e, 1),
                   only_where(VectorView(all.accepted + e * count_, count_)));
    }
    Inverted fresh = invert(moved);
    const double size = norm(q_, fresh.inverses);
    axpy(q_, -1, inverses_, fresh.inverses);
    double worst = norm(q_, fresh.inverses) / size;

    const std::vector<double> ratios = ratios_.to_vector(q_);
    const std::vector<int> accepted = accepted_.to_vector(q_);
    for (Index walker = 0; walker < count_; ++walker) {
      double log = start_.logs[walker] - fresh.logs[walker];
      double sign = start_.signs[walker] * fresh.signs[walker];
      for (Index move = walker; move < count_ * n_; move += count_) {
        if (accepted[move] == 0) continue;
        log += std::log(std::abs(ratios[move]));
        sign *= ratios[move] < 0 ? -1 : 1;
      }
      const double error = std::abs(sign * std::exp(log) - 1);
      if (std::isnan(error) || error > worst) worst = error;
    }
    return std::isnan(worst) ? HUGE_VAL : worst;
  }

  double acceptance() const {
    const std::vector<int> accepted = accepted_.to_vector(q_);
    return static_cast<double>(std::count(accepted.begin(), accepted.end(), 1)) /
           static_cast<double>(accepted.size());
  }

 private:
  struct Inverted {
    Vector<double> inverses;
    std::vector<double> logs, signs;
  };

  Inverted invert(const Vector<double>& matrices) const {
    Vector<double> inverses(q_, matrices.size());
    Vector<double> logs(q_, count_);
    Vector<double> signs(q_, count_);
    Vector<int> status(q_, count_);
    inverse_batched(q_, packed_batch(matrices.const_device().data(), count_, n_, n_),
                    transposed(packed_batch(inverses.device().data(), count_, n_, n_)), status,
                    LuOptions().log_determinants(logs, signs));
    return {std::move(inverses), logs.to_vector(q_), signs.to_vector(q_)};
  }

  Queue q_;
  Index count_, n_;
  Vector<double> slater_, proposals_, thresholds_, inverses_, ratios_;
  Vector<int> accepted_;
  Inverted start_;
};

}  // namespace delayed_update

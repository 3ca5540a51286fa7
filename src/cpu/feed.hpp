// One thread's small products, on their way to the register tiles of GEMM. The tiles add up several before
// they turn to c, and meanwhile fetch the operands of later ones.
#pragma once

#include "cpu/gemm_tiles.hpp"
#include "cpu/stack_tuning.hpp"

namespace smalti::detail::cpu {

template <class T>
class Feed {
 public:
  struct Form {
    T alpha;
    bool conjugate_a, conjugate_b, transpose_b;
  };
  /// A packed block of c, and the inner size of a product for it. No side is 0.
  struct Target {
    T* c;
    int m, n;
    Index k;
    bool operator==(const Target&) const = default;
  };

  Feed(const Form& form, const StackSteps& steps) : form_(form), steps_(steps) {}

  /// The operands are read at any time up to the next `finish`.
  void push(const Term<T>& term, const Target& target) {
    if (count_ == window) multiply(window - steps_.entries - steps_.ahead);
    terms_[count_] = term;
    targets_[count_++] = target;
  }

  void finish() {
    if (count_ == 0) return;
    std::fill_n(terms_.begin() + count_, steps_.ahead, terms_[count_ - 1]);
    multiply(count_);
  }

 private:
  static constexpr Index window = 256;

  struct Kernels {
    Target shape{};
    GemmTiling<T> tiling;
    TileSteps<T> steps;
    Index a_fetch, b_fetch;
  };

  /// Takes the groups that begin before `limit`, and moves the rest to the front.
  void multiply(Index limit) {
    Index at = 0;
    for (Index length = 0; at < limit; at += length) {
      const Target& target = targets_[at];
      const Index most = std::min<Index>(steps_.entries, count_ - at);
      for (length = 1; length < most && targets_[at + length] == target;) ++length;
      const Kernels& k = kernels_for(target);
      k.tiling.run(k.steps, {&terms_[at], length, steps_.ahead, k.a_fetch, k.b_fetch}, target.c);
    }
    std::copy(terms_.begin() + at, terms_.begin() + count_, terms_.begin());
    std::copy(targets_.begin() + at, targets_.begin() + count_, targets_.begin());
    count_ -= at;
  }

  const Kernels& kernels_for(Target shape) {
    shape.c = nullptr;
    Kernels& known = known_[(shape.m * 49U + shape.n * 7U + shape.k) % known_.size()];
    if (known.shape == shape) return known;
    const Piece<T> b = b_block<T>(nullptr, shape.n, shape.k, form_.transpose_b);
    known.shape = shape;
    known.tiling = tile_gemm<T>({shape.m, shape.n, shape.k, shape.m, b.row_stride, b.col_stride, shape.m,
                                 form_.conjugate_a, form_.conjugate_b});
    known.steps = known.tiling.steps_for(form_.alpha, number<T>(1));
    Index tiles = 0;
    for (int r = 0; r < known.tiling.count; ++r)
      tiles += known.tiling.regions[r].row_tiles * known.tiling.regions[r].col_tiles;
    known.a_fetch = divide_up(shape.m * Index{sizeof(T)}, tiles);
    known.b_fetch = divide_up(shape.n * Index{sizeof(T)}, tiles);
    return known;
  }

  const Form form_;
  const StackSteps steps_;
  Index count_ = 0;
  std::array<Term<T>, window + StackSteps::most> terms_;
  std::array<Target, window> targets_;
  std::array<Kernels, 61> known_;
};

}  // namespace smalti::detail::cpu

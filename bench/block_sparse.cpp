// c = a b for block-sparse matrices, with the search for the pattern and with a plan. The peers are dense
// GEMM, the batched kernels on a list of products that was made beforehand, and for blocks of 1 x 1, sparse
// products. Files are squared, or multiplied by their transposes.
#include <numeric>

#include "block_patterns.hpp"
#include "data.hpp"
#include "sparse_cases.hpp"
#include "timing.hpp"

namespace smalti::bench {
namespace {

/// An element of c.
struct Probe {
  Index row, block, i, j;
};

template <class T>
class BlockCase {
 public:
  BlockCase(Bench& bench, BlockPattern a, BlockPattern b, Random& random)
      : bench_(bench),
        q_(bench.queue()),
        a_(std::move(a)),
        b_(std::move(b)),
        c_(product_pattern(a_, b_)),
        a_values_(q_, a_.elements(), random),
        b_values_(q_, b_.elements(), random),
        left_(matrix(a_, a_values_.data())),
        right_(matrix(b_, b_values_.data())),
        result_(q_, c_.rows, c_.cols) {
    for (Index row = 0; row < a_.rows.count(); ++row) {
      for (Index p = a_.offsets[row]; p < a_.offsets[row + 1]; ++p) {
        const Index first = b_.offsets[a_.columns[p]];
        const Index last = b_.offsets[a_.columns[p] + 1];
        products_ += last - first;
        flops_ +=
            flops_per_term<T> * static_cast<double>(a_.rows.size(row) * (b_.starts[last] - b_.starts[first]));
      }
    }
    for (const Index block : sample_of(std::ssize(c_.columns), 200, random)) {
      const Index row = std::ranges::upper_bound(c_.offsets, block) - c_.offsets.begin() - 1;
      probes_.push_back({row, block, pick(random, 0, c_.rows.size(row) - 1),
                         pick(random, 0, c_.cols.size(c_.columns[block]) - 1)});
    }
  }

  void measure(const char* suite, const std::string& name, bool host_to_host) {
    Contenders peers = dense_peers();
    for (const Contenders& more : {listed_peers(), scalar_peers()})
      peers.insert(peers.end(), more.begin(), more.end());
    const auto elements = static_cast<double>(a_.elements() + b_.elements() + c_.elements());
    const auto measure = [&](const char* op, const Contender& ours) {
      bench_.measure({suite, op, name, flops_, elements * sizeof(T), ours, peers,
                      [&] {
                        if (sums_) scale(q_, 0, VectorView(sums_->data(), sums_->size()));
                      },
                      [&] { return error(); }, tolerance<T>(a_.cols.total())});
    };
    const Reader from_result = [&](const Probe& probe) {
      const auto blocks = std::as_const(result_).blocks();
      return blocks.values().size() == c_.elements() ? fetch(blocks.values().data() + place(probe))
                                                     : make<T>(std::nan(""));
    };
    measure("multiply",
            read_by(from_result, {"smalti", [&] { multiply(q_, 1, left_, right_, 0, result_); }}));
    if (bench_.wants("planned")) {
      BlockProductPlan plan(q_, left_, right_);
      measure("planned",
              read_by(from_result, {"smalti", [&] { multiply(q_, plan, 1, left_, right_, 0, result_); }}));
    }
    if (host_to_host) measure("host_to_host", through_host());
  }

 private:
  using Reader = std::function<T(const Probe&)>;

  BlockSparseMatrix<T> matrix(const BlockPattern& p, const T* values) const {
    return {q_, p.rows, p.cols, p.positions(), VectorView(values, p.elements())};
  }
  template <class U>
  U fetch(const U* place) const {
    U value{};
    q_.copy(place, 1, &value);
    q_.wait();
    return value;
  }
  Index place(const Probe& p) const { return c_.starts[p.block] + p.i + p.j * c_.rows.size(p.row); }

  Contender read_by(const Reader& reader, Contender contender) {
    contender.run = [this, reader = std::make_shared<Reader>(reader), run = contender.run] {
      last_reader_ = reader;
      run();
    };
    return contender;
  }
  Contenders read_by(const Reader& reader, Contenders all) {
    for (Contender& contender : all) contender = read_by(reader, contender);
    return all;
  }

  double error() const {
    double worst = 0;
    for (const Probe& probe : probes_) {
      ExactSum<T> sum;
      const Index m = a_.rows.size(probe.row);
      for (Index p = a_.offsets[probe.row]; p < a_.offsets[probe.row + 1]; ++p) {
        const Index r = b_.find(a_.columns[p], c_.columns[probe.block]);
        for (Index l = 0, k = a_.cols.size(a_.columns[p]); l < k && r >= 0; ++l)
          sum.add(widen(a_values_[a_.starts[p] + probe.i + l * m]) *
                  widen(b_values_[b_.starts[r] + l + probe.j * k]));
      }
      worst = std::max(worst, sum.error_of(widen((*last_reader_)(probe))));
    }
    return worst;
  }

  /// From blocks in pinned memory to the result's positions and values there.
  Contender through_host() {
    struct Host {
      Vector<T> a, b, c;
      Vector<unsigned> rows, cols;
    };
    const Index count = std::ssize(c_.columns);
    const auto host = std::make_shared<Host>(
        Host{{q_, a_.elements()}, {q_, b_.elements()}, {q_, c_.elements()}, {q_, count}, {q_, count}});
    q_.copy(a_values_.data(), a_.elements(), host->a.host().data());
    q_.copy(b_values_.data(), b_.elements(), host->b.host().data());
    const auto run = [this, host] {
      const auto c =
          multiply(q_, matrix(a_, host->a.const_host().data()), matrix(b_, host->b.const_host().data()));
      const auto download = [&](const auto& from, auto& to) {
        q_.copy(from.data(), std::min(from.size(), to.size()), to.host().data());
      };
      download(c.blocks().block_rows(), host->rows);
      download(c.blocks().block_cols(), host->cols);
      download(c.blocks().values(), host->c);
      q_.wait();
    };
    return read_by([this, host](const Probe& probe) { return host->c.const_host()[place(probe)]; },
                   Contender{"smalti", run});
  }

  Contenders dense_peers() {
    const Index m = a_.rows.total();
    const Index n = b_.cols.total();
    const Index k = a_.cols.total();
    const double flops = flops_per_term<T> * static_cast<double>(m * n) * static_cast<double>(k);
    if (flops > (bench_.on_cpu() ? 4 : 10) * flops_ + 1e9) return {};
    const std::shared_ptr<T> memory =
        std::static_pointer_cast<T>(q_.backend()->allocate((m * k + k * n + m * n) * sizeof(T)));
    T* a = memory.get();
    T* b = a + m * k;
    T* c = b + k * n;
    left_.to_dense(q_, col_major(a, m, k));
    right_.to_dense(q_, col_major(b, k, n));
    const Reader reader = [this, memory, c = col_major(c, m, n)](const Probe& p) {
      return fetch(&c(c_.rows.start(p.row) + p.i, c_.cols.start(c_.columns[p.block]) + p.j));
    };
    return read_by(reader, gemm_peers(q_, {bench_.settings().type, static_cast<int>(m), static_cast<int>(n),
                                           static_cast<int>(k), 1, 0, a, b, c}));
  }

  bool scalar() const {
    return c_.elements() == std::ssize(c_.columns) && a_.elements() == std::ssize(a_.columns);
  }

  Contenders listed_peers() {
    if (scalar() || products_ > 50'000'000) return {};
    const double setup = seconds_once(q_, [&] {
      entries_.reserve(products_);
      std::vector<std::vector<MixedStackEntry<int>>> by_column(c_.cols.count());
      for (Index row = 0; row < a_.rows.count(); ++row) {
        for (Index p = a_.offsets[row]; p < a_.offsets[row + 1]; ++p) {
          const int inner = a_.columns[p];
          for (Index r = b_.offsets[inner]; r < b_.offsets[inner + 1]; ++r) {
            by_column[b_.columns[r]].push_back(
                {static_cast<int>(a_.rows.size(row)), static_cast<int>(b_.cols.size(b_.columns[r])),
                 static_cast<int>(a_.cols.size(inner)), static_cast<int>(a_.starts[p]),
                 static_cast<int>(b_.starts[r]), 0});
          }
        }
        for (Index p = c_.offsets[row]; p < c_.offsets[row + 1]; ++p) {
          for (const auto& e : by_column[c_.columns[p]])
            entries_.push_back({e.m, e.n, e.k, e.a, e.b, static_cast<int>(c_.starts[p])});
          by_column[c_.columns[p]].clear();
        }
      }
    });
    Random random;
    sums_.emplace(q_, c_.elements(), random);
    Contenders peers = stack_peers(
        q_, {bench_.settings().type, entries_, a_values_.data(), b_values_.data(), sums_->data()});
    for (Contender& peer : peers) peer.setup_seconds += setup;
    return read_by([this](const Probe& probe) { return fetch(sums_->data() + place(probe)); }, peers);
  }

  Contenders scalar_peers() {
    if (!scalar()) return {};
    const auto operand = [&](const BlockSparseMatrix<T>& x) {
      return std::make_shared<SparseOperand<T>>(q_, x.to_csr(q_));
    };
    const auto a = operand(left_);
    const auto b = operand(right_);
    const auto c = std::make_shared<SparseMatrix>();
    const Reader reader = [this, a, b, c](const Probe& probe) {
      std::vector<int> columns(c_.offsets[probe.row + 1] - c_.offsets[probe.row]);
      const Index first = fetch(c->offsets + probe.row);
      q_.copy(c->columns + first, std::ssize(columns), columns.data());
      q_.wait();
      return fetch(static_cast<const T*>(c->values) + first +
                   (std::ranges::find(columns, c_.columns[probe.block]) - columns.begin()));
    };
    return read_by(reader, sparse_product_peers(q_, {a->for_peers(), b->for_peers(), c.get()}));
  }

  Bench& bench_;
  const Queue& q_;
  BlockPattern a_, b_, c_;
  RandomArray<T> a_values_, b_values_;
  BlockSparseMatrix<T> left_, right_, result_;
  Index products_ = 0;
  double flops_ = 0;
  std::vector<Probe> probes_;
  std::shared_ptr<Reader> last_reader_;
  std::vector<MixedStackEntry<int>> entries_;
  std::optional<RandomArray<T>> sums_;
};

}  // namespace

void measure_square(Bench& bench, const char* suite, const std::string& name, const BlockPattern& a,
                    Random& random) {
  with_type<false>(bench, [&]<class T>(T) { BlockCase<T>(bench, a, a, random).measure(suite, name, false); });
}

void block_sparse_suite(Bench& bench) {
  const Settings& settings = bench.settings();
  Random random(settings.seed);
  const auto measure = [&](const std::string& name, const auto& make_pattern, bool host_to_host) {
    BlockPattern a = make_pattern(false);
    BlockPattern b = make_pattern(true);
    with_type<false>(bench, [&]<class T>(T) {
      BlockCase<T>(bench, std::move(a), std::move(b), random).measure("block-sparse", name, host_to_host);
    });
  };
  for_each_file(settings, 16, [&](const std::string& name, const MatrixFile& file) {
    measure(name, [&](bool second) { return file_pattern(file, second && file.rows != file.cols); }, false);
  });
  if (!settings.files.empty()) return;

  const Index divisor = (bench.on_cpu() ? 5 : 1) * (settings.quick ? 4 : 1);
  const bool host = !bench.on_cpu() && !settings.quick;
  const Index dilute_rows = 25'000 / divisor / (bench.on_cpu() ? 2 : 1);
  measure("water", [&](bool) { return random_pattern(1000 / divisor, {23}, 0.2, random); }, host);
  measure("amorphous", [&](bool) { return random_pattern(2000 / divisor, {5, 13}, 0.35, random); }, host);
  measure(
      "dilute",
      [&](bool) { return random_pattern(dilute_rows, {6}, 30 / static_cast<double>(dilute_rows), random); },
      host);
  const BlockPattern banded =
      banded_pattern(4000 / divisor, 23, bench.on_cpu() ? (settings.quick ? 12 : 25) : 100, random);
  measure("banded", [&](bool) -> const BlockPattern& { return banded; }, false);
}

}  // namespace smalti::bench

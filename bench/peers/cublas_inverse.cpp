// cuBLAS's batched inverses, and the delayed update as Monte Carlo codes build it from cuBLAS calls.

#include "peers/cublas_common.hpp"

namespace smalti::bench {
namespace {

template <class T>
std::shared_ptr<Vector<T*>> pointers_to(const Queue& q, T* first, Index count, Index stride) {
  std::vector<T*> all(count);
  for (Index i = 0; i < count; ++i) all[i] = first + i * stride;
  return std::make_shared<Vector<T*>>(q, all);
}

/// getrf overwrites its input, so timed runs factor the factors, and are spared a copy.
template <class T, class Factor, class Invert, class Direct>
void add_inverses(const Queue& q, const InverseJob& job, Factor getrf, Invert getri, Direct matinv,
                  Contenders& out) {
  const Index size = Index{job.n} * job.n;
  const auto handle = handle_for(q);
  const auto ints = std::make_shared<Vector<int>>(q, Index{job.count} * (job.n + 1));
  const auto* given = static_cast<const T*>(job.a);
  const auto a = pointers_to(q, given, job.count, size);
  const auto lu = pointers_to(q, static_cast<T*>(job.spare), job.count, size);
  const auto x = pointers_to(q, static_cast<T*>(job.inverse), job.count, size);
  int* info = ints->device().data();
  out.push_back({cublas_name() + " getrf, getri", [=, kept = ints] {
                   SMALTI_CHECKED(getrf, handle.get(), job.n, lu->const_device().data(), job.n,
                                  info + job.count, info, job.count);
                   SMALTI_CHECKED(getri, handle.get(), job.n, lu->const_device().data(), job.n,
                                  info + job.count, x->const_device().data(), job.n, info, job.count);
                 }});
  if (job.n > 32) return;
  out.push_back({cublas_name() + " matinv", [=, kept = ints] {
                   SMALTI_CHECKED(matinv, handle.get(), job.n, a->const_device().data(), job.n,
                                  x->const_device().data(), job.n, info, job.count);
                 }});
}

/// The algorithm of examples/delayed_update. The host decides on each move, and sends one list of pointers to
/// those walkers that accepted.
class CublasSweep {
 public:
  CublasSweep(const Queue& q, const SweepJob& job)
      : q_(q),
        job_(job),
        handle_(handle_for(q)),
        square_(Index{job.delay} * job.delay),
        matrix_(Index{job.n} * job.n),
        state_(q, 3 * job.count * square_),
        lines_(q, job.count * Index{3 * job.delay + job.n}),
        panels_(q, Index{2} * job.count * job.delay * job.n),
        ratios_(q, Index{job.count} * job.n),
        factors_(q, job.count),
        lists_(q, Index{lists} * job.count),
        accepted_(q, ratios_.size()),
        thresholds_(ratios_.size()) {
    std::vector<double> start(state_.size());
    for (Index line = job.count * Index{job.delay}; line < 3 * job.count * Index{job.delay}; ++line)
      start[line * job.delay + line % job.delay] = -1;
    start_ = Vector<double>(q, start);
    q.copy(job.thresholds, ratios_.size(), thresholds_.data());
    host_ratios_ = ratios_.host().data();
    host_factors_ = factors_.host().data();
    host_accepted_ = accepted_.host().data();
    host_lists_ = lists_.host().data();
    lists_.to_device(q);
    device_lists_ = lists_.device().data();
    q.wait();
  }

  void run() {
    for (int first = 0; first < job_.n; first += job_.delay) {
      copy(q_, start_, state_);
      for (int k = 0; k < job_.delay; ++k) {
        propose(first, k);
        accept(first, k);
      }
      update(first);
    }
    q_.copy(host_accepted_, accepted_.size(), job_.accepted);
  }

 private:
  enum List { of_v, of_u, of_core, of_left, of_right, of_products, of_scaled, of_factor, lists };

  // For each walker, the core, and for each move the left and the right line, which start as those of -1.
  double* core() { return state_.device().data(); }
  double* left(int k) { return core() + job_.count * square_ + Index{k} * job_.delay; }
  double* right(int k) { return left(k) + job_.count * square_; }
  double* line(int number) { return lines_.device().data() + Index{number} * job_.count * job_.delay; }
  double* v(int electron) const { return job_.inverses + Index{electron} * job_.n; }
  const double* u(int electron) const { return job_.proposals + Index{electron} * job_.n; }

  void gemv(cublasOperation_t op, int rows, int cols, double alpha, const double* a, int ld, Index a_stride,
            const double* x, Index x_stride, double beta, double* y, Index y_stride) const {
    SMALTI_CHECKED(cublasDgemvStridedBatched, handle_.get(), op, rows, cols, &alpha, a, ld, a_stride, x, 1,
                   x_stride, &beta, y, 1, y_stride, job_.count);
  }

  void propose(int first, int k) {
    const int n = job_.n;
    double* row = line(3);
    const std::size_t bytes = n * sizeof(double);
    SMALTI_CHECKED(cudaMemcpy2DAsync, row, bytes, v(first + k), bytes * n, bytes, job_.count,
                   cudaMemcpyDeviceToDevice, q_.cuda_stream());
    if (k > 0) {
      gemv(CUBLAS_OP_T, n, k, 1, u(first), n, matrix_, row, n, 0, line(0), job_.delay);
      gemv(CUBLAS_OP_N, k, k, 1, core(), job_.delay, square_, line(0), job_.delay, 0, left(k), square_);
      gemv(CUBLAS_OP_N, n, k, -1, v(first), n, matrix_, left(k), square_, 1, row, n);
    }
    const Index move = Index{first + k} * job_.count;
    gemv(CUBLAS_OP_T, n, 1, 1, u(first + k), n, matrix_, row, n, 0, job_.ratios + move, 1);
    q_.copy(job_.ratios + move, job_.count, host_ratios_ + move);
    q_.wait();
  }

  void accept(int first, int k) {
    int count = 0;
    for (Index walker = 0; walker < job_.count; ++walker) {
      const Index move = Index{first + k} * job_.count + walker;
      host_accepted_[move] = host_ratios_[move] * host_ratios_[move] > thresholds_[move] ? 1 : 0;
      if (host_accepted_[move] == 0) continue;
      host_factors_[walker] = 1 / host_ratios_[move];
      const std::array<const double*, lists> own{
          v(first) + walker * matrix_,   u(first + k) + walker * matrix_, core() + walker * square_,
          left(k) + walker * square_,    right(k) + walker * square_,     line(1) + walker * job_.delay,
          line(2) + walker * job_.delay, host_factors_ + walker};
      for (Index list = 0; list < lists; ++list)
        host_lists_[list * job_.count + count] = const_cast<double*>(own.at(list));
      ++count;
    }
    if (count == 0) return;
    q_.copy(host_lists_, lists_.size(), device_lists_);
    const auto list = [&](List which) { return device_lists_ + Index{which} * job_.count; };
    const int ld = job_.delay;
    const double one = 1;
    const double zero = 0;
    if (k > 0) {
      SMALTI_CHECKED(cublasDgemvBatched, handle_.get(), CUBLAS_OP_T, job_.n, k, &one, list(of_v), job_.n,
                     list(of_u), 1, &zero, list(of_products), 1, count);
      SMALTI_CHECKED(cublasDgemvBatched, handle_.get(), CUBLAS_OP_T, k, k, &one, list(of_core), ld,
                     list(of_products), 1, &zero, list(of_right), 1, count);
    }
    SMALTI_CHECKED(cublasDgemvBatched, handle_.get(), CUBLAS_OP_N, k + 1, 1, &one, list(of_left), ld,
                   list(of_factor), 1, &zero, list(of_scaled), 1, count);
    SMALTI_CHECKED(cublasDgemmBatched, handle_.get(), CUBLAS_OP_N, CUBLAS_OP_T, k + 1, k + 1, 1, &one,
                   list(of_scaled), ld, list(of_right), ld, &one, list(of_core), ld, count);
  }

  void update(int first) {
    const int n = job_.n;
    const int k = job_.delay;
    const Index panel = Index{k} * n;
    double* changes = panels_.device().data();
    double* weighted = changes + job_.count * panel;
    const auto gemm = [&](cublasOperation_t op, std::array<int, 3> sides, double alpha, const double* a,
                          Index a_stride, const double* b, Index b_stride, double beta, double* c,
                          Index c_stride) {
      SMALTI_CHECKED(cublasDgemmStridedBatched, handle_.get(), op, CUBLAS_OP_N, sides[0], sides[1], sides[2],
                     &alpha, a, n, a_stride, b, sides[2], b_stride, &beta, c, sides[0], c_stride, job_.count);
    };
    gemm(CUBLAS_OP_T, {k, n, n}, 1, u(first), matrix_, v(0), matrix_, 0, changes, panel);
    const double one = 1;
    double* diagonal = changes + Index{first} * k;
    const auto lines = static_cast<int>(square_);
    SMALTI_CHECKED(cublasDgeam, handle_.get(), CUBLAS_OP_N, CUBLAS_OP_N, lines, job_.count, &one, diagonal,
                   static_cast<int>(panel), &one, start_.const_device().data() + job_.count * square_, lines,
                   diagonal, static_cast<int>(panel));
    gemm(CUBLAS_OP_N, {n, k, k}, 1, v(first), matrix_, core(), square_, 0, weighted, panel);
    gemm(CUBLAS_OP_N, {n, n, k}, -1, weighted, panel, changes, panel, 1, v(0), matrix_);
  }

  Queue q_;
  SweepJob job_;
  CublasHandle handle_;
  Index square_, matrix_;
  Vector<double> start_, state_, lines_, panels_, ratios_, factors_;
  Vector<double*> lists_;
  Vector<int> accepted_;
  std::vector<double> thresholds_;
  // Pinned memory, which the device reaches too.
  double* host_ratios_;
  double* host_factors_;
  int* host_accepted_;
  double** host_lists_;
  double** device_lists_;
};

class CublasInverse final : public Peer {
  void inverse(const Queue& q, const InverseJob& job, Contenders& out) const override {
    if (job.type == ScalarType::f32)
      add_inverses<float>(q, job, cublasSgetrfBatched, cublasSgetriBatched, cublasSmatinvBatched, out);
    if (job.type == ScalarType::f64)
      add_inverses<double>(q, job, cublasDgetrfBatched, cublasDgetriBatched, cublasDmatinvBatched, out);
    if (job.type == ScalarType::c32)
      add_inverses<cuComplex>(q, job, cublasCgetrfBatched, cublasCgetriBatched, cublasCmatinvBatched, out);
    if (job.type == ScalarType::c64)
      add_inverses<cuDoubleComplex>(q, job, cublasZgetrfBatched, cublasZgetriBatched, cublasZmatinvBatched,
                                    out);
  }
  void sweep(const Queue& q, const SweepJob& job, Contenders& out) const override {
    out.push_back({cublas_name(), [sweep = std::make_shared<CublasSweep>(q, job)] { sweep->run(); }});
  }
};

}  // namespace

const Peer& cublas_inverse_peer() {
  static const CublasInverse peer;
  return peer;
}

}  // namespace smalti::bench

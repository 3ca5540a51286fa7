// cuSPARSE's generic calls, with each CSR algorithm and its preprocessing.
#include <cusparse.h>

#include "backend/backend.hpp"
#include "peers/cuda_common.hpp"
#include "timing.hpp"

namespace smalti::bench {
namespace {

constexpr auto no_transpose = CUSPARSE_OPERATION_NON_TRANSPOSE;

cusparseOperation_t operation(const SparseJob& job) {
  return job.transposed ? CUSPARSE_OPERATION_TRANSPOSE : no_transpose;
}

std::string name() { return message("cuSPARSE ", CUSPARSE_VER_MAJOR, ".", CUSPARSE_VER_MINOR); }

/// What every call takes. Each algorithm has its own, since preprocessing is kept in the descriptor.
struct Call {
  Queue q;
  cudaDataType type, computed;
  Factor one, zero;
  std::shared_ptr<cusparseContext> handle;
  std::shared_ptr<cusparseSpMatDescr> a;
  detail::Memory buffer;

  Call(const Queue& queue, const SparseMatrix& m)
      : q(queue),
        type(data_type(m.type)),
        computed(type == CUDA_R_16F ? CUDA_R_32F : type),
        one(m.type, 1),
        zero(m.type, 0) {
    SMALTI_CHECKED(cudaSetDevice, q.device().ordinal);
    handle = own(cusparseCreate, cusparseDestroy);
    SMALTI_CHECKED(cusparseSetStream, handle.get(), q.cuda_stream());
    a = sparse(m);
  }

  std::shared_ptr<cusparseSpMatDescr> sparse(const SparseMatrix& m) const {
    const auto create = [&]<class Integer>(const Integer* offsets, const Integer* columns,
                                           cusparseIndexType_t width) {
      return own(cusparseCreateCsr, cusparseDestroySpMat, m.rows, m.cols, m.entries,
                 const_cast<Integer*>(offsets), const_cast<Integer*>(columns), const_cast<void*>(m.values),
                 width, width, CUSPARSE_INDEX_BASE_ZERO, type);
    };
    return m.wide_columns != nullptr ? create(m.wide_offsets, m.wide_columns, CUSPARSE_INDEX_64I)
                                     : create(m.offsets, m.columns, CUSPARSE_INDEX_32I);
  }
  auto vector(const void* data, int size) const {
    return own(cusparseCreateDnVec, cusparseDestroyDnVec, size, const_cast<void*>(data), type);
  }
  auto matrix(const void* data, int rows, const SparseJob& job) const {
    return own(cusparseCreateDnMat, cusparseDestroyDnMat, rows, job.width, job.col_major ? rows : job.width,
               const_cast<void*>(data), type, job.col_major ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW);
  }
  void* reserve(std::size_t bytes) {
    buffer = q.backend()->allocate(bytes + 1);
    return buffer.get();
  }

  /// SpMM and SpMV have three functions each that differ only in their last argument.
  template <class Apply, class Size, class Prepare, class Run>
  void add_product(const Apply& apply, Size size, Prepare prepare, Run run, Contenders& out) {
    std::size_t bytes = 0;
    if (apply(*this, size, &bytes) != CUSPARSE_STATUS_SUCCESS) return;  // not for this layout or type
    void* workspace = reserve(bytes);
    const double setup = seconds_once(q, [&] { apply(*this, prepare, workspace); });
    if (apply(*this, run, workspace) != CUSPARSE_STATUS_SUCCESS) return;
    out.push_back({name(),
                   [call = *this, apply, run, workspace] { check(apply(call, run, workspace), "product"); },
                   setup});
  }

  /// So have SpSV and SpSM.
  template <class Apply, class Size, class Analyse, class Solve>
  void add_solve(const Apply& apply, Size size, Analyse analyse, Solve solve, Contenders& out) {
    const double setup = seconds_once(q, [&] {
      std::size_t bytes = 0;
      check(apply(*this, size, &bytes), "analysis");
      check(apply(*this, analyse, reserve(bytes)), "analysis");
    });
    out.push_back({name(), [call = *this, apply, solve] { check(apply(call, solve), "solve"); }, setup});
  }
};

class Cusparse final : public Peer {
  static void spmv(const Queue& q, const SparseJob& job, Contenders& out) {
    for (const auto algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
      Call call(q, job.a);
      const auto apply = [algorithm, op = operation(job), x = call.vector(job.in, job.in_rows()),
                          y = call.vector(job.out, job.out_rows())](const Call& c, auto function,
                                                                    auto* last) {
        return function(c.handle.get(), op, c.one.get(), c.a.get(), x.get(), c.zero.get(), y.get(),
                        c.computed, algorithm, last);
      };
#if CUDART_VERSION >= 12040
      call.add_product(apply, cusparseSpMV_bufferSize, cusparseSpMV_preprocess, cusparseSpMV, out);
#else
      call.add_product(apply, cusparseSpMV_bufferSize, cusparseSpMV, cusparseSpMV, out);
#endif
    }
  }

  void spmm(const Queue& q, const SparseJob& job, Contenders& out) const override {
    if (job.width == 1) return spmv(q, job, out);
    for (const auto algorithm : {CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3}) {
      Call call(q, job.a);
      const auto apply = [algorithm, op = operation(job), x = call.matrix(job.in, job.in_rows(), job),
                          y = call.matrix(job.out, job.out_rows(), job)](const Call& c, auto function,
                                                                         auto* last) {
        return function(c.handle.get(), op, no_transpose, c.one.get(), c.a.get(), x.get(), c.zero.get(),
                        y.get(), c.computed, algorithm, last);
      };
      call.add_product(apply, cusparseSpMM_bufferSize, cusparseSpMM_preprocess, cusparseSpMM, out);
    }
  }

  /// Its memory comes from the queue's pool, as ours does.
  void sparse_product(const Queue& q, const SparseProductJob& job, Contenders& out) const override {
    const auto run = [call = Call(q, job.a), job, held = std::make_shared<std::array<detail::Memory, 3>>()] {
      const auto take = [&](std::size_t bytes) { return call.q.backend()->allocate_temporary(bytes + 1); };
      auto& [offsets, columns, values] = *held;
      offsets = take((job.a.rows + 1) * sizeof(int));
      *job.c = {job.a.type, job.a.rows, job.b.cols, 0, static_cast<int*>(offsets.get()), nullptr, nullptr};
      const auto apply = [&, b = call.sparse(job.b),
                          plan = own(cusparseSpGEMM_createDescr, cusparseSpGEMM_destroyDescr)](
                             cusparseSpMatDescr* c, auto function, auto... last) {
        check(function(call.handle.get(), no_transpose, no_transpose, call.one.get(), call.a.get(), b.get(),
                       call.zero.get(), c, call.type, CUSPARSE_SPGEMM_DEFAULT, plan.get(), last...),
              "sparse product");
      };
      const auto c = call.sparse(*job.c);
      std::vector<detail::Memory> buffers;
      for (const auto phase : {cusparseSpGEMM_workEstimation, cusparseSpGEMM_compute}) {
        std::size_t bytes = 0;
        apply(c.get(), phase, &bytes, nullptr);
        apply(c.get(), phase, &bytes, buffers.emplace_back(take(bytes)).get());
      }
      std::array<std::int64_t, 3> sizes{};
      SMALTI_CHECKED(cusparseSpMatGetSize, c.get(), sizes.data(), &sizes[1], &sizes[2]);
      columns = take(sizes[2] * sizeof(int));
      values = take(sizes[2] * detail::size_of(job.a.type));
      SMALTI_CHECKED(cusparseCsrSetPointers, c.get(), offsets.get(), columns.get(), values.get());
      apply(c.get(), cusparseSpGEMM_copy);
      job.c->columns = static_cast<int*>(columns.get());
      job.c->values = values.get();
    };
    out.push_back({name(), run});
  }

  void solve(const Queue& q, const SparseJob& job, Contenders& out) const override {
    Call call(q, job.a);
    auto fill = job.upper ? CUSPARSE_FILL_MODE_UPPER : CUSPARSE_FILL_MODE_LOWER;
    SMALTI_CHECKED(cusparseSpMatSetAttribute, call.a.get(), CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill);
    if (job.width > 1) {
      const auto apply = [b = call.matrix(job.in, job.a.rows, job), x = call.matrix(job.out, job.a.rows, job),
                          plan = own(cusparseSpSM_createDescr, cusparseSpSM_destroyDescr)](
                             const Call& c, auto function, auto*... last) {
        return function(c.handle.get(), no_transpose, no_transpose, c.one.get(), c.a.get(), b.get(), x.get(),
                        c.type, CUSPARSE_SPSM_ALG_DEFAULT, plan.get(), last...);
      };
      return call.add_solve(apply, cusparseSpSM_bufferSize, cusparseSpSM_analysis, cusparseSpSM_solve, out);
    }
    const auto plan = own(cusparseSpSV_createDescr, cusparseSpSV_destroyDescr);
    const auto apply = [b = call.vector(job.in, job.a.rows), x = call.vector(job.out, job.a.rows), plan](
                           const Call& c, auto function, auto*... last) {
      return function(c.handle.get(), no_transpose, c.one.get(), c.a.get(), b.get(), x.get(), c.type,
                      CUSPARSE_SPSV_ALG_DEFAULT, plan.get(), last...);
    };
    call.add_solve(apply, cusparseSpSV_bufferSize, cusparseSpSV_analysis, cusparseSpSV_solve, out);
    if (!job.updates) return;
#if CUDART_VERSION >= 12020
    out.back().run = [call, apply, plan, values = const_cast<void*>(job.a.values)] {
      SMALTI_CHECKED(cusparseSpSV_updateMatrix, call.handle.get(), plan.get(), values,
                     CUSPARSE_SPSV_UPDATE_GENERAL);
    };
#else
    out.pop_back();
#endif
  }
};

}  // namespace

const Peer& cusparse_peer() {
  static const Cusparse peer;
  return peer;
}

}  // namespace smalti::bench

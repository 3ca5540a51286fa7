// cuSPARSE's generic calls, with each CSR algorithm and its preprocessing.
#include <cusparse.h>

#include "peers/cuda_common.hpp"
#include "timing.hpp"

namespace smalti::bench {
namespace {

constexpr auto no_transpose = CUSPARSE_OPERATION_NON_TRANSPOSE;

std::string name() { return message("cuSPARSE ", CUSPARSE_VER_MAJOR, ".", CUSPARSE_VER_MINOR); }

/// What every call takes. Each algorithm has its own, since preprocessing is kept in the descriptor.
struct Call {
  Queue q;
  cudaDataType type;
  Factor one, zero;
  std::shared_ptr<cusparseContext> handle;
  std::shared_ptr<cusparseSpMatDescr> a;
  std::shared_ptr<Vector<char>> buffer;

  Call(const Queue& queue, const SparseMatrix& m)
      : q(queue), type(data_type(m.type)), one(m.type, 1), zero(m.type, 0) {
    SMALTI_CHECKED(cudaSetDevice, q.device().ordinal);
    handle = own(cusparseCreate, cusparseDestroy);
    SMALTI_CHECKED(cusparseSetStream, handle.get(), q.cuda_stream());
    a = own(cusparseCreateCsr, cusparseDestroySpMat, m.rows, m.cols, m.entries, const_cast<int*>(m.offsets),
            const_cast<int*>(m.columns), const_cast<void*>(m.values), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
            CUSPARSE_INDEX_BASE_ZERO, type);
  }

  auto vector(const void* data, int size) const {
    return own(cusparseCreateDnVec, cusparseDestroyDnVec, size, const_cast<void*>(data), type);
  }
  auto matrix(const void* data, int rows, int cols) const {
    return own(cusparseCreateDnMat, cusparseDestroyDnMat, rows, cols, cols, const_cast<void*>(data), type,
               CUSPARSE_ORDER_ROW);
  }
  void* reserve(std::size_t bytes) {
    buffer = std::make_shared<Vector<char>>(q, static_cast<Index>(bytes) + 1);
    return buffer->device().data();
  }

  /// SpMM and SpMV have three functions each that differ only in their last argument.
  template <class Apply, class Size, class Prepare, class Run>
  void add_product(const Apply& apply, Size size, Prepare prepare, Run run, Contenders& out) {
    std::size_t bytes = 0;
    if (apply(*this, size, &bytes) != CUSPARSE_STATUS_SUCCESS) return;  // not for this layout or type
    void* workspace = reserve(bytes);
    const double setup = seconds_once(q, [&] { check(apply(*this, prepare, workspace), "preprocessing"); });
    out.push_back({name(),
                   [call = *this, apply, run, workspace] { check(apply(call, run, workspace), "product"); },
                   setup});
  }
};

class Cusparse final : public Peer {
  static void spmv(const Queue& q, const SparseJob& job, Contenders& out) {
    for (const auto algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
      Call call(q, job.a);
      const auto apply = [algorithm, x = call.vector(job.in, job.a.cols),
                          y = call.vector(job.out, job.a.rows)](const Call& c, auto function, auto* last) {
        return function(c.handle.get(), no_transpose, c.one.get(), c.a.get(), x.get(), c.zero.get(), y.get(),
                        c.type, algorithm, last);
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
      const auto apply = [algorithm, x = call.matrix(job.in, job.a.cols, job.width),
                          y = call.matrix(job.out, job.a.rows, job.width)](const Call& c, auto function,
                                                                           auto* last) {
        return function(c.handle.get(), no_transpose, no_transpose, c.one.get(), c.a.get(), x.get(),
                        c.zero.get(), y.get(), c.type, algorithm, last);
      };
      call.add_product(apply, cusparseSpMM_bufferSize, cusparseSpMM_preprocess, cusparseSpMM, out);
    }
  }

  void solve(const Queue& q, const SparseJob& job, Contenders& out) const override {
    Call call(q, job.a);
    auto lower = CUSPARSE_FILL_MODE_LOWER;
    SMALTI_CHECKED(cusparseSpMatSetAttribute, call.a.get(), CUSPARSE_SPMAT_FILL_MODE, &lower, sizeof lower);
    const auto apply = [b = call.vector(job.in, job.a.rows), x = call.vector(job.out, job.a.rows),
                        plan = own(cusparseSpSV_createDescr, cusparseSpSV_destroyDescr)](
                           const Call& c, auto function, auto*... last) {
      check(function(c.handle.get(), no_transpose, c.one.get(), c.a.get(), b.get(), x.get(), c.type,
                     CUSPARSE_SPSV_ALG_DEFAULT, plan.get(), last...),
            "SpSV");
    };
    const double setup = seconds_once(q, [&] {
      std::size_t bytes = 0;
      apply(call, cusparseSpSV_bufferSize, &bytes);
      apply(call, cusparseSpSV_analysis, call.reserve(bytes));
    });
    out.push_back({name(), [call, apply] { apply(call, cusparseSpSV_solve); }, setup});
  }
};

}  // namespace

const Peer& cusparse_peer() {
  static const Cusparse peer;
  return peer;
}

}  // namespace smalti::bench

// CUDA objects as a host code would hold them.
#pragma once

#include <cuda_runtime.h>

#include <memory>

#include "support/device.hpp"

#define ASSERT_CUDA(call) ASSERT_EQ(call, cudaSuccess)
#define EXPECT_CUDA(call) EXPECT_EQ(call, cudaSuccess)

namespace smalti::testing {

inline std::shared_ptr<CUstream_st> make_stream() {
  cudaStream_t stream = nullptr;
  EXPECT_CUDA(cudaSetDevice(make_queue().device().ordinal));
  EXPECT_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

/// What `calls` queue on `q`, captured in CUDA's strictest mode.
class Graph {
 public:
  template <class Calls>
  Graph(const Queue& q, const Calls& calls) : q_(q) {
    cudaGraph_t graph = nullptr;
    EXPECT_CUDA(cudaStreamBeginCapture(q.cuda_stream(), cudaStreamCaptureModeGlobal));
    calls();
    EXPECT_CUDA(cudaStreamEndCapture(q.cuda_stream(), &graph));
    cudaGraphExec_t executable = nullptr;
    EXPECT_CUDA(cudaGraphInstantiate(&executable, graph));
    executable_ = {executable, cudaGraphExecDestroy};
    EXPECT_CUDA(cudaGraphDestroy(graph));
  }
  void replay() const { EXPECT_CUDA(cudaGraphLaunch(executable_.get(), q_.cuda_stream())); }

 private:
  Queue q_;
  std::shared_ptr<CUgraphExec_st> executable_;
};

}  // namespace smalti::testing

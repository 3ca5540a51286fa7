// The functions that DBCSR and CP2K's DBM call, as they declare them. docs/stacks.md tells how to link them.
#pragma once

#include <smalti/stack.hpp>

extern "C" {

/// c += alpha a b' for each task. The stream is a cudaStream_t.
SMALTI_API void dbm_multiply_gpu_launch_kernel(CUstream_st* stream, double alpha, int count,
                                               const smalti::MixedStackEntry<int>* host_tasks,
                                               const smalti::MixedStackEntry<int>* device_tasks,
                                               const double* a, const double* b, double* c);

// DBCSR's streams are pointers to cudaStream_t. Its types are 1 for float, 3 for double, and 5 and 7 for
// their complex forms; any other gives -1.

SMALTI_API int libsmm_acc_init();
SMALTI_API int libsmm_acc_finalize();
SMALTI_API int libsmm_acc_is_thread_safe();

/// Transposes the blocks unless a side is over `max_kernel_dim`. Offsets count from 0.
SMALTI_API int libsmm_acc_transpose(const int* device_offsets, int first, int count, void* data, int type,
                                    int rows, int cols, int max_kernel_dim, void* stream);

/// c += a b, where b has been through the function above. Offsets count from 1. A host entry is m, n, k, a,
/// b, c and a block number. The device's entries are a, b and c in an order of their own, so they serve only
/// a homogeneous stack.
SMALTI_API int libsmm_acc_process(const int* host_entries, const int* device_entries, int count, int type,
                                  const void* a, const void* b, void* c, int m_max, int n_max, int k_max,
                                  int max_kernel_dim, int homogeneous, void* stack_stream, void* c_stream);
}

// All of smalti's C++ interface.
#pragma once

#include <smalti/block_sparse.hpp>
#include <smalti/container.hpp>
#include <smalti/device_csr.hpp>
#include <smalti/elementwise.hpp>
#include <smalti/gemm.hpp>
#include <smalti/ilu.hpp>
#include <smalti/krylov.hpp>
#include <smalti/lu.hpp>
#include <smalti/matrix_market.hpp>
#include <smalti/mixed_batch.hpp>
#include <smalti/parallel.hpp>
#include <smalti/queue.hpp>
#include <smalti/recording.hpp>
#include <smalti/spmm.hpp>
#include <smalti/stack.hpp>
#include <smalti/triangular.hpp>
#include <smalti/tuning.hpp>

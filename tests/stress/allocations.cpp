#include "stress/allocations.hpp"

#include <cerrno>
#include <cstdlib>
#include <new>

namespace smalti::testing {

constinit Allocations on_host;
constinit Allocations from_runtime;

}  // namespace smalti::testing

using namespace smalti::testing;

// The other forms of new and delete call these, or are left alone in pairs.
void* operator new(std::size_t bytes) {
  void* const block = on_host.next_fails() ? nullptr : std::malloc(bytes + 1);
  if (block == nullptr) throw std::bad_alloc();
  on_host.count(1);
  return block;
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  on_host.count(1);
  return std::malloc(bytes + 1);
}
void operator delete(void* block) noexcept {
  if (block != nullptr) on_host.count(-1);
  std::free(block);
}
void operator delete(void* block, std::size_t /*bytes*/) noexcept { operator delete(block); }

// The linker sends the library's calls of each of these to __wrap_NAME, and gives the original as
// __real_NAME. NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define REAL(name) JOINED(__real_, name)
#define JOINED(prefix, name) prefix##name
#define WRAP(Result, name, parameters)     \
  extern "C" Result REAL(name) parameters; \
  extern "C" Result JOINED(__wrap_, name)  \
  parameters

WRAP(int, posix_memalign, (void** block, std::size_t alignment, std::size_t bytes)) {
  return on_host.next_fails() ? ENOMEM : __real_posix_memalign(block, alignment, bytes);
}

#if defined(SMALTI_WRAP_cuda)
namespace {

constexpr int out_of_memory = 2;  // cudaErrorMemoryAllocation

int counted(int status) {
  if (status == 0) from_runtime.count(1);
  return status;
}
int uncounted(int status) {
  if (status == 0) from_runtime.count(-1);
  return status;
}

}  // namespace

WRAP(int, cudaMalloc, (void** block, std::size_t bytes)) {
  return from_runtime.next_fails() ? out_of_memory : counted(__real_cudaMalloc(block, bytes));
}
WRAP(int, cudaMallocFromPoolAsync, (void** block, std::size_t bytes, void* pool, void* stream)) {
  return from_runtime.next_fails() ? out_of_memory
                                   : counted(__real_cudaMallocFromPoolAsync(block, bytes, pool, stream));
}
WRAP(int, cudaHostAlloc, (void** block, std::size_t bytes, unsigned flags)) {
  return from_runtime.next_fails() ? out_of_memory : counted(__real_cudaHostAlloc(block, bytes, flags));
}
WRAP(int, cudaFree, (void* block)) {
  return block == nullptr ? __real_cudaFree(block) : uncounted(__real_cudaFree(block));
}
WRAP(int, cudaFreeAsync, (void* block, void* stream)) {
  return uncounted(__real_cudaFreeAsync(block, stream));
}
WRAP(int, cudaFreeHost, (void* block)) { return uncounted(__real_cudaFreeHost(block)); }
#elif defined(SMALTI_WRAP_omp)
WRAP(void*, omp_target_alloc, (std::size_t bytes, int device)) {
  if (from_runtime.next_fails()) return nullptr;
  from_runtime.count(1);
  return __real_omp_target_alloc(bytes, device);
}
WRAP(void, omp_target_free, (void* block, int device)) {
  from_runtime.count(-1);
  __real_omp_target_free(block, device);
}
#elif defined(SMALTI_SYCL_ALLOCATE)
WRAP(void*, SMALTI_SYCL_ALLOCATE,
     (std::size_t alignment, std::size_t bytes, const void* device, const void* context, int kind,
      const void* place)) {
  void* const block = from_runtime.next_fails()
                          ? nullptr
                          : REAL(SMALTI_SYCL_ALLOCATE)(alignment, bytes, device, context, kind, place);
  if (block != nullptr) from_runtime.count(1);
  return block;
}
WRAP(void, SMALTI_SYCL_FREE, (void* block, const void* context, const void* place)) {
  from_runtime.count(-1);
  REAL(SMALTI_SYCL_FREE)(block, context, place);
}
#endif
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

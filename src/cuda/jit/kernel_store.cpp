#include "cuda/jit/kernel_store.hpp"

#include <atomic>
#include <map>
#include <mutex>

#include "cuda/jit/compiler.hpp"
#include "cuda/jit/disk_cache.hpp"

namespace smalti::detail::cuda {
namespace {

constexpr std::size_t most_kernels = 2048;  // bounds the memory that loaded code takes

std::atomic<int> compiled{0};

struct Entry {
  std::mutex loading;  // threads that want one kernel wait for the first; other kernels go ahead
  std::shared_ptr<CUkern_st> kernel;
};

Entry* entry_for(int ordinal, const std::string& source) {
  static std::mutex mutex;
  // Never destroyed, since a static object of the user's may launch a kernel at exit.
  static auto& entries = *new std::map<std::pair<int, std::string>, Entry>;
  const std::lock_guard lock(mutex);
  if (entries.size() >= most_kernels && !entries.contains({ordinal, source})) return nullptr;
  return &entries[{ordinal, source}];
}

std::string machine_code(const std::string& source, int architecture) {
  const DiskCache cache(DiskCache::default_folder());
  const std::string key = compilation_key(source, architecture);
  if (std::optional<std::string> cached = cache.load(key)) return std::move(*cached);
  ++compiled;
  std::string cubin = compile(source, architecture);
  cache.store(key, cubin);
  return cubin;
}

/// The kernel owns its library.
std::shared_ptr<CUkern_st> load(const Stream& stream, const char* name, const std::string& cubin,
                                int shared_bytes) {
  const SetupScope scope(stream.context());
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  CUdevice device = 0;
  check(driver().load_library(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        "load a kernel");
  const std::shared_ptr<CUlib_st> owner(library, [context = stream.context()](CUlibrary old) {
    const SetupScope inner(context);
    driver().unload_library(old);
  });
  check(driver().find_kernel(&kernel, library, name), "load a kernel");
  check(driver().get_device(&device, stream.ordinal()), "load a kernel");
  check(driver().set_kernel_attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes, kernel,
                                      device),
        "give a kernel its shared memory");
  return {owner, kernel};
}

}  // namespace

CUkernel load_kernel(const Stream& stream, const char* name, const std::string& source, int shared_bytes) {
  Entry* entry = entry_for(stream.ordinal(), source);
  if (entry == nullptr) return nullptr;
  const std::lock_guard lock(entry->loading);
  if (!entry->kernel)
    entry->kernel = load(stream, name, machine_code(source, stream.limits().architecture), shared_bytes);
  return entry->kernel.get();
}

std::shared_ptr<CUkern_st> load_trial_kernel(const Stream& stream, const char* name,
                                             const std::string& source, int shared_bytes) {
  return load(stream, name, compile(source, stream.limits().architecture), shared_bytes);
}

bool spills(const Stream& stream, CUkernel kernel) {
  constexpr int harmless_bytes = 24;
  const SetupScope scope(stream.context());
  CUdevice device = 0;
  int bytes = 0;
  check(driver().get_device(&device, stream.ordinal()), "read a kernel's needs");
  check(driver().get_kernel_attribute(&bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, kernel, device),
        "read a kernel's needs");
  return bytes > harmless_bytes;
}

int kernels_compiled() { return compiled.load(std::memory_order_relaxed); }

}  // namespace smalti::detail::cuda

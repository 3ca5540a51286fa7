#include "backend/backend.hpp"

#include "support/environment.hpp"
#include "support/message.hpp"
#include "support/scoped_value.hpp"

namespace smalti::detail {

Backend::Backend() {
  const std::string kernels = environment("SMALTI_KERNELS", "tuned");
  portable_only_ = kernels == "portable";
  if (!portable_only_ && kernels != "tuned") {
    throw InvalidArgument(message("SMALTI_KERNELS is \"", kernels, "\"; it must be tuned or portable"));
  }
}

std::shared_ptr<const Replay> Backend::record_and_keep(const std::function<void()>& calls) {
  std::vector<std::shared_ptr<const void>> kept;
  const ScopedValue keeping(kept_, &kept);
  std::unique_ptr<Replay> replay = record(calls);
  replay->kept = std::move(kept);
  return replay;
}

}  // namespace smalti::detail

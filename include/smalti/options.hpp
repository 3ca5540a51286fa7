// The optional last argument of dense operations.
#pragma once

#include <smalti/operand.hpp>

namespace smalti {

class Options {
 public:
  /// Skips each item of a batch whose flag is zero: nothing of it is read or written. The flags are a vector
  /// of bool or of 1-, 4- or 8-byte integers, which the device reads when the operation runs.
  template <class Flags>
  [[nodiscard]] Options only_where(const Flags& flags) const {
    using Flag = detail::ElementOf<Flags>;
    static_assert(std::is_integral_v<Flag> && sizeof(Flag) != 2,
                  "flags are bool, or integers of 1, 4 or 8 bytes");
    const detail::Dense vector = detail::input<1>(flags);
    Options copy = *this;
    copy.mask_ = {vector.data, vector.rows, vector.row_stride, sizeof(Flag)};
    return copy;
  }

  /// Lets a large float or complex float product on a GPU round its operands to TF32, which keeps 10 bits.
  [[nodiscard]] Options allow_tf32() const {
    Options copy = *this;
    copy.tf32_ = true;
    return copy;
  }

  /// For smalti's own use.
  const detail::Mask& mask() const { return mask_; }
  bool tf32() const { return tf32_; }

 private:
  detail::Mask mask_;
  bool tf32_ = false;
};

/// Short for `Options().only_where(flags)`.
template <class Flags>
Options only_where(const Flags& flags) {
  return Options().only_where(flags);
}
/// Short for `Options().allow_tf32()`.
inline Options allow_tf32() { return Options().allow_tf32(); }

}  // namespace smalti

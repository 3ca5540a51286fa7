// A single value that stays in the device's memory, so that the host need not wait for it.
#pragma once

namespace smalti {

template <class T>
struct OnDevice {
  T* pointer;
};

/// Marks a factor that the device reads, or a result that it writes, when the operation runs.
template <class T>
OnDevice<T> on_device(T* pointer) {
  return {pointer};
}

}  // namespace smalti

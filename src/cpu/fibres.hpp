// Runs the threads of one team on one CPU thread, switching between them at barriers.
#pragma once

#include <ucontext.h>

#include <exception>
#include <memory>
#include <vector>

#include "backend/backend.hpp"

namespace smalti::detail {

/// A team's thread runs until it ends or meets a barrier, and those that wait resume in the order in which
/// they arrived. A thread gets a stack of its own only if another is waiting on the present one, so a kernel
/// with no barrier never switches. A thread that ends early no longer counts, so no barrier can hang.
class Fibres {
 public:
  static constexpr int most_threads = 1024;

  void run(int size, void (*thread)(void*, int), void* context);
  void barrier();
  void** slots() { return slots_.data(); }

 private:
  struct Fibre {
    ucontext_t context;
    Memory stack;  // null for the caller's own
  };

  static void enter(unsigned high, unsigned low);
  void start_threads() noexcept;
  Fibre& idle_fibre();
  void switch_to(Fibre& next);
  /// The fibre that has waited longest, or else the caller's.
  Fibre& next_waiting();

  void (*thread_)(void*, int) = nullptr;
  void* context_ = nullptr;
  int size_ = 0;
  int started_ = 0;
  std::exception_ptr failure_;

  Fibre caller_{};
  Fibre* current_ = &caller_;
  std::vector<std::unique_ptr<Fibre>> fibres_;
  std::vector<Fibre*> idle_;
  std::vector<Fibre*> waiting_;  // a ring
  std::size_t arrivals_ = 0;
  std::size_t departures_ = 0;
  std::vector<void*> slots_;
};

}  // namespace smalti::detail

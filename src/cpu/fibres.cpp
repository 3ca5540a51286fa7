#include "cpu/fibres.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <utility>

namespace smalti::detail {
namespace {

// Twice what a GPU's thread may have. Pages are only taken as they are touched.
constexpr std::size_t stack_bytes = std::size_t{1} << 20U;

/// Unwinds the threads that wait, once one of their team has thrown.
struct Cancelled {};

// Apart, because compilers treat a caller of getcontext as one that may return twice.
[[gnu::noinline]] void initialise(ucontext_t& context) { getcontext(&context); }

Memory allocate_stack() {
  void* pages = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw OutOfMemory("cannot allocate a stack for a thread of a team");
  mprotect(pages, sysconf(_SC_PAGESIZE), PROT_NONE);  // an overflow faults, and does not reach the next stack
  return {pages, [](void* p) { munmap(p, stack_bytes); }};
}

}  // namespace

void Fibres::run(int size, void (*thread)(void*, int), void* context) {
  if (slots_.empty()) {
    slots_.resize(most_threads);
    waiting_.resize(most_threads);
    idle_.reserve(most_threads);
  }
  thread_ = thread;
  context_ = context;
  size_ = size;
  started_ = 0;
  start_threads();
  switch_to(next_waiting());
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Fibres::start_threads() noexcept {
  while (started_ < size_ && !failure_) {
    try {
      thread_(context_, started_++);
    } catch (...) {
      if (!failure_) failure_ = std::current_exception();
    }
  }
}

void Fibres::barrier() {
  Fibre* fresh = started_ < size_ && !failure_ ? &idle_fibre() : nullptr;
  waiting_[arrivals_++ % most_threads] = current_;
  switch_to(fresh != nullptr ? *fresh : next_waiting());
  if (failure_) throw Cancelled{};
}

// makecontext passes nothing wider than an int.
void Fibres::enter(unsigned high, unsigned low) {
  Fibres& self = *reinterpret_cast<Fibres*>(std::uintptr_t{high} << 32U | low);
  for (;;) {
    self.start_threads();
    self.idle_.push_back(self.current_);
    self.switch_to(self.next_waiting());
  }
}

Fibres::Fibre& Fibres::idle_fibre() {
  if (!idle_.empty()) {
    Fibre& fibre = *idle_.back();
    idle_.pop_back();
    return fibre;
  }
  Fibre& fibre = *fibres_.emplace_back(new Fibre{{}, allocate_stack()});
  initialise(fibre.context);
  fibre.context.uc_stack.ss_sp = fibre.stack.get();
  fibre.context.uc_stack.ss_size = stack_bytes;
  const auto address = reinterpret_cast<std::uintptr_t>(this);
  makecontext(&fibre.context, reinterpret_cast<void (*)()>(enter), 2, static_cast<unsigned>(address >> 32U),
              static_cast<unsigned>(address));
  fibre.context.uc_stack = {};  // or the address sanitizer would clear the stack's shadow on every switch
  return fibre;
}

Fibres::Fibre& Fibres::next_waiting() {
  return departures_ == arrivals_ ? caller_ : *waiting_[departures_++ % most_threads];
}

void Fibres::switch_to(Fibre& next) {
  if (&next != current_) swapcontext(&std::exchange(current_, &next)->context, &next.context);
}

void run_team(Fibres& fibres, int size, void (*thread)(void*, int), void* context) {
  fibres.run(size, thread, context);
}
void fibre_barrier(Fibres& fibres) { fibres.barrier(); }
void** fibre_slots(Fibres& fibres) { return fibres.slots(); }

}  // namespace smalti::detail

// What the peers on the CPU share.
#pragma once

#include "peers/peers.hpp"
#include "support/lapack.hpp"

namespace smalti::bench {

/// Calls `body(T{})` for float, double or std::complex, and not at all for half.
template <class Body>
void for_blas_type(ScalarType type, const Body& body) {
  if (type == ScalarType::f32) body(float{});
  if (type == ScalarType::f64) body(double{});
  if (type == ScalarType::c32) body(std::complex<float>{});
  if (type == ScalarType::c64) body(std::complex<double>{});
}

/// A contender that calls `multiply(a, b, c)` for each item, on all of the queue's threads.
template <class T, class Multiply>
Contender item_loop(const std::string& name, const Queue& q, const BatchedGemm& p, Multiply multiply) {
  return {name,
          [threads = q.device().units, p, sizes = std::array{p.a_size(), p.b_size(), p.c_size()}, multiply] {
            const auto range = [&](Index first, Index last) {
              for (Index i = first; i < last; ++i) {
                multiply(static_cast<const T*>(p.a) + i * sizes[0], static_cast<const T*>(p.b) + i * sizes[1],
                         static_cast<T*>(p.c) + i * sizes[2]);
              }
            };
            if (threads == 1 || p.count == 1) return range(0, p.count);
#pragma omp parallel for num_threads(threads)
            for (Index t = 0; t < threads; ++t) range(p.count * t / threads, p.count * (t + 1) / threads);
          }};
}

/// The same with `multiply(item, a, b, c)` for items of mixed shapes.
template <class T, class Multiply>
Contender mixed_loop(const std::string& name, const Queue& q, const std::vector<BatchedGemm>& items,
                     Multiply multiply) {
  return {name, [threads = q.device().units, items, multiply] {
#pragma omp parallel for num_threads(threads) schedule(dynamic, 4)
            for (const BatchedGemm& p : items)
              multiply(p, static_cast<const T*>(p.a), static_cast<const T*>(p.b), static_cast<T*>(p.c));
          }};
}

/// The same with `multiply(i, a, b, c)` for each entry of a stack. A thread takes whole runs.
template <class T, class Multiply>
Contender stack_loop(const std::string& name, const Queue& q, const StackJob& job, const Multiply& multiply) {
  std::vector<Index> runs;
  for (Index i = 0; i <= std::ssize(job.entries); ++i) {
    if (i == 0 || i == std::ssize(job.entries) || job.entries[i].c != job.entries[i - 1].c) runs.push_back(i);
  }
  return {name, [threads = q.device().units, job, runs, multiply] {
#pragma omp parallel for num_threads(threads)
            for (Index run = 1; run < std::ssize(runs); ++run) {
              for (Index i = runs[run - 1]; i < runs[run]; ++i) {
                const auto& e = job.entries[i];
                multiply(i, static_cast<const T*>(job.a) + e.a, static_cast<const T*>(job.b) + e.b,
                         static_cast<T*>(job.c) + e.c);
              }
            }
          }};
}

inline const char* letter(bool transpose) { return transpose ? "T" : "N"; }

}  // namespace smalti::bench

// The host's time for tiny calls through C++, C and Fortran, as a line of JSON for each operation. Takes a
// device's name.
#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <iostream>
#include <map>

#include <smalti/smalti.h>
#include <smalti/smalti.hpp>

// Each repeats one of the `operations` on the three 4 x 4 matrices in `abc`, and gives the last status.
// `ints` has the offsets and columns of a sparse matrix, and room for a status.
extern "C" int call_from_c(smalti_queue* q, int operation, double* abc, int* ints, int calls);
extern "C" int call_from_fortran(smalti_queue* q, int operation, double* abc, int* ints, int calls);

namespace {

using namespace smalti;

constexpr std::array operations{"gemm", "gemv", "ger", "axpy", "copy", "inverse", "spmm"};
constexpr int calls = 200;  // too few to fill a GPU's queue, which would time the device
constexpr int rounds = 301;

void call(const Queue& q, int operation, double* a, int* ints) {
  double* b = a + 16;
  double* c = a + 32;
  const auto square = [](double* data) { return col_major(data, 4, 4); };
  const auto column = [](double* data) { return VectorView(data, 4); };
  switch (operation) {
    case 0: return gemm(q, 1, square(a), square(b), 0, square(c));
    case 1: return gemv(q, 1, square(a), column(b), 0, column(c));
    case 2: return ger(q, 1, column(a), column(b), square(c));
    case 3: return axpy(q, 1, column(a), column(c));
    case 4: return copy(q, square(a), square(c));
    case 5:
      return inverse_batched(q, packed_batch(a, 1, 4, 4), packed_batch(c, 1, 4, 4), VectorView(ints + 9, 1));
    default: return spmm(q, 1, csr(4, 4, 4, ints, ints + 5, a, IndexBase::one), square(b), 0, square(c));
  }
}

void check(smalti_status status) {
  if (status != SMALTI_SUCCESS) throw Error(smalti_last_error());
}

void measure(const Queue& q, smalti_queue* handle, int operation) {
  std::vector<double> values(48);
  for (int i = 0; i < 32; ++i) values[i] = i % 5 == 0 ? 9 : 1 + i % 3;
  Vector<double> memory(q, values);
  Vector<int> integers(q, std::vector{1, 2, 3, 4, 5, 2, 1, 4, 3, 0});
  double* abc = memory.device().data();
  int* ints = integers.device().data();
  std::map<std::string, std::function<void()>> languages{
      {"C++",
       [&] {
         for (int i = 0; i < calls; ++i) call(q, operation, abc, ints);
       }},
      {"C", [&] { check(call_from_c(handle, operation, abc, ints, calls)); }}};
#ifdef SMALTI_HAS_FORTRAN
  languages["Fortran"] = [&] { check(call_from_fortran(handle, operation, abc, ints, calls)); };
#endif

  languages["C++"]();
  const std::vector<double> expected = memory.to_vector(q);
  std::map<std::string, std::vector<double>> times;
  for (int round = 0; round < rounds; ++round) {
    for (const auto& [language, run] : languages) {
      scale(q, 0, VectorView(abc + 32, 16));
      q.wait();
      const auto start = std::chrono::steady_clock::now();
      run();
      times[language].push_back(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
      check(smalti_queue_wait(handle));
      if (expected == values || memory.to_vector(q) != expected)
        throw Error(std::string(operations.at(operation)) + " through " + language + " is wrong");
    }
  }
  std::cout << R"({"device":")" << q.device().name << R"(","op":")" << operations.at(operation) << '"';
  for (auto& [language, seconds] : times) {
    std::ranges::sort(seconds);
    std::cout << ",\"" << language << "\":" << seconds[rounds / 2] / calls;
  }
  std::cout << "}\n";
}

}  // namespace

int main(int argc, char** argv) try {
  const char* device = argc > 1 ? argv[1] : "cpu";
  const Queue q = Queue::named(device);
  smalti_queue* handle = nullptr;
  check(smalti_queue_named(device, 0, &handle));
  for (int operation = 0; operation < std::ssize(operations); ++operation) measure(q, handle, operation);
  smalti_queue_destroy(&handle);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}

// What the tests of the C interface share. Their arrays are in pinned memory, which the host and the device
// both reach.
#pragma once

#include <math.h>
#include <stdio.h>
#include <string.h>

#include <smalti/smalti.h>

extern smalti_queue* q;

/// A copy that lasts until the program ends.
void* place(const void* values, size_t bytes);
#define PLACED(type, ...) ((type*)place((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})))
#define DOUBLES(...) PLACED(double, __VA_ARGS__)

void expect(int holds, const char* text, const char* file, int line);
#define EXPECT(condition) expect(condition, #condition, __FILE__, __LINE__)
#define SUCCEEDS(call) EXPECT((call) == SMALTI_SUCCESS)
#define FAILS(call, status, words) EXPECT((call) == (status) && strstr(smalti_last_error(), words) != nullptr)

/// Waits for the queue first. A NaN is close to nothing.
int are_close(const double* found, const double* expected, size_t count);
#define HOLDS(found, ...) \
  EXPECT(are_close(found, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double)))

static inline smalti_array vector(const double* data, int64_t size) {
  return smalti_vector(SMALTI_FLOAT64, data, size, 1);
}
static inline smalti_array ints(const int32_t* data, int64_t size) {
  return smalti_vector(SMALTI_INT32, data, size, 1);
}
/// Column-major and packed.
static inline smalti_array matrix(const double* data, int64_t rows, int64_t cols) {
  return smalti_col_major(SMALTI_FLOAT64, data, rows, cols, rows);
}

void test_dense();
void test_sparse();

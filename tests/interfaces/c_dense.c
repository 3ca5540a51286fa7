// Each dense function of the C interface, on cases whose results are known.
#include "c_support.h"

#define ONE smalti_real(1)
#define ZERO smalti_real(0)

static void test_products() {
  const smalti_array a = matrix(DOUBLES(1, 2, 3, 4, 5, 6), 2, 3);
  double* c = DOUBLES(NAN, NAN, NAN, NAN);
  SUCCEEDS(smalti_gemm(q, ONE, a, smalti_transposed(a), ZERO, matrix(c, 2, 2), nullptr));
  HOLDS(c, 35, 44, 44, 56);
  double* r = DOUBLES(0, 0, 0, 0);
  SUCCEEDS(smalti_gemm_into(q, smalti_on_device(SMALTI_FLOAT64, DOUBLES(3)), a, smalti_transposed(a),
                            smalti_real(-1), matrix(c, 2, 2), matrix(r, 2, 2), nullptr));
  HOLDS(r, 70, 88, 88, 112);
  double* y = DOUBLES(1, -1, 1);
  SUCCEEDS(smalti_gemv(q, ONE, smalti_row_major(SMALTI_FLOAT64, a.data, 2, 3, 3), vector(DOUBLES(1, 0, 1), 3),
                       ONE, smalti_vector(SMALTI_FLOAT64, y, 2, 2), nullptr));
  HOLDS(y, 5, -1, 11);

  const smalti_array i = smalti_vector(SMALTI_COMPLEX128, DOUBLES(0, 1), 1, 1);
  double* z = DOUBLES(0, 0);
  const smalti_array product = smalti_vector(SMALTI_COMPLEX128, z, 1, 1);
  SUCCEEDS(smalti_ger(q, smalti_complex(2, 3), i, smalti_conjugated(i), product, nullptr));
  HOLDS(z, 2, 3);

  FAILS(smalti_gemm(q, ONE, a, a, ZERO, matrix(c, 2, 2), nullptr), SMALTI_INVALID_ARGUMENT, "b has 2 rows");
  FAILS(smalti_gemm(q, ONE, a, i, ZERO, a, nullptr), SMALTI_WRONG_TYPE,
        "b is complex128; it must be float64");
  FAILS(smalti_scale(q, smalti_complex(0, 1), matrix(c, 2, 2)), SMALTI_WRONG_TYPE, "alpha");
  FAILS(smalti_scale(q, smalti_on_device(SMALTI_FLOAT32, c), a), SMALTI_WRONG_TYPE, "alpha is float32");
  FAILS(smalti_scale(q, ONE, smalti_conjugated(product)), SMALTI_INVALID_ARGUMENT, "x is conjugated");
  FAILS(smalti_scale(q, ONE, smalti_vector(99, c, 1, 1)), SMALTI_WRONG_TYPE, "unknown type 99");
  FAILS(smalti_axpy(q, ONE, vector(c, 3), vector(c + 1, 3)), SMALTI_INVALID_ARGUMENT, "shares memory");
  HOLDS(c, 35, 44, 44, 56);
}

static void test_batches() {
  const double* a = DOUBLES(1, 2, 3);
  double* c = DOUBLES(-1, -1, -1);
  const smalti_array one = matrix(nullptr, 1, 1), as = smalti_batch(matrix(a, 1, 1), 3, 1);
  const smalti_options options = {.mask = smalti_vector(SMALTI_INT8, PLACED(int8_t, 1, 0, 1), 3, 1)};
  SUCCEEDS(smalti_gemm(q, smalti_per_item(vector(DOUBLES(10, 20, 30), 3)), as, as, ZERO,
                       smalti_pointer_batch(PLACED(double*, c + 2, c + 1, c), 3, one), &options));
  HOLDS(c, 270, -1, 10);

  double* d = DOUBLES(0, 0, 0, 0, 0);
  const smalti_array columns[] = {vector(a, 2), vector(a + 2, 1)};
  const smalti_array squares[] = {matrix(d, 2, 2), matrix(d + 4, 1, 1)};
  smalti_mixed_batch *x = nullptr, *outer = nullptr;
  SUCCEEDS(smalti_mixed_batch_create(q, SMALTI_FLOAT64, columns, 2, &x));
  SUCCEEDS(smalti_mixed_batch_create(q, SMALTI_FLOAT64, squares, 2, &outer));
  SUCCEEDS(smalti_gemm(q, ONE, smalti_mixed(x), smalti_transposed(smalti_mixed(x)), ZERO, smalti_mixed(outer),
                       nullptr));
  HOLDS(d, 1, 2, 2, 4, 9);
  FAILS(smalti_norm(q, smalti_mixed(x), SMALTI_TO_HOST, d), SMALTI_INVALID_ARGUMENT, "x is a batch");
  smalti_mixed_batch_destroy(&x);
  smalti_mixed_batch_destroy(&outer);
  FAILS(smalti_mixed_batch_create(q, SMALTI_FLOAT32, columns, 2, &x), SMALTI_WRONG_TYPE, "an item");
}

static void test_elementwise() {
  double* x = DOUBLES(0, 0);
  const uint16_t* halves = PLACED(uint16_t, 0x3c00, 0x4000);  // 1 and 2
  SUCCEEDS(smalti_copy(q, smalti_vector(SMALTI_FLOAT16, halves, 2, 1), vector(x, 2), nullptr));
  SUCCEEDS(smalti_axpy(q, smalti_real(2), vector(DOUBLES(1, 1), 2), vector(x, 2)));
  HOLDS(x, 3, 4);
  double on_host = 0;
  double* on_device = DOUBLES(0);
  SUCCEEDS(
      smalti_dot(q, vector(x, 2), smalti_vector(SMALTI_FLOAT64, x + 1, 2, -1), SMALTI_TO_HOST, &on_host));
  EXPECT(on_host == 24);
  SUCCEEDS(smalti_norm(q, vector(x, 2), SMALTI_TO_DEVICE, on_device));
  HOLDS(on_device, 5);
  FAILS(smalti_norm(q, vector(x, 2), SMALTI_TO_HOST, nullptr), SMALTI_INVALID_ARGUMENT, "the result is null");
}

static void test_lu(int base) {
  double* a = DOUBLES(1, 2, 3, 4);
  double *log_of_det = DOUBLES(0), *sign = DOUBLES(0);
  int32_t *pivots = PLACED(int32_t, -1, -1), *status = PLACED(int32_t, -1, -1);
  const smalti_lu_options options = {vector(log_of_det, 1), vector(sign, 1), 0};
  SUCCEEDS(smalti_lu(q, matrix(a, 2, 2), ints(pivots, 2), base, ints(status, 1), &options));
  HOLDS(log_of_det, log(2));
  HOLDS(sign, -1);
  EXPECT(status[0] == 0 && pivots[0] == 1 + base && pivots[1] == 1 + base);
  double* b = DOUBLES(7, 10, 5, 11);
  SUCCEEDS(smalti_lu_solve(q, SMALTI_AS_STORED, matrix(a, 2, 2), ints(pivots, 2), base, vector(b, 2)));
  SUCCEEDS(smalti_lu_solve(q, SMALTI_AS_TRANSPOSE, matrix(a, 2, 2), ints(pivots, 2), base, vector(b + 2, 2)));
  HOLDS(b, 1, 2, 1, 2);
  FAILS(smalti_lu(q, matrix(a, 2, 2), ints(pivots, 2), 2, ints(status, 1), nullptr), SMALTI_INVALID_ARGUMENT,
        "the base is 2");
  FAILS(smalti_lu(q, matrix(a, 2, 2), vector(b, 2), base, ints(status, 1), nullptr), SMALTI_WRONG_TYPE,
        "pivots");

  double* two = DOUBLES(1, 2, 3, 4, 1, 1, 1, 1);
  const smalti_array batch = smalti_batch(matrix(two, 2, 2), 2, 4);
  SUCCEEDS(smalti_inverse(q, batch, batch, ints(status, 2), nullptr));
  HOLDS(two, -2, 1, 1.5, -0.5);
  EXPECT(status[0] == 0 && status[1] == 2 && isnan(two[4]));
}

static void test_stacks(int base) {
  const smalti_array pool = vector(DOUBLES(1, 2, 3, 4), 4);
  double* c = DOUBLES(0, 0);
  const int64_t entries[] = {base, 2 + base, 1 + base, base, base, 1 + base};
  smalti_stack stack = smalti_host_stack(1, 1, 2, smalti_col_major(SMALTI_INT64, entries, 3, 2, 3));
  stack.base = base;
  SUCCEEDS(smalti_multiply_stack(q, ONE, stack, pool, pool, vector(c, 2)));
  HOLDS(c, 0, 16);
  FAILS(smalti_multiply_stack(q, ONE, stack, pool, pool, vector(c, 1)), SMALTI_INVALID_ARGUMENT, "entry 0");

  smalti_stack_plan* plan = nullptr;
  stack.entries = smalti_col_major(SMALTI_INT32, PLACED(int32_t, 1, 1, 1, 3 + base, 1 + base, base), 6, 1, 6);
  stack.on_device = 1;
  SUCCEEDS(smalti_stack_plan_create(q, stack, &plan));
  SUCCEEDS(smalti_multiply_stack(q, smalti_real(2), smalti_planned_stack(plan), pool, pool, vector(c, 2)));
  HOLDS(c, 16, 16);
  smalti_stack_plan_destroy(&plan);
  stack.entries.rows = 4;
  FAILS(smalti_stack_plan_create(q, stack, &plan), SMALTI_INVALID_ARGUMENT, "3 or 6");

  double *blocks = DOUBLES(9, 1, 2, 2, 4, 0, 0), *norm = DOUBLES(0);
  const smalti_array offsets = smalti_vector(SMALTI_INT64, PLACED(int64_t, 1 + base), 1, 1), absent = {};
  SUCCEEDS(smalti_block_norms(q, 4, absent, offsets, base, vector(blocks, 7), vector(norm, 1)));
  HOLDS(norm, 5);
  SUCCEEDS(smalti_block_norms(q, 0, ints(PLACED(int32_t, 3), 1), offsets, base, vector(blocks, 7),
                              vector(norm, 1)));
  HOLDS(norm, 3);
  SUCCEEDS(smalti_transpose_blocks(q, 2, 3, offsets, base, vector(blocks, 7)));
  HOLDS(blocks, 9, 1, 2, 0, 2, 4, 0);
  const smalti_status early =
      smalti_transpose_blocks(q, 2, 3, ints(PLACED(int32_t, base - 1), 1), base, vector(blocks, 7));
  FAILS(early != SMALTI_SUCCESS ? early : smalti_queue_wait(q), SMALTI_INVALID_ARGUMENT, "not within");
}

static void test_tuning() {
  smalti_tuning_result result = {0};
  const char* path = nullptr;
  EXPECT(smalti_tuning_table_path(q, &path) == SMALTI_SUCCESS && path != nullptr);
  smalti_device device = {0};
  SUCCEEDS(smalti_queue_device(q, &device));
  const smalti_status tuned = smalti_tune(q, "c-tuning.json", SMALTI_FLOAT64, 4, 4, 4, 0, 0.01, &result);
  if (device.kind == SMALTI_DEVICE_CPU || device.kind == SMALTI_DEVICE_CUDA) {
    SUCCEEDS(tuned);
    EXPECT(result.candidates > 0 && result.tuned_gflops > 0 && remove("c-tuning.json") == 0);
  } else {
    FAILS(tuned, SMALTI_INVALID_ARGUMENT, "no parameters");
  }
}

void test_dense() {
  test_products();
  test_batches();
  test_elementwise();
  for (int base = 0; base <= 1; ++base) {
    test_lu(base);
    test_stacks(base);
  }
  test_tuning();
}

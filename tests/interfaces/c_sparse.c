// Each sparse, block-sparse and file function of the C interface, on cases whose results are known.
#include "c_support.h"

#define ONE smalti_real(1)
#define ZERO smalti_real(0)

/// [[2, 0], [1, 1]], counted from 1, with indices of both widths.
static smalti_sparse lower() {
  return smalti_csr(2, 2, smalti_vector(SMALTI_INT64, PLACED(int64_t, 1, 2, 4), 3, 1),
                    ints(PLACED(int32_t, 1, 1, 2), 3), vector(DOUBLES(2, 1, 1), 3), 1);
}

static void test_spmm() {
  smalti_sparse a = lower();
  const smalti_array x = vector(DOUBLES(1, 2), 2);
  double* y = DOUBLES(NAN, NAN);
  SUCCEEDS(smalti_spmm(q, ONE, a, x, ZERO, vector(y, 2)));
  HOLDS(y, 2, 3);
  smalti_spmm_plan* plan = nullptr;
  a.reading = SMALTI_AS_TRANSPOSE;
  SUCCEEDS(smalti_spmm_plan_create(q, a, &plan));
  SUCCEEDS(smalti_spmm_plan_set_values(q, plan, vector(DOUBLES(4, 2, 2), 3)));
  SUCCEEDS(smalti_spmm(q, ONE, smalti_planned(plan), x, ONE, vector(y, 2)));
  HOLDS(y, 10, 7);
  FAILS(smalti_spmm_plan_set_values(q, plan, smalti_vector(SMALTI_FLOAT32, y, 3, 1)), SMALTI_WRONG_TYPE,
        "values is float32");
  smalti_spmm_plan_destroy(&plan);
  a.values.rows = 2;
  FAILS(smalti_spmm(q, ONE, a, x, ZERO, vector(y, 2)), SMALTI_INVALID_ARGUMENT,
        "a has 2 values, but needs 3");
  a.rows = 3;
  FAILS(smalti_spmm(q, ONE, a, x, ZERO, vector(y, 2)), SMALTI_INVALID_ARGUMENT,
        "a has 3 offsets, but needs 4");
}

static void test_triangular() {
  smalti_triangular* solver = nullptr;
  smalti_triangular_facts facts;
  double* x = DOUBLES(2, 3);
  SUCCEEDS(smalti_triangular_create(q, lower(), SMALTI_LOWER, 0, SMALTI_DEFAULT_SOLVES, &solver));
  SUCCEEDS(smalti_triangular_solve(q, solver, vector(x, 2), vector(x, 2)));
  HOLDS(x, 1, 2);
  EXPECT(smalti_triangular_info(q, solver, &facts) == SMALTI_SUCCESS && facts.size == 2 && facts.levels == 2);
  const smalti_status early = smalti_triangular_set_values(q, solver, vector(DOUBLES(2, 1, 0), 3));
  FAILS(early != SMALTI_SUCCESS ? early : smalti_queue_wait(q), SMALTI_SINGULAR_MATRIX, "row 1");
  EXPECT(smalti_last_singular_row() == 1);
  smalti_triangular_destroy(&solver);
  FAILS(smalti_triangular_solve(q, solver, vector(x, 2), vector(x, 2)), SMALTI_INVALID_ARGUMENT, "is null");
  EXPECT(smalti_last_singular_row() == -1);

  smalti_sparse transpose = lower();
  transpose.reading = SMALTI_AS_TRANSPOSE;
  SUCCEEDS(smalti_triangular_create(q, transpose, SMALTI_UPPER, 1, 0, &solver));
  SUCCEEDS(smalti_triangular_solve(q, solver, vector(x, 2), vector(x, 2)));
  HOLDS(x, -1, 2);
  smalti_triangular_destroy(&solver);
}

static int apply_ilu(smalti_queue* on, smalti_array r, smalti_array z, void* ilu) {
  return smalti_ilu_apply(on, ilu, SMALTI_AS_STORED, r, z);
}
static int interrupt(int64_t iterations, double residual, void* context) {
  return iterations >= 0 && residual >= 0 && context != nullptr;
}

static void test_ilu_and_krylov() {
  const smalti_sparse a = smalti_csr(2, 2, ints(PLACED(int32_t, 0, 2, 4), 3),
                                     ints(PLACED(int32_t, 0, 1, 0, 1), 4), vector(DOUBLES(4, 1, 1, 3), 4), 0);
  const smalti_array b = vector(DOUBLES(6, 7), 2);
  smalti_ilu* ilu = nullptr;
  SUCCEEDS(smalti_ilu_create(q, a, 0, 0, SMALTI_DEFAULT_SOLVES, &ilu));
  smalti_krylov_result result;
  for (int method = SMALTI_CG; method <= SMALTI_GMRES; ++method) {
    smalti_krylov_options options = smalti_krylov_defaults();
    options.ilu = method == SMALTI_BICGSTAB ? ilu : nullptr;
    options.precondition = method == SMALTI_GMRES ? apply_ilu : nullptr;
    options.context = ilu;
    double* x = DOUBLES(0, 0);
    SUCCEEDS(smalti_krylov(q, method, a, b, vector(x, 2), &options, &result));
    EXPECT(result.converged && result.iterations == (method == SMALTI_CG ? 2 : 1));
    HOLDS(x, 1, 2);
    options.progress = interrupt;
    FAILS(smalti_krylov(q, method, a, b, vector(DOUBLES(0, 0), 2), &options, &result), SMALTI_CALLBACK_FAILED,
          "progress returned 1");
  }

  double *z = DOUBLES(0, 0), factors_on_host[4];
  smalti_sparse factors;
  int64_t bytes = 0;
  SUCCEEDS(smalti_ilu_set_values(q, ilu, vector(DOUBLES(2, 1, 2, 3), 4)));
  SUCCEEDS(smalti_ilu_apply(q, ilu, SMALTI_AS_TRANSPOSE, b, vector(z, 2)));
  HOLDS(z, 1, 2);
  EXPECT(smalti_ilu_info(ilu, &factors, &bytes) == SMALTI_SUCCESS && bytes > 0);
  SUCCEEDS(smalti_transfer(q, factors.values, vector(factors_on_host, 4)));
  HOLDS(factors_on_host, 2, 1, 1, 2);
  smalti_ilu_destroy(&ilu);
}

static const double* dense_of(const smalti_blocks* a) {
  double* all = DOUBLES(NAN, NAN, NAN, NAN);
  SUCCEEDS(smalti_blocks_to_dense(q, a, matrix(all, 2, 2)));
  return all;
}

static void test_blocks() {
  const int32_t ones[] = {1, 1}, positions[] = {1, 2};
  const smalti_array sizes = ints(ones, 2);
  smalti_blocks *l = nullptr, *u = nullptr, *c = nullptr, *floats = nullptr;
  smalti_blocks_plan* plan = nullptr;
  SUCCEEDS(smalti_blocks_from_csr(q, sizes, sizes, lower(), &l));
  SUCCEEDS(smalti_blocks_from_list(q, sizes, sizes, smalti_col_major(SMALTI_INT32, positions, 2, 1, 2), 1,
                                   vector(DOUBLES(3), 1), &u));
  SUCCEEDS(smalti_blocks_product(q, l, SMALTI_AS_STORED, u, SMALTI_AS_STORED, 4, &c));
  HOLDS(dense_of(c), 0, 0, 6, 0);
  smalti_blocks_options options = {.keep_pattern = 1};
  SUCCEEDS(smalti_blocks_multiply(q, ONE, l, SMALTI_AS_STORED, l, SMALTI_AS_TRANSPOSE, ONE, c, &options));
  HOLDS(dense_of(c), 0, 0, 8, 0);
  int64_t count = 0;
  SUCCEEDS(smalti_blocks_plan_create(q, l, SMALTI_AS_STORED, l, SMALTI_AS_STORED, &plan));
  EXPECT(smalti_blocks_plan_count(plan, &count) == SMALTI_SUCCESS && count == 3);
  options = (smalti_blocks_options){.plan = plan};
  SUCCEEDS(smalti_blocks_multiply(q, ONE, l, SMALTI_AS_STORED, l, SMALTI_AS_STORED, ZERO, c, &options));
  SUCCEEDS(smalti_blocks_add(q, ONE, u, SMALTI_AS_STORED, ONE, c));
  SUCCEEDS(smalti_blocks_add_to_diagonal(q, smalti_real(-1), c));
  SUCCEEDS(smalti_blocks_scale(q, smalti_real(2), c));
  SUCCEEDS(smalti_blocks_filter(q, 0.5, c));
  HOLDS(dense_of(c), 6, 6, 6, 0);
  smalti_blocks_facts facts;
  EXPECT(smalti_blocks_info(c, &facts) == SMALTI_SUCCESS && facts.rows == 2 && facts.block_rows.rows == 3);

  double numbers[7];
  SUCCEEDS(smalti_blocks_from_dense(
      q, sizes, sizes, smalti_col_major(SMALTI_FLOAT32, PLACED(float, 3, 0, 0, 4), 2, 2, 2), &floats));
  SUCCEEDS(smalti_blocks_trace(q, floats, numbers));
  SUCCEEDS(smalti_blocks_norm(q, floats, numbers + 2));
  SUCCEEDS(smalti_blocks_dot(q, l, SMALTI_AS_TRANSPOSE, u, SMALTI_AS_STORED, numbers + 3));
  SUCCEEDS(smalti_blocks_gershgorin_bounds(q, floats, numbers + 5, numbers + 6));
  HOLDS(numbers, 7, 0, 5, 3, 0, 3, 4);
  FAILS(smalti_blocks_add(q, ONE, floats, SMALTI_AS_STORED, ONE, c), SMALTI_WRONG_TYPE, "a is float32");

  int64_t offsets[3];
  int32_t columns[3];
  smalti_sparse to =
      smalti_csr(2, 2, smalti_vector(SMALTI_INT64, offsets, 3, 1), ints(columns, 3), vector(numbers, 3), 1);
  smalti_blocks_destroy(&c);
  SUCCEEDS(smalti_blocks_copy(q, l, SMALTI_AS_TRANSPOSE, &c));
  SUCCEEDS(smalti_blocks_to_csr(q, c, to));
  EXPECT(offsets[0] == 1 && offsets[1] == 3 && offsets[2] == 4 && columns[0] == 1 && columns[2] == 2);
  HOLDS(numbers, 2, 1, 1);
  FAILS(smalti_blocks_to_csr(q, u, to), SMALTI_INVALID_ARGUMENT, "to has 3 entries, but needs 1");
  smalti_blocks_plan_destroy(&plan);
  smalti_blocks* all[] = {l, u, c, floats};
  for (int i = 0; i < 4; ++i) smalti_blocks_destroy(&all[i]);
}

static void test_files() {
  const char* path = "c-matrix.mtx.gz";
  smalti_file* file = nullptr;
  smalti_sparse sparse;
  smalti_array dense;
  SUCCEEDS(smalti_write_csr(path, lower()));
  SUCCEEDS(smalti_read_dense(path, SMALTI_NONE, &dense, &file));
  HOLDS(dense.data, 2, 1, 0, 1);
  SUCCEEDS(smalti_write_dense(path, smalti_transposed(dense)));
  smalti_file_destroy(&file);
  SUCCEEDS(smalti_read_csr(path, SMALTI_COMPLEX128, 1, &sparse, &file));
  HOLDS(sparse.values.data, 2, 0, 1, 0, 0, 0, 1, 0);
  EXPECT(((const int64_t*)sparse.offsets.data)[2] == 5 && ((const int32_t*)sparse.columns.data)[1] == 2);
  smalti_file_destroy(&file);

  FILE* text = fopen(path, "w");
  EXPECT(text != nullptr && fputs("5\n13\n", text) >= 0 && fclose(text) == 0);
  SUCCEEDS(smalti_read_block_sizes(path, &dense, &file));
  EXPECT(dense.rows == 2 && ((const int64_t*)dense.data)[1] == 13);
  smalti_file_destroy(&file);
  EXPECT(remove(path) == 0);
  FAILS(smalti_read_csr(path, SMALTI_NONE, 0, &sparse, &file), SMALTI_FILE_ERROR, path);
  sparse = lower();
  sparse.base = 0;
  FAILS(smalti_write_csr(path, sparse), SMALTI_INVALID_ARGUMENT, "offsets[0] is 1");
}

void test_sparse() {
  test_spmm();
  test_triangular();
  test_ilu_and_krylov();
  test_blocks();
  test_files();
}

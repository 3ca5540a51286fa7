// The C side of calls.cpp.
#include <smalti/smalti.h>

static smalti_array square(const double* data) { return smalti_col_major(SMALTI_FLOAT64, data, 4, 4, 4); }
static smalti_array column(const double* data) { return smalti_vector(SMALTI_FLOAT64, data, 4, 1); }
static smalti_array integers(const int* data, int size) { return smalti_vector(SMALTI_INT32, data, size, 1); }

static smalti_status call(smalti_queue* q, int operation, double* a, int* ints) {
  const double* b = a + 16;
  double* c = a + 32;
  switch (operation) {
    case 0: return smalti_gemm(q, smalti_real(1), square(a), square(b), smalti_real(0), square(c), nullptr);
    case 1: return smalti_gemv(q, smalti_real(1), square(a), column(b), smalti_real(0), column(c), nullptr);
    case 2: return smalti_ger(q, smalti_real(1), column(a), column(b), square(c), nullptr);
    case 3: return smalti_axpy(q, smalti_real(1), column(a), column(c));
    case 4: return smalti_copy(q, square(a), square(c), nullptr);
    case 5: return smalti_inverse(q, square(a), square(c), integers(ints + 9, 1), nullptr);
    default:
      return smalti_spmm(q, smalti_real(1),
                         smalti_csr(4, 4, integers(ints, 5), integers(ints + 5, 4), column(a), 1), square(b),
                         smalti_real(0), square(c));
  }
}

int call_from_c(smalti_queue* q, int operation, double* abc, int* ints, int calls) {
  smalti_status status = SMALTI_SUCCESS;
  for (int i = 0; i < calls; ++i) status = call(q, operation, abc, ints);
  return status;
}

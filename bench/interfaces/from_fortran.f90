! The Fortran side of calls.cpp, through the forms on ordinary arrays.
integer(c_int) function call_from_fortran(q, operation, abc, ints, calls) bind(c) result(status)
  use, intrinsic :: iso_c_binding, only: c_double, c_int
  use smalti
  implicit none
  type(smalti_queue), value :: q
  integer(c_int), value :: operation, calls
  real(c_double), target, intent(inout) :: abc(4, 4, 3)
  integer(c_int), target, intent(inout) :: ints(10)
  real(c_double), parameter :: one = 1, zero = 0
  integer :: i
  status = smalti_success
  do i = 1, calls
    select case (operation)
    case (0)
      status = smalti_gemm(q, one, abc(:, :, 1), abc(:, :, 2), zero, abc(:, :, 3))
    case (1)
      status = smalti_gemv(q, one, abc(:, :, 1), abc(:, 1, 2), zero, abc(:, 1, 3))
    case (2)
      status = smalti_ger(q, one, abc(:, 1, 1), abc(:, 1, 2), abc(:, :, 3))
    case (3)
      status = smalti_axpy(q, one, abc(:, 1, 1), abc(:, 1, 3))
    case (4)
      status = smalti_copy(q, abc(:, :, 1), abc(:, :, 3))
    case (5)
      status = smalti_inverse(q, abc(:, :, 1:1), abc(:, :, 3:3), ints(10:10))
    case default
      status = smalti_spmm(q, one, smalti_csr(4, 4, ints(1:5), ints(6:9), abc(:, 1, 1)), abc(:, :, 2), zero, abc(:, :, 3))
    end select
  end do
end function

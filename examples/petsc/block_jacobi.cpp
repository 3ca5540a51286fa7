// smalti's ILU(0) as the local solve of PETSc's block Jacobi. PETSc spreads the matrix and the Krylov method
// over the ranks, and each rank factors and applies its own diagonal block on its own device.
//
//     mpirun -n 2 ./block-jacobi
//
// It solves a convection-diffusion problem with PETSc's own ILU(0) and with smalti's, and fails unless both
// take the same iterations, to within 2.
#include <petscksp.h>

#include <cstdlib>
#include <optional>

#include <smalti/smalti.hpp>

namespace {

/// A local block's preconditioner. PETSc's arrays are on the host here, so they are copied to the device and
/// back.
class LocalIlu {
 public:
  explicit LocalIlu(int local_rank) : q_(smalti::Queue::best(local_rank)) {}

  /// PETSc calls this whenever the values have changed. The pattern is analysed only if that has changed too.
  PetscErrorCode set_up(Mat block) {
    PetscInt rows = 0;
    const PetscInt* offsets = nullptr;
    const PetscInt* columns = nullptr;
    const PetscScalar* values = nullptr;
    PetscBool done = PETSC_FALSE;
    PetscObjectState pattern = 0;
    PetscCall(MatGetNonzeroState(block, &pattern));
    PetscCall(MatGetRowIJ(block, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &columns, &done));
    PetscCheck(done, PETSC_COMM_SELF, PETSC_ERR_SUP, "the block must be an AIJ matrix");
    PetscCall(MatSeqAIJGetArrayRead(block, &values));
    const PetscInt entries = offsets[rows];
    const auto device_values = upload(values, entries);
    if (ilu_ && pattern == pattern_) {
      ilu_->set_values(q_, device_values);
    } else {
      const auto device_offsets = upload(offsets, rows + 1);
      const auto device_columns = upload(columns, entries);
      ilu_.emplace(q_,
                   smalti::csr(rows, rows, entries, device_offsets.const_device().data(),
                               device_columns.const_device().data(), device_values.const_device().data()));
      work_ = smalti::Vector<PetscScalar>(q_, rows);
      pattern_ = pattern;
    }
    q_.wait();
    PetscCall(MatSeqAIJRestoreArrayRead(block, &values));
    return MatRestoreRowIJ(block, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &columns, &done);
  }

  PetscErrorCode apply(Vec r, Vec z) {
    const PetscScalar* from = nullptr;
    PetscScalar* to = nullptr;
    PetscCall(VecGetArrayRead(r, &from));
    PetscCall(VecGetArrayWrite(z, &to));
    q_.copy(from, work_.size(), work_.device().data());
    ilu_->apply(q_, work_, work_);
    q_.copy(work_.const_device().data(), work_.size(), to);
    q_.wait();
    PetscCall(VecRestoreArrayWrite(z, &to));
    return VecRestoreArrayRead(r, &from);
  }

 private:
  template <class T>
  smalti::Vector<T> upload(const T* data, PetscInt count) const {
    return {q_, std::vector<T>(data, data + count)};
  }

  smalti::Queue q_;
  std::optional<smalti::Ilu0<PetscScalar>> ilu_;
  smalti::Vector<PetscScalar> work_;
  PetscObjectState pattern_ = 0;
};

/// Runs a step on the shell's LocalIlu. No exception may pass through PETSc.
template <class Step>
PetscErrorCode on_shell(PC pc, const Step& step) try {
  LocalIlu* ilu = nullptr;
  PetscCall(PCShellGetContext(pc, &ilu));
  return step(*ilu);
} catch (const std::exception& error) {
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_LIB, "smalti: %s", error.what());
}

PetscErrorCode use_smalti(PC pc, LocalIlu& ilu) {
  PetscCall(PCSetType(pc, PCSHELL));
  PetscCall(PCShellSetContext(pc, &ilu));
  PetscCall(PCShellSetSetUp(pc, [](PC shell) -> PetscErrorCode {
    Mat block = nullptr;
    PetscCall(PCGetOperators(shell, nullptr, &block));
    return on_shell(shell, [&](LocalIlu& own) { return own.set_up(block); });
  }));
  return PCShellSetApply(pc, [](PC shell, Vec r, Vec z) {
    return on_shell(shell, [&](LocalIlu& own) { return own.apply(r, z); });
  });
}

PetscErrorCode assemble(PetscInt side, Mat* a) {
  PetscInt first = 0;
  PetscInt last = 0;
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, side * side, side * side, 5, nullptr,
                         2, nullptr, a));
  PetscCall(MatGetOwnershipRange(*a, &first, &last));
  for (PetscInt row = first; row < last; ++row) {  // PETSc skips the negative columns
    const PetscInt columns[] = {row - side, row % side > 0 ? row - 1 : -1, row,
                                row % side < side - 1 ? row + 1 : -1,
                                row + side < side * side ? row + side : -1};
    const PetscScalar values[] = {-1.1, -1.2, 4, -0.8, -0.9};
    PetscCall(MatSetValues(*a, 1, &row, 5, columns, values, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(*a, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(*a, MAT_FINAL_ASSEMBLY);
}

/// Solves, changes the values, and solves again. Without `ilu`, the blocks get PETSc's own ILU(0).
PetscErrorCode count_iterations(LocalIlu* ilu, PetscInt (&iterations)[2]) {
  Mat a = nullptr;
  Vec x = nullptr;
  Vec b = nullptr;
  KSP solver = nullptr;
  PC outer = nullptr;
  PetscCall(assemble(200, &a));
  PetscCall(MatCreateVecs(a, &x, &b));
  PetscCall(VecSet(b, 1));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
  PetscCall(KSPSetOperators(solver, a, a));
  PetscCall(KSPSetTolerances(solver, 1e-8, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(KSPGetPC(solver, &outer));
  PetscCall(PCSetType(outer, PCBJACOBI));
  PetscCall(KSPSetUp(solver));
  if (ilu != nullptr) {
    KSP* blocks = nullptr;
    PC inner = nullptr;
    PetscCall(PCBJacobiGetSubKSP(outer, nullptr, nullptr, &blocks));
    PetscCall(KSPGetPC(blocks[0], &inner));
    PetscCall(use_smalti(inner, *ilu));
  }
  for (PetscInt& count : iterations) {
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    PetscCall(KSPSolve(solver, b, x));
    PetscCall(KSPGetConvergedReason(solver, &reason));
    PetscCheck(reason > 0, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED, "no convergence");
    PetscCall(KSPGetIterationNumber(solver, &count));
    PetscCall(MatShift(a, 0.1));
  }
  PetscCall(KSPDestroy(&solver));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  return MatDestroy(&a);
}

}  // namespace

int main(int argc, char** argv) {
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  MPI_Comm node = MPI_COMM_NULL;
  int local_rank = 0;
  PetscCallMPI(MPI_Comm_split_type(PETSC_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Comm_rank(node, &local_rank));
  PetscCallMPI(MPI_Comm_free(&node));

  PetscInt theirs[2] = {};
  PetscInt ours[2] = {};
  LocalIlu ilu(local_rank);
  PetscCall(count_iterations(nullptr, theirs));
  PetscCall(count_iterations(&ilu, ours));
  bool agree = true;
  for (int i = 0; i < 2; ++i) {
    PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                          "%" PetscInt_FMT " iterations with PETSc's ILU(0), %" PetscInt_FMT
                          " with smalti's\n",
                          theirs[i], ours[i]));
    agree = agree && std::abs(theirs[i] - ours[i]) <= 2;
  }
  PetscCall(PetscFinalize());
  return agree ? 0 : 1;
}

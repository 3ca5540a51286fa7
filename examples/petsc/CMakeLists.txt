# A project of its own, which finds an installed smalti, MPI and PETSc.
cmake_minimum_required(VERSION 4.4)
project(smalti_petsc LANGUAGES C CXX)

find_package(smalti 0.1 REQUIRED)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PETSC REQUIRED IMPORTED_TARGET PETSc)

add_executable(block-jacobi block_jacobi.cpp)
target_link_libraries(block-jacobi PRIVATE smalti::smalti PkgConfig::PETSC MPI::MPI_CXX)

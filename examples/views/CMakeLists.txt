# A project of its own, which finds an installed smalti, Eigen and Kokkos.
cmake_minimum_required(VERSION 4.4)
project(smalti_views LANGUAGES CXX)

find_package(smalti 0.1 REQUIRED)
find_package(Eigen3 3.3 REQUIRED NO_MODULE)
find_package(Kokkos REQUIRED)

add_executable(eigen-kokkos eigen_kokkos.cpp)
target_link_libraries(eigen-kokkos PRIVATE smalti::smalti Eigen3::Eigen)
if(Kokkos_PACKAGE_LIST)  # it is part of Trilinos 13, whose Kokkos::kokkos names a folder that Debian lacks
  target_include_directories(eigen-kokkos SYSTEM PRIVATE ${Kokkos_INCLUDE_DIRS})
  target_link_libraries(eigen-kokkos PRIVATE ${Kokkos_LIBRARIES})
else()
  target_link_libraries(eigen-kokkos PRIVATE Kokkos::kokkos)
endif()

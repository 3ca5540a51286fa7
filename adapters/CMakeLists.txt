# Libraries that stand in for the GPU kernels of DBCSR and of CP2K's DBM.
option(SMALTI_DBCSR_OPENMP "The DBCSR that links the adapter is built with OpenMP" ON)

foreach(host dbcsr dbm)
  add_library(smalti_${host} SHARED ${host}.cpp lanes.cpp)
  smalti_configure(smalti_${host})
  set_target_properties(smalti_${host} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_link_libraries(smalti_${host} PRIVATE smalti::smalti CUDA::cudart_static)
  target_link_options(smalti_${host} PRIVATE "LINKER:--exclude-libs,ALL")
  install(TARGETS smalti_${host})
endforeach()
target_compile_definitions(smalti_dbcsr PRIVATE SMALTI_DBCSR_OPENMP=$<BOOL:${SMALTI_DBCSR_OPENMP}>)

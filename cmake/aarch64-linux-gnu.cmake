# Cross-compiles for 64-bit Arm with Clang, and Debian's C library and linker for it. SMALTI_ARM_ROOT is a folder into
# which the arm64 packages of the dependencies have been unpacked, with conda-forge's GCC libraries in gcc/.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
file(GLOB gcc_folder "${SMALTI_ARM_ROOT}/gcc/lib/gcc/aarch64-*/*")
set(CMAKE_C_COMPILER clang-19 "--gcc-install-dir=${gcc_folder}")
set(CMAKE_CXX_COMPILER clang++-19 "--gcc-install-dir=${gcc_folder}")
set(CMAKE_C_COMPILER_TARGET aarch64-linux-gnu)
set(CMAKE_CXX_COMPILER_TARGET aarch64-linux-gnu)

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES SMALTI_ARM_ROOT)
set(CMAKE_FIND_ROOT_PATH "${SMALTI_ARM_ROOT}")
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)

set(libraries "${SMALTI_ARM_ROOT}/usr/lib/aarch64-linux-gnu")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-B/usr/aarch64-linux-gnu/lib -L/usr/aarch64-linux-gnu/lib -L${libraries} -Wl,-rpath-link,${libraries}:${gcc_folder}")
set(CMAKE_SHARED_LINKER_FLAGS_INIT "${CMAKE_EXE_LINKER_FLAGS_INIT}")
foreach(language C CXX)
  set(CMAKE_${language}_STANDARD_INCLUDE_DIRECTORIES /usr/aarch64-linux-gnu/include)
endforeach()

# The C++ compiler must be GCC 16 or newer, or a Clang or icpx with that GCC's standard library.
macro(check_standard_library)
  try_compile(recent SOURCE_FROM_VAR release.cpp release_check NO_CACHE)
endmacro()
set(release_check "#include <cstddef>\nstatic_assert(_GLIBCXX_RELEASE >= 16);\nint main() {}")

check_standard_library()
if(NOT recent AND CMAKE_CXX_COMPILER_ID MATCHES "Clang|IntelLLVM")
  # These take the distribution's GCC, which may be older than the g++ on the path.
  execute_process(COMMAND g++ -print-libgcc-file-name OUTPUT_VARIABLE libgcc OUTPUT_STRIP_TRAILING_WHITESPACE)
  cmake_path(GET libgcc PARENT_PATH gcc_folder)
  string(APPEND CMAKE_CXX_FLAGS " \"--gcc-install-dir=${gcc_folder}\"")
  check_standard_library()
endif()
if(NOT recent)
  message(FATAL_ERROR "smalti needs GCC 16 or newer, or its standard library for Clang or icpx. ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. conda-forge has one, and needs no root:\n"
    "  conda env create -f environment.yml && conda activate smalti")
endif()

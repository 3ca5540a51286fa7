# Enables C++. The compiler must be GCC 16 or newer, or a Clang or icpx with that GCC's standard library.

# Those two would take the distribution's GCC, which may be older than the g++ on the path, or find none.
if("${CMAKE_CXX_COMPILER} $ENV{CXX}" MATCHES "(clang|icpx)[^/]*( |$)" AND NOT CMAKE_TOOLCHAIN_FILE)
  if(NOT DEFINED CMAKE_CXX_FLAGS)
    set(CMAKE_CXX_FLAGS "$ENV{CXXFLAGS}")
  endif()
  execute_process(COMMAND g++ -print-libgcc-file-name OUTPUT_VARIABLE libgcc OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(libgcc AND NOT CMAKE_CXX_FLAGS MATCHES "--gcc-")
    cmake_path(GET libgcc PARENT_PATH gcc_folder)
    string(APPEND CMAKE_CXX_FLAGS " \"--gcc-install-dir=${gcc_folder}\"")
  endif()
endif()
enable_language(CXX)

try_compile(recent SOURCE_FROM_CONTENT release.cpp
  "#include <cstddef>\n#if _GLIBCXX_RELEASE < 16\n#error\n#endif\nint main() {}" NO_CACHE)
if(NOT recent)
  message(FATAL_ERROR "smalti needs GCC 16 or newer, or its standard library for Clang or icpx. ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. conda-forge has one, and needs no root:\n"
    "  conda env create -f environment.yml && conda activate smalti")
endif()

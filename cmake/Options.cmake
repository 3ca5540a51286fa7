# The compiler settings of every target in this project. None reaches a consumer.
function(smalti_configure target)
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 23 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF
    CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON  # the newest that nvcc has
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin"
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
    ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
    BUILD_RPATH_USE_ORIGIN ON
    INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}"
    INSTALL_RPATH_USE_LINK_PATH ON)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-psabi;-Wno-missing-field-initializers>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-Wno-psabi,-Wno-missing-field-initializers>")
  # Intel's compiler would otherwise reorder sums and assume that there is no NaN.
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:CXX,IntelLLVM>:-fp-model=precise;-Wno-overriding-option>")
  target_link_options(${target} PRIVATE "$<$<LINK_LANG_AND_ID:CXX,IntelLLVM>:-fp-model=precise>" ${SMALTI_RUNTIME_PATH})
  # Some linkers would by default put the stored search path before LD_LIBRARY_PATH.
  target_link_options(${target} PRIVATE LINKER:--enable-new-dtags)
  if(SMALTI_WARNINGS_AS_ERRORS)
    set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ON)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Werror>")
  endif()
endfunction()

# Installs BUILD into a fresh prefix under WORK, then builds and runs the consumer and the installed program.
file(REMOVE_RECURSE "${WORK}")
macro(step)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endmacro()
step("${CMAKE_COMMAND}" --install "${BUILD}" --prefix "${WORK}/prefix")
step("${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_LIST_DIR}" -B "${WORK}/build" "-DCMAKE_PREFIX_PATH=${WORK}/prefix"
     "-DCMAKE_CXX_COMPILER=${COMPILER}" "-DCMAKE_CXX_FLAGS=${FLAGS}")
step("${CMAKE_COMMAND}" --build "${WORK}/build")
step("${WORK}/build/quickstart")
step("${CMAKE_COMMAND}" -E env SMALTI_DEVICE=cpu "${WORK}/build/bilinear_form")
if(PROGRAMS)
  step("${WORK}/prefix/bin/smalti" info)
endif()

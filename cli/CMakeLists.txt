find_package(CLI11 2.0 CONFIG REQUIRED GLOBAL)

# What both programs build on.
add_library(smalti_program INTERFACE)
target_include_directories(smalti_program INTERFACE . "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(smalti_program INTERFACE SMALTI_VERSION="${PROJECT_VERSION}")
target_link_libraries(smalti_program INTERFACE smalti::smalti CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(smalti_cli info.cpp main.cpp multiply.cpp solve.cpp triangular.cpp tune.cpp)
smalti_configure(smalti_cli)
set_target_properties(smalti_cli PROPERTIES OUTPUT_NAME smalti)
target_link_libraries(smalti_cli PRIVATE smalti_program)
install(TARGETS smalti_cli)

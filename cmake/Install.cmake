# `cmake --install` gives find_package(smalti) and the target smalti::smalti.
include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/smalti")

install(TARGETS smalti EXPORT smaltiTargets)
install(DIRECTORY include/smalti TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT smaltiTargets NAMESPACE smalti:: DESTINATION "${package_dir}")

configure_package_config_file(cmake/smaltiConfig.cmake.in smaltiConfig.cmake INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(smaltiConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/KernelSources.cmake "${PROJECT_BINARY_DIR}/smaltiConfig.cmake" "${PROJECT_BINARY_DIR}/smaltiConfigVersion.cmake"
        DESTINATION "${package_dir}")

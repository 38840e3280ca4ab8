# What `cmake --install` gives: the command, the library, its headers and its CMake package.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/warpcomb)

install(TARGETS warpcomb_cli)
install(TARGETS warpcomb EXPORT warpcombTargets)
install(DIRECTORY include/warpcomb TYPE INCLUDE)
install(EXPORT warpcombTargets NAMESPACE warpcomb:: DESTINATION ${package_folder})

configure_file(cmake/warpcombConfig.cmake.in warpcombConfig.cmake @ONLY)
write_basic_package_version_file(warpcombConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/warpcombConfig.cmake
              ${PROJECT_BINARY_DIR}/warpcombConfigVersion.cmake DESTINATION ${package_folder})

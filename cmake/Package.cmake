# What `cmake --install` gives: the command, the library, the chosen parts' headers, a CMake package
# and files for pkg-config.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/warpcomb)

if(WARPCOMB_CLI)
  install(TARGETS warpcomb_cli)
endif()
list(TRANSFORM WARPCOMB_TARGETS PREPEND warpcomb_use_ OUTPUT_VARIABLE targets)
install(TARGETS warpcomb_library ${targets} EXPORT warpcombTargets)
install(EXPORT warpcombTargets NAMESPACE warpcomb:: DESTINATION ${package_folder})

set(left_out ${WARPCOMB_ALL_MODULES} io text)
list(REMOVE_ITEM left_out ${WARPCOMB_PARTS})
if(WARPCOMB_HAS_TEXT)
  list(REMOVE_ITEM left_out text)
endif()
list(TRANSFORM left_out REPLACE ^svd$ "svd|linalg")
list(TRANSFORM left_out REPLACE ^cluster$ "cluster|segment")
list(JOIN left_out | left_out)
install(DIRECTORY include/warpcomb TYPE INCLUDE REGEX "/(${left_out}|none)(\\.h|\\.hpp)?$" EXCLUDE)

configure_file(cmake/warpcombConfig.cmake.in warpcombConfig.cmake @ONLY)
# Sources that were written for an earlier version still compile. The shared library's name keeps
# binaries apart.
write_basic_package_version_file(warpcombConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/warpcombConfig.cmake cmake/Libraries.cmake
              ${PROJECT_BINARY_DIR}/warpcombConfigVersion.cmake DESTINATION ${package_folder})

# warpcomb.pc, and warpcomb-<module>.pc without io's libraries. Only one kind of library is
# installed, so a static one's needs are in Libs: its users need no --static.
set(core_flags -lhwy -ltbb -lfmt)
if(WARPCOMB_HAS_TEXT)
  list(APPEND core_flags -lutf8proc)
endif()
if(WARPCOMB_HAS_CUDA)
  list(APPEND core_flags -L${CUDAToolkit_LIBRARY_DIR} -lcudart_static -lrt)
endif()
list(APPEND core_flags -pthread -ldl -lstdc++ -lm)
list(TRANSFORM WARPCOMB_IO_LIBRARIES REPLACE warpcomb:: -l OUTPUT_VARIABLE io_flags)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE headers)
foreach(name IN LISTS WARPCOMB_TARGETS)
  set(flags "")
  if(NOT BUILD_SHARED_LIBS AND name MATCHES "^(io|warpcomb)$")
    set(flags ${io_flags} ${core_flags})
  elseif(NOT BUILD_SHARED_LIBS)
    set(flags ${core_flags})
  endif()
  list(JOIN flags " " flags)
  string(REPLACE -warpcomb "" package warpcomb-${name})
  configure_file(cmake/warpcomb.pc.in pkgconfig/${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/pkgconfig/${package}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

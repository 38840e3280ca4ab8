# Finds a CMake package, or stops with the name of the Debian package that provides it.
macro(warpcomb_require package debian_package)
  find_package(${package} CONFIG QUIET)
  if(NOT ${package}_FOUND)
    message(FATAL_ERROR "${package} is missing: install ${debian_package}")
  endif()
endmacro()

# The same for a library without a CMake package. Defines the target warpcomb::<library>.
function(warpcomb_require_library library header debian_package)
  find_library(${library}_LIBRARY ${library})
  find_path(${library}_INCLUDE_DIR ${header})
  if(NOT ${library}_LIBRARY OR NOT ${library}_INCLUDE_DIR)
    message(FATAL_ERROR "lib${library} is missing: install ${debian_package}")
  endif()
  add_library(warpcomb::${library} UNKNOWN IMPORTED)
  set_target_properties(warpcomb::${library} PROPERTIES
    IMPORTED_LOCATION ${${library}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${library}_INCLUDE_DIR})
endfunction()

find_package(Threads REQUIRED)
warpcomb_require(hwy libhwy-dev)
warpcomb_require(TBB libtbb-dev)
warpcomb_require(fmt libfmt-dev)
warpcomb_require(nlohmann_json nlohmann-json3-dev)
warpcomb_require(CLI11 libcli11-dev)
warpcomb_require_library(isal isa-l/igzip_lib.h libisal-dev)
warpcomb_require_library(csv csv.h libcsv-dev)
warpcomb_require_library(cgraph graphviz/cgraph.h libgraphviz-dev)

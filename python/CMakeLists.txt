find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS ${SKBUILD_SABI_COMPONENT})
if(NOT Python_FOUND)
  message(FATAL_ERROR "Python 3.11 or later, with its headers, is missing: install python3-dev")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
warpcomb_require(nanobind "nanobind, with pip")

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
# From Python 3.12 on, a wheel has the stable ABI, and so serves every later version.
nanobind_add_module(_core STABLE_ABI NB_STATIC NOSTRIP NB_SUPPRESS_WARNINGS ${bindings})
target_link_libraries(_core PRIVATE warpcomb_io)
# The static CUDA runtime must not meet PyTorch's.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

if(NOT SKBUILD)
  # With links to the sources beside the extension, the build's python folder is importable.
  set(package ${CMAKE_CURRENT_BINARY_DIR}/warpcomb)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  set(folder ${CMAKE_CURRENT_SOURCE_DIR}/warpcomb)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.py ${folder}/*.pyi)
  file(GLOB_RECURSE links ${package}/*.py)  # Some may be of files that have gone.
  file(REMOVE ${package}/_core.pyi ${links})
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH parent)
    file(MAKE_DIRECTORY ${package}/${parent})
    file(CREATE_LINK ${folder}/${source} ${package}/${source} SYMBOLIC)
  endforeach()
endif()

# Finds the libraries that the chosen parts link, as WARPCOMB_CORE_LIBRARIES and
# WARPCOMB_IO_LIBRARIES. The installed package includes this too, if the library is static.

# Finds a CMake package, or stops with the name of the Debian package that provides it.
macro(warpcomb_require package debian_package)
  find_package(${package} CONFIG QUIET)
  if(NOT ${package}_FOUND)
    message(FATAL_ERROR "${package} is missing: install ${debian_package}")
  endif()
endmacro()

# The same for a library without a CMake package. Defines the target warpcomb::<library>.
function(warpcomb_require_library library header debian_package)
  if(TARGET warpcomb::${library})
    return()
  endif()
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
set(WARPCOMB_CORE_LIBRARIES hwy::hwy TBB::tbb fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

if(WARPCOMB_HAS_CUDA)
  find_package(CUDAToolkit REQUIRED)
  list(APPEND WARPCOMB_CORE_LIBRARIES CUDA::cudart_static)
endif()

if(WARPCOMB_HAS_TEXT)
  warpcomb_require_library(utf8proc utf8proc.h libutf8proc-dev)
  list(APPEND WARPCOMB_CORE_LIBRARIES warpcomb::utf8proc)
endif()

if(io IN_LIST WARPCOMB_PARTS)
  warpcomb_require_library(isal isa-l/igzip_lib.h libisal-dev)
  warpcomb_require_library(zstd zstd.h libzstd-dev)
  warpcomb_require_library(lzma lzma.h liblzma-dev)
  warpcomb_require_library(bz2 bzlib.h libbz2-dev)
  warpcomb_require_library(lz4 lz4frame.h liblz4-dev)
  warpcomb_require_library(csv csv.h libcsv-dev)
  warpcomb_require_library(cgraph graphviz/cgraph.h libgraphviz-dev)
  warpcomb_require_library(png png.h libpng-dev)
  set(WARPCOMB_IO_LIBRARIES isal zstd lzma bz2 lz4 csv cgraph png)
  # glibc has its own, but where GNU's is installed, as in conda, that header comes first.
  find_library(iconv_LIBRARY iconv)
  if(iconv_LIBRARY)
    warpcomb_require_library(iconv iconv.h libc6-dev)
    list(APPEND WARPCOMB_IO_LIBRARIES iconv)
  endif()
  list(TRANSFORM WARPCOMB_IO_LIBRARIES PREPEND warpcomb::)
endif()

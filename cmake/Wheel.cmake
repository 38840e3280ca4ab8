# What a wheel holds beside the Python sources.
install(TARGETS _core DESTINATION warpcomb)
install(TARGETS warpcomb_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})

# cuBLAS and cuSOLVER are too large to bundle. pip puts NVIDIA's own wheels of them here.
set(nvidia nvidia/cu13/lib nvidia/cublas/lib nvidia/cusolver/lib)
list(TRANSFORM nvidia PREPEND $ORIGIN/../ OUTPUT_VARIABLE beside_package)
set_target_properties(_core PROPERTIES INSTALL_RPATH "${beside_package}")

# The command is the program itself, with no Python to start, and the loader finds its libraries.
# These are the ways from bin/ to the packages: for a virtual environment, --user or --prefix, as
# Python, Fedora and Debian lay them out; and for --target.
execute_process(OUTPUT_VARIABLE python OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY
  COMMAND ${Python_EXECUTABLE} -c
    "import pathlib, sysconfig; print(pathlib.Path(sysconfig.get_path('stdlib')).name)")
foreach(packages lib/${python}/site-packages lib64/${python}/site-packages
                 lib/${python}/dist-packages lib/python3/dist-packages .)
  foreach(folder warpcomb.libs ${nvidia})
    set_property(TARGET warpcomb_cli APPEND PROPERTY INSTALL_RPATH $ORIGIN/../${packages}/${folder})
  endforeach()
endforeach()

if(NOT WARPCOMB_BUNDLE_LIBRARIES)
  return()
endif()
foreach(target _core warpcomb_cli)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_LIST_DIR}/older_symbols.cpp)
  target_link_options(${target} PRIVATE
    LINKER:--wrap=hypot,--wrap=_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE)
endforeach()

# auditwheel bundles only what is linked, and two libraries are loaded on first use. So a library of
# ours links each, and is loaded in its place.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
foreach(library openblas archive)
  add_library(warpcomb_${library} MODULE ${PROJECT_BINARY_DIR}/empty.cpp)
  install(TARGETS warpcomb_${library} DESTINATION warpcomb.libs)
endforeach()
warpcomb_require_library(openblas openblas_config.h libopenblas-dev)
target_link_libraries(warpcomb_openblas PRIVATE -Wl,--no-as-needed warpcomb::openblas)

# It has only the parts of libarchive that we call. The others need libxml2, ICU and a newer glibc.
file(STRINGS src/io/stream/members.cpp functions REGEX "^  WARPCOMB_ARCHIVE")
list(JOIN functions " " functions)
string(REGEX MATCHALL "[a-z][a-z_]+" functions "${functions}")
list(TRANSFORM functions PREPEND LINKER:-u,archive_)
target_link_options(warpcomb_archive PRIVATE ${functions} LINKER:--no-undefined,--as-needed,--gc-sections,-Bsymbolic)
target_link_libraries(warpcomb_archive PRIVATE :libarchive.a nettle acl lzma zstd bz2 z)

# What a wheel holds beside the Python sources.
install(TARGETS _core DESTINATION warpcomb)

# The command lies within the package, beside its libraries. bin/ has a launcher that finds it.
set(command warpcomb/bin/warpcomb-${PROJECT_VERSION})
set_target_properties(warpcomb_cli PROPERTIES OUTPUT_NAME warpcomb-${PROJECT_VERSION})
install(TARGETS warpcomb_cli DESTINATION warpcomb/bin)
add_executable(warpcomb_launcher ${CMAKE_CURRENT_LIST_DIR}/launcher.cpp)
set_target_properties(warpcomb_launcher PROPERTIES OUTPUT_NAME warpcomb)
target_compile_definitions(warpcomb_launcher PRIVATE WARPCOMB_COMMAND="${command}")
target_link_options(warpcomb_launcher PRIVATE LINKER:--as-needed)
install(TARGETS warpcomb_launcher DESTINATION ${SKBUILD_SCRIPTS_DIR})

# cuBLAS and cuSOLVER are too large to bundle. pip puts NVIDIA's own wheels of them here.
foreach(folder nvidia/cu13/lib nvidia/cublas/lib nvidia/cusolver/lib)
  set_property(TARGET _core APPEND PROPERTY INSTALL_RPATH $ORIGIN/../${folder})
  set_property(TARGET warpcomb_cli APPEND PROPERTY INSTALL_RPATH $ORIGIN/../../${folder})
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
target_link_libraries(warpcomb_archive PRIVATE :libarchive.a nettle lzma zstd bz2 z)

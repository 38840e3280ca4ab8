# What a wheel holds beside the Python sources.
install(TARGETS _core DESTINATION warpcomb)
install(TARGETS warpcomb_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})

# cuBLAS and cuSOLVER are too large to bundle. pip puts NVIDIA's own wheels of them here.
set(nvidia $ORIGIN/../nvidia)
set_target_properties(_core warpcomb_cli PROPERTIES
  INSTALL_RPATH "${nvidia}/cu13/lib;${nvidia}/cublas/lib;${nvidia}/cusolver/lib")

# auditwheel bundles only what is linked, and OpenBLAS is loaded on first use. So an empty library
# links it, and is loaded in its place.
if(WARPCOMB_BUNDLE_OPENBLAS)
  warpcomb_require_library(openblas openblas_config.h libopenblas-dev)
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_library(warpcomb_openblas MODULE ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(warpcomb_openblas PRIVATE -Wl,--no-as-needed warpcomb::openblas)
  install(TARGETS warpcomb_openblas DESTINATION warpcomb.libs)
endif()

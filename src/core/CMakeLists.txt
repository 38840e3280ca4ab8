if(WARPCOMB_HAS_TEXT)
  warpcomb_part(core)
else()
  warpcomb_part(core EXCLUDE ^text/)
endif()
target_include_directories(warpcomb_core PUBLIC .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(warpcomb_core PUBLIC ${WARPCOMB_CORE_LIBRARIES})

# Highway compiles each vector loop for these instruction sets, and one is chosen at run time. The
# loops keep vectors in arrays and classes, which SVE's cannot be, so Arm takes NEON. Later versions
# have more variants of AVX-512, each of which would add to the build's time.
set(targets HWY_SCALAR HWY_AVX2 HWY_NEON)
if(NOT WARPCOMB_SANITIZE)
  list(APPEND targets HWY_AVX3 HWY_SSE4 HWY_SSSE3)
endif()
list(JOIN targets + targets)
target_compile_definitions(warpcomb_core PUBLIC "HWY_DISABLED_TARGETS=~(${targets})" HWY_BROKEN_EMU128=1)

set_property(SOURCE context.cpp PROPERTY COMPILE_DEFINITIONS WARPCOMB_VERSION="${PROJECT_VERSION}")
set_property(SOURCE cuda/gpu.cpp PROPERTY COMPILE_DEFINITIONS
             WARPCOMB_OLDEST_ARCHITECTURE=${WARPCOMB_OLDEST_ARCHITECTURE})
set_property(SOURCE cuda/libraries.cpp PROPERTY COMPILE_DEFINITIONS
             WARPCOMB_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
if(WARPCOMB_HAS_VULKAN)
  warpcomb_use_vulkan(warpcomb_core)
endif()

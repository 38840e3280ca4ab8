warpcomb_require_library(hs hs/hs.h libhyperscan-dev)
add_executable(bench_match match.cpp)
target_link_libraries(bench_match PRIVATE warpcomb_io warpcomb::hs nlohmann_json::nlohmann_json)

if(WARPCOMB_HAS_CUDA)
  add_executable(bench_wscan wscan.cu)
  target_link_libraries(bench_wscan PRIVATE warpcomb_io CUDA::cudart_static)
endif()

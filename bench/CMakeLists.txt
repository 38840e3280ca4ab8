function(warpcomb_benchmark source)
  cmake_path(GET source STEM name)
  add_executable(bench_${name} ${source})
  target_link_libraries(bench_${name} PRIVATE warpcomb_io ${ARGN})
endfunction()

warpcomb_require_library(hs hs/hs.h libhyperscan-dev)
warpcomb_require_library(openblas openblas_config.h libopenblas-dev)
warpcomb_require_library(itpp itpp/comm/turbo.h libitpp-dev)

add_library(turbo_frames STATIC turbo_frames.cpp)
target_link_libraries(turbo_frames PUBLIC warpcomb_io)

warpcomb_benchmark(match.cpp warpcomb::hs nlohmann_json::nlohmann_json)
warpcomb_benchmark(svd_cpu.cpp warpcomb::openblas)
warpcomb_benchmark(turbo_cpu.cpp turbo_frames warpcomb::itpp)
warpcomb_benchmark(turbo_curve.cpp)

if(WARPCOMB_HAS_CUDA)
  warpcomb_benchmark(svd_gpu.cpp CUDA::cudart_static CUDA::cublas CUDA::cusolver)
  warpcomb_benchmark(turbo_gpu.cpp turbo_frames CUDA::cudart_static)
  warpcomb_benchmark(turbo_layouts.cu turbo_frames CUDA::cudart_static)
  warpcomb_benchmark(wscan.cu CUDA::cudart_static)
endif()

function(warpcomb_benchmark source)
  cmake_path(GET source STEM name)
  add_executable(bench_${name} ${source})
  target_link_libraries(bench_${name} PRIVATE warpcomb_io ${ARGN})
endfunction()

warpcomb_require(nlohmann_json nlohmann-json3-dev)
warpcomb_require(Boost libboost-graph-dev)
warpcomb_require_library(hs hs/hs.h libhyperscan-dev)
warpcomb_require_library(openblas openblas_config.h libopenblas-dev)

add_library(turbo_frames STATIC turbo_frames.cpp ../tests/turbo/link.cpp)
target_include_directories(turbo_frames PUBLIC ../tests)
target_link_libraries(turbo_frames PUBLIC warpcomb_io)

warpcomb_benchmark(dag.cpp Boost::headers)
target_sources(bench_dag PRIVATE dag_peers.cpp)
# As its user would compile it, so that the loops over scenarios become vectors.
set_source_files_properties(dag_peers.cpp PROPERTIES
  COMPILE_OPTIONS "-fopenmp-simd;-fno-math-errno;-fno-trapping-math")
warpcomb_benchmark(match.cpp warpcomb::hs nlohmann_json::nlohmann_json)
warpcomb_benchmark(svd_cpu.cpp warpcomb::openblas)
warpcomb_benchmark(turbo_cpu.cpp turbo_frames)
warpcomb_benchmark(turbo_links.cpp turbo_frames)
warpcomb_benchmark(turbo_curve.cpp)
warpcomb_benchmark(turbo_receiver.cpp)

if(WARPCOMB_HAS_CUDA)
  warpcomb_benchmark(svd_gpu.cpp CUDA::cudart_static CUDA::cublas CUDA::cusolver)
  warpcomb_benchmark(turbo_gpu.cpp turbo_frames CUDA::cudart_static)
  warpcomb_benchmark(turbo_layouts.cu turbo_frames CUDA::cudart_static)
  warpcomb_benchmark(wscan.cu CUDA::cudart_static)
endif()

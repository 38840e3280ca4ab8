if(WARPCOMB_HAS_CUDA)
  add_executable(bench_wscan wscan.cu)
  target_link_libraries(bench_wscan PRIVATE warpcomb_io CUDA::cudart_static)
endif()

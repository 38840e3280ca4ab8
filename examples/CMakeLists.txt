# A project of its own, for an installed warpcomb. The tests' build includes it too.
cmake_minimum_required(VERSION 3.25)
project(warpcomb_examples LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(warpcomb 0.2 REQUIRED)
endif()

foreach(source approx.cpp cluster.cpp dag.cpp io.cpp match.cpp svd.cpp turbo.c)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE warpcomb::${name})
endforeach()
add_executable(example_turbo_block turbo_block.cpp)
target_link_libraries(example_turbo_block PRIVATE warpcomb::turbo)

warpcomb_part(svd)
if(WARPCOMB_SANITIZE)
  # The slowest files to instrument, by far, and their tests are short.
  file(GLOB lanes cpu/batched/lanes_*.cpp)
  set_property(SOURCE ${lanes} PROPERTY COMPILE_OPTIONS -Og)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # At -O3, GCC 12.2's loop vectoriser miscompiles s = x[2*i] * x[2*i] + (x[2*i+1] * x[2*i+1] + s),
  # even in plain C: it adds the first product twice. That is a complex column's squared norm.
  file(GLOB batched cpu/batched/*.cpp)
  set_property(SOURCE ${batched} cpu/large/dense.cpp cpu/large/reflection.cpp large/jacobi.cpp
               reference.cpp PROPERTY COMPILE_OPTIONS -fno-tree-vectorize)
endif()

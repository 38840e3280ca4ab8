warpcomb_part(cluster)
# The spectral start takes its eigenvectors from the SVD.
target_link_libraries(warpcomb_cluster PUBLIC warpcomb_svd)
# For `#pragma omp simd` alone, which needs no runtime.
target_compile_options(warpcomb_cluster PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fopenmp-simd>)
# Their loops become vectors only if branches may be taken both ways.
set_property(SOURCE cpu/steps.cpp cpu/image_engine.cpp PROPERTY COMPILE_OPTIONS -fno-trapping-math)

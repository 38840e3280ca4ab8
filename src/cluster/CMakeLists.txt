warpcomb_part(cluster)
# The spectral start takes its eigenvectors from the SVD.
target_link_libraries(warpcomb_cluster PUBLIC warpcomb_svd)
# Their loops become vectors only if sums may be reordered, and branches taken both ways.
set_property(SOURCE cpu/steps.cpp PROPERTY COMPILE_OPTIONS -fopenmp-simd -fno-trapping-math)

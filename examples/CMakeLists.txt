add_executable(example_approx approx.cpp)
target_link_libraries(example_approx PRIVATE warpcomb::warpcomb)

add_executable(example_approx approx.cpp)
target_link_libraries(example_approx PRIVATE warpcomb::warpcomb)

add_executable(example_turbo turbo.c)
target_link_libraries(example_turbo PRIVATE warpcomb::warpcomb)

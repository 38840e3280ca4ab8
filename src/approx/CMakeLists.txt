warpcomb_part(approx)
# The code that the host and the GPU share uses std::span, std::array and std::min.
target_compile_options(warpcomb_approx PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)

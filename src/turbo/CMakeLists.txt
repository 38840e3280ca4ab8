warpcomb_part(turbo)
warpcomb_round_as_gpu(cpu/channel.cpp cpu/modem.cpp cpu/quantise.cpp cpu/whole_block.cpp)
set_property(SOURCE cuda/channel.cu cuda/modem.cu PROPERTY COMPILE_OPTIONS --fmad=false)

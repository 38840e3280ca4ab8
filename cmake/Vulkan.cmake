# Sets WARPCOMB_HAS_VULKAN. Only the headers and glslc are needed: the loader is opened at run time.
set(WARPCOMB_HAS_VULKAN OFF)
if(WARPCOMB_VULKAN AND dag IN_LIST WARPCOMB_PARTS)
  find_path(WARPCOMB_VULKAN_HEADERS vulkan/vulkan_raii.hpp HINTS $ENV{VULKAN_SDK}/include)
  find_program(WARPCOMB_GLSLC glslc HINTS $ENV{VULKAN_SDK}/bin)
  if(WARPCOMB_VULKAN_HEADERS AND WARPCOMB_GLSLC)
    set(WARPCOMB_HAS_VULKAN ON)
  else()
    message(NOTICE "warpcomb: building without ray casting (it needs libvulkan-dev and glslc)")
  endif()
endif()

# Compiles `source` to lists of words that C++ includes as <name>.inc: its three stages without
# float64, and then with. It does so when configuring, so that the linters need no build.
function(warpcomb_shader source)
  set(lists "")
  foreach(has_doubles 0 1)
    foreach(stage rgen rmiss rahit)
      string(TOUPPER ${stage} macro)
      execute_process(COMMAND ${WARPCOMB_GLSLC} --target-env=vulkan1.2 -O -mfmt=c -Werror -o -
                              -fshader-stage=${stage} -D${macro} -DHAS_DOUBLES=${has_doubles} ${source}
                      OUTPUT_VARIABLE words WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
                      COMMAND_ERROR_IS_FATAL ANY)
      string(APPEND lists "${words},")
    endforeach()
  endforeach()
  cmake_path(GET source STEM name)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "${lists}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
endfunction()

# Leaves out the parts of Vulkan-Hpp that are slow to compile and that nothing here uses.
function(warpcomb_use_vulkan target)
  target_include_directories(${target} SYSTEM PRIVATE ${WARPCOMB_VULKAN_HEADERS})
  target_compile_definitions(${target} PRIVATE VK_NO_PROTOTYPES VULKAN_HPP_NO_TO_STRING
                             VULKAN_HPP_NO_SPACESHIP_OPERATOR VULKAN_HPP_NO_STRUCT_SETTERS)
endfunction()

# The part of the runtime that needs the toolkit. The same library serves GPUs and the emulator.
# add_kernels(NAME NVCC_FLAG...)
function(add_kernels name)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${CUDAToolkit_NVCC_EXECUTABLE} -ccbin ${host_compiler}
            -std=c++20 -O2 -Xcompiler=-fPIC --expt-relaxed-constexpr --no-compress ${ARGN}
            -I${PROJECT_BINARY_DIR}/include -I${PROJECT_SOURCE_DIR}/runtime
            -MD -MF ${object}.d -MT ${name}.o  # nvcc would not escape a blank in the path
            -c ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu -o ${object}
    DEPENDS ${name}.cu
    DEPFILE ${object}.d
    COMMENT "Compiling ${name}.cu"
    VERBATIM)
  target_sources(hmr_cuda PRIVATE ${object})
endfunction()


add_library(hmr_cuda STATIC context.cpp driver.cpp stream.cpp survey.cpp)
set_target_properties(hmr_cuda PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(hmr_cuda PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_include_directories(hmr_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(hmr_cuda PRIVATE hmr_headers hmr_warnings)

foreach(name steps gather_kernels key_kernels join_kernels csv_kernels)
  add_kernels(${name} "-gencode=arch=compute_75,code=[sm_75,sm_80,sm_90,compute_75]"
    -Xptxas=-warn-spills,-Werror)
endforeach()
# CUB is tuned for the architecture of the PTX, and may spill where that is faster.
foreach(name cub_kernels cub_radix_sort)
  add_kernels(${name} "-gencode=arch=compute_75,code=[sm_75,sm_80,compute_75]"
    "-gencode=arch=compute_90,code=[sm_90,compute_90]")
endforeach()

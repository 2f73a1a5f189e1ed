# Not beside hmrc, whose folder goes on the PATH: sort and sum are also system commands.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/samples)
foreach(config IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
  string(TOUPPER ${config} upper)
  unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY_${upper})
endforeach()

# hmrc does not use its precompiled header behind ccache, and the header saves the samples more time.
if(PROJECT_IS_TOP_LEVEL AND CMAKE_CXX_COMPILER_LAUNCHER STREQUAL CCACHE)
  unset(CMAKE_CXX_COMPILER_LAUNCHER)
endif()

# For HMR's own CI: every stage must get its kernels, and those must keep to their registers.
if(HMR_WARNINGS_AS_ERRORS AND TARGET hmr_cuda AND HMR_GPU MATCHES "^(auto|cuda)$")
  set(HMR_GPU cuda)
  set(HMR_FLAGS -Xptxas=-warn-spills,-Werror)
endif()
if(HMR_BUILD_TESTS)
  list(APPEND HMR_FLAGS --keep)  # tools/gpu-check packs the host's objects and the kernels apart
endif()

# NAME_emulated has the objects of NAME, on the emulated GPU.
function(add_emulated_copy name)
  add_executable(${name}_emulated ${ARGN} $<TARGET_OBJECTS:${name}>)
  add_dependencies(${name}_emulated ${name})
  target_link_libraries(${name}_emulated PRIVATE HMR::emulator)
  set_target_properties(${name}_emulated PROPERTIES
    LINKER_LANGUAGE CXX RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
endfunction()

function(add_sample_with_kernels name)
  file(GLOB sources ${name}.cpp ${name}/*.cpp)
  hmr_add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE hmr_warnings)
  if(HMR_BUILD_TESTS AND TARGET hmr_cuda)
    add_emulated_copy(${name})
  endif()
endfunction()

foreach(sample gemv kmeans kmers logreg matmul scale_points sessions sort stations sum wordcount)
  add_sample_with_kernels(${sample})
endforeach()

# The queries have more stages than all other samples together, so CI compiles them for one GPU.
block()
  if(HMR_WARNINGS_AS_ERRORS AND NOT HMR_PACK_FOR_ALL_GPUS)
    set(HMR_GPU_ARCH 90)
  endif()
  add_sample_with_kernels(tpch)
endblock()

foreach(sample bfs components graph500 heat mis pagerank sssp)
  hmr_add_executable(${sample} ${sample}.cpp)
  target_link_libraries(${sample} PRIVATE hmr_warnings)
endforeach()

foreach(sample dislib_allgather dislib_bfs dislib_sssp)
  add_executable(${sample} ${sample}.c)
  target_link_libraries(${sample} PRIVATE HMR::dislib hmr_warnings)
endforeach()

# For HMR's own CI: every stage must get its kernels, and those must keep to their registers.
if(HMR_WARNINGS_AS_ERRORS AND TARGET hmr_cuda AND HMR_GPU MATCHES "^(auto|cuda)$")
  set(HMR_GPU cuda)
  set(HMR_FLAGS -Xptxas=-warn-spills,-Werror)
endif()

foreach(sample gemv kmeans logreg stations sum wordcount)
  hmr_add_executable(${sample} ${sample}.cpp)
  target_link_libraries(${sample} PRIVATE hmr_warnings)

  # The same objects, on the emulated GPU.
  if(HMR_BUILD_TESTS AND TARGET hmr_cuda)
    get_target_property(objects ${sample} SOURCES)
    add_executable(${sample}_emulated ${objects})
    add_dependencies(${sample}_emulated ${sample})
    target_link_libraries(${sample}_emulated PRIVATE HMR::runtime hmr_cuda hmr_emulator)
    set_target_properties(${sample}_emulated PROPERTIES
      LINKER_LANGUAGE CXX RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
  endif()
endforeach()

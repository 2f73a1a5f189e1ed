# find_package(Clang) may pick an old one, and wants development files that hmrc has no use for.
find_program(LLVM_CONFIG REQUIRED
  NAMES llvm-config-19 llvm-config-20 llvm-config-21 llvm-config-22 llvm-config)
foreach(query version bindir includedir libdir has-rtti)
  execute_process(COMMAND ${LLVM_CONFIG} --${query} COMMAND_ERROR_IS_FATAL ANY
    OUTPUT_VARIABLE llvm_${query} OUTPUT_STRIP_TRAILING_WHITESPACE)
endforeach()
string(REGEX MATCH "^[0-9]+" llvm_major ${llvm_version})
if(llvm_major LESS 19)
  message(FATAL_ERROR "hmrc needs LLVM and Clang 19 or later, but ${LLVM_CONFIG} is ${llvm_version}")
endif()
find_library(CLANG_LIBRARY clang-cpp PATHS ${llvm_libdir} NO_DEFAULT_PATH REQUIRED)
find_library(LLVM_LIBRARY NAMES LLVM LLVM-${llvm_major} PATHS ${llvm_libdir} NO_DEFAULT_PATH REQUIRED)
set(llvm_bindir ${llvm_bindir} PARENT_SCOPE)

set(runtime_libraries
  $<TARGET_LINKER_FILE:TBB::tbb> $<TARGET_LINKER_FILE:fmt::fmt> ${hwloc_LINK_LIBRARIES}
  ${MPI_C_LIBRARIES})
list(JOIN runtime_libraries ")\", R\"(" runtime_libraries)
file(READ driver/build_config.hpp.in build_config)
string(CONFIGURE "${build_config}" build_config @ONLY)
file(GENERATE OUTPUT driver/build_config.hpp CONTENT "${build_config}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS driver/build_config.hpp.in)

add_executable(hmrc
  analysis/analyze.cpp analysis/check_calls.cpp analysis/check_writes.cpp analysis/columns.cpp
  analysis/dependencies.cpp analysis/device_names.cpp analysis/excerpts.cpp analysis/functor.cpp
  analysis/hand_kernels.cpp analysis/host_only.cpp analysis/lambdas.cpp analysis/own_equality.cpp
  analysis/ptx_entries.cpp analysis/records.cpp analysis/slice.cpp analysis/source_recorder.cpp
  analysis/survey.cpp analysis/template_bindings.cpp analysis/unit.cpp analysis/walk.cpp
  driver/dependency_file.cpp driver/driver.cpp driver/main.cpp driver/options.cpp driver/process.cpp
  driver/toolchain.cpp
  emit/cuda_file.cpp emit/edits.cpp emit/hand_kernels.cpp emit/host_file.cpp
  model/program.cpp)
target_include_directories(hmrc PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(hmrc SYSTEM PRIVATE ${llvm_includedir})
target_link_libraries(hmrc PRIVATE hmr_warnings ${CLANG_LIBRARY} ${LLVM_LIBRARY} fmt::fmt Threads::Threads)
if(NOT llvm_has-rtti)
  target_compile_options(hmrc PRIVATE -fno-rtti)
endif()

# hmrc spends its time inside Clang's libraries, and its build spends it on Clang's headers. So it
# is not optimized, and the files that include those headers are compiled as two units.
target_compile_options(hmrc PRIVATE -O0)
set_target_properties(hmrc PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
get_target_property(analysis_steps hmrc SOURCES)
list(FILTER analysis_steps INCLUDE REGEX "^analysis/")
list(REMOVE_ITEM analysis_steps analysis/walk.cpp)
set_source_files_properties(${analysis_steps} PROPERTIES UNITY_GROUP analysis)

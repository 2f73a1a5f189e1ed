# One object library per module, so that each sees only the third-party code that it needs.
add_library(hmr_runtime STATIC)
set_target_properties(hmr_runtime PROPERTIES OUTPUT_NAME hmr)
target_link_libraries(hmr_runtime PUBLIC hmr_headers)
# These are for <hmr/mpi.hpp>. HMR is not linked with MPI's C++ bindings.
target_include_directories(hmr_runtime SYSTEM INTERFACE ${MPI_C_INCLUDE_DIRS})
target_compile_definitions(hmr_runtime INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
if(HMR_SANITIZE)
  set(sanitizing -fsanitize=${HMR_SANITIZE} -fno-sanitize-recover=all)
  add_compile_options(${sanitizing} -O1 -g1)
  target_compile_options(hmr_runtime INTERFACE ${sanitizing} -g1)
  target_link_options(hmr_runtime INTERFACE ${sanitizing})
endif()

# hmr_runtime_module(NAME [BY_FOLDER] [USES library...])
# A module is every source file under its folder. The files are small beside the headers that they
# share, so they are compiled as one unit, or with BY_FOLDER as one for each subfolder.
function(hmr_runtime_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg BY_FOLDER "" USES)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX /plugin/)
  add_library(hmr_${name} OBJECT ${sources})
  set_target_properties(hmr_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    set(unit ${name})
    if(arg_BY_FOLDER)
      cmake_path(GET source PARENT_PATH unit)
      string(MAKE_C_IDENTIFIER ${unit} unit)
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
  # g++ takes a file that is included for a header, where an anonymous namespace would be a mistake.
  target_compile_options(hmr_${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  target_include_directories(hmr_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(hmr_${name} PRIVATE hmr_headers hmr_warnings hmr_fmt ${arg_USES})
  target_link_libraries(hmr_runtime PRIVATE hmr_${name} hmr_fmt ${arg_USES})
endfunction()

hmr_runtime_module(base USES PkgConfig::hwloc ${CMAKE_DL_LIBS})
target_include_directories(hmr_base SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})
hmr_runtime_module(values USES PkgConfig::re2 PkgConfig::absl_time)
set_target_properties(hmr_values PROPERTIES UNITY_BUILD OFF)  # a program links only what it uses
hmr_runtime_module(sched)
hmr_runtime_module(data)
hmr_runtime_module(net USES MPI::MPI_C Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(hmr_net PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

hmr_runtime_module(io USES PkgConfig::zstd ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_include_directories(hmr_io SYSTEM PRIVATE ${LibArchive_INCLUDE_DIRS})  # it is not linked
hmr_runtime_module(memory USES PkgConfig::lz4)
hmr_runtime_module(source)

hmr_runtime_module(device USES TBB::tbb)
set_source_files_properties(device/nearest.cpp PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=fast")
hmr_runtime_module(am USES Threads::Threads)
hmr_runtime_module(plan)
hmr_runtime_module(formats BY_FOLDER USES simdjson::simdjson nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
hmr_runtime_module(report USES nlohmann_json::nlohmann_json)
hmr_runtime_module(gpu)
target_include_directories(hmr_gpu SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})
hmr_runtime_module(exchange)
hmr_runtime_module(exec USES nlohmann_json::nlohmann_json Threads::Threads)
hmr_runtime_module(shuffle)
hmr_runtime_module(operators)
hmr_runtime_module(checkpoint USES nlohmann_json::nlohmann_json)
hmr_runtime_module(context USES CLI11::CLI11 Threads::Threads)
hmr_runtime_module(graph)
hmr_runtime_module(algorithms)
set_target_properties(hmr_algorithms PROPERTIES UNITY_BUILD OFF)  # a program links only what it uses
hmr_runtime_module(dislib)

# These run once per process, and are slow to optimize. With -O0, the linker would take their copies
# of the standard library's inline functions for the whole runtime.
set_source_files_properties(
  context/command_line.cpp exec/rate_files.cpp exec/stats.cpp checkpoint/manifest.cpp
  PROPERTIES COMPILE_OPTIONS -O1)

# What `hmrc --struct` runs.
file(GLOB sources CONFIGURE_DEPENDS struct_printer/*.cpp)
add_executable(hmr-struct ${sources})
set_target_properties(hmr-struct PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
  RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib/hmr> INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_options(hmr-struct PRIVATE -O1 $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
target_include_directories(hmr-struct PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(hmr-struct PRIVATE hmr_runtime hmr_warnings hmr_fmt simdjson::simdjson)

add_subdirectory(formats)  # the plugins
if(CUDAToolkit_FOUND)
  add_subdirectory(cuda)
endif()

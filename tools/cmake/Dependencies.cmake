# Finds the tools and libraries that HMR is built with.
_hmr_host_compiler(compiler_name)
get_filename_component(host_compiler ${compiler_name} PROGRAM)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(LibArchive 3.3 REQUIRED)  # a program loads it when it meets a file that needs it
find_package(MPI REQUIRED COMPONENTS C)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(simdjson REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(absl_time REQUIRED IMPORTED_TARGET absl_time)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.1)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4>=1.9)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(xxhash REQUIRED libxxhash>=0.8)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd>=1.4)
if(NOT HMR_GPU STREQUAL "none")
  find_package(CUDAToolkit 12.1 QUIET)
endif()
set_property(GLOBAL PROPERTY _HMR_CUDA_NEEDS
  "the CUDA toolkit 12.1 or later, and HMR_GPU to be other than none where HMR is added")

# Since version 11, fmt::format and fmt::join are not in the headers that had them.
add_library(hmr_fmt INTERFACE)
target_link_libraries(hmr_fmt INTERFACE fmt::fmt)
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  target_compile_options(hmr_fmt INTERFACE "SHELL:-include fmt/ranges.h")
endif()

# The files that a program with libhmr.a needs. A soname outlasts the updates of its library.
set(runtime_libraries "")
foreach(library TBB::tbb fmt::fmt simdjson::simdjson)
  get_target_property(type ${library} TYPE)
  if(type STREQUAL "SHARED_LIBRARY")
    list(APPEND runtime_libraries $<TARGET_SONAME_FILE:${library}>)
  elseif(NOT type STREQUAL "INTERFACE_LIBRARY")
    list(APPEND runtime_libraries $<TARGET_LINKER_FILE:${library}>)
  endif()
endforeach()
# Abseil also names libraries of the compiler's own, which have no path and which HMR does not use.
set(value_libraries ${re2_LINK_LIBRARIES} ${absl_time_LINK_LIBRARIES})
list(FILTER value_libraries INCLUDE REGEX "/lib(re2|absl_)")
list(APPEND runtime_libraries
  ${hwloc_LINK_LIBRARIES} ${lz4_LINK_LIBRARIES} ${zstd_LINK_LIBRARIES} ${value_libraries}
  ${ZLIB_LIBRARIES} ${MPI_C_LIBRARIES})

# find_package(Clang) may pick an old one, and wants development files that hmrc has no use for.
function(hmr_refuse_old_llvm is_valid program)
  execute_process(COMMAND ${program} --version OUTPUT_VARIABLE version ERROR_QUIET)
  if(NOT version VERSION_GREATER_EQUAL 19)
    set(${is_valid} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(HMR_LLVM_CONFIG DOC "llvm-config of the LLVM and Clang that hmrc is built on"
  NAMES llvm-config-19 llvm-config-20 llvm-config-21 llvm-config-22 llvm-config NAMES_PER_DIR
  VALIDATOR hmr_refuse_old_llvm)
if(NOT HMR_LLVM_CONFIG)
  message(FATAL_ERROR "hmrc needs LLVM and Clang 19 or later: set HMR_LLVM_CONFIG to their llvm-config")
endif()
foreach(query version prefix bindir includedir libdir has-rtti)
  execute_process(COMMAND ${HMR_LLVM_CONFIG} --${query} COMMAND_ERROR_IS_FATAL ANY
    OUTPUT_VARIABLE llvm_${query} OUTPUT_STRIP_TRAILING_WHITESPACE)
endforeach()
string(REGEX MATCH "^[0-9]+" llvm_major ${llvm_version})
if(llvm_major LESS 19)
  message(FATAL_ERROR "hmrc needs LLVM and Clang 19 or later, but ${HMR_LLVM_CONFIG} is ${llvm_version}")
endif()
unset(clang_libraries)
unset(clang_resource_dir)
foreach(name clang-cpp LLVM)
  find_library(hmr_found_${name} NAMES ${name} ${name}-${llvm_major}
    PATHS ${llvm_libdir} NO_DEFAULT_PATH NO_CACHE REQUIRED)
  list(APPEND clang_libraries ${hmr_found_${name}})
endforeach()
# RHEL and Fedora keep LLVM's libraries in lib64, and Clang's own headers under lib.
find_path(clang_resource_dir include/stddef.h NO_DEFAULT_PATH NO_CACHE
  PATHS ${llvm_libdir} ${llvm_prefix}/lib ${llvm_prefix}/../../lib
  PATH_SUFFIXES clang/${llvm_major})
if(NOT clang_resource_dir)
  message(FATAL_ERROR "Clang's own headers are not in ${llvm_libdir}/clang/${llvm_major} or "
    "${llvm_prefix}/lib/clang/${llvm_major}: install the Clang of ${HMR_LLVM_CONFIG}")
endif()

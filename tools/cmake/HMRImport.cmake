# Makes the targets of an installed HMR, from lib/cmake/HMR.
cmake_policy(VERSION 3.25)

# Sets HMR_FOUND to false if a file is missing.
function(_hmr_import)
  cmake_parse_arguments(built "" CUDA_VERSION "LIBRARIES;MPI_HEADERS" ${ARGN})
  # Through its real path, since /lib may be a link to /usr/lib.
  file(REAL_PATH "${CMAKE_CURRENT_FUNCTION_LIST_DIR}" here)
  cmake_path(SET prefix NORMALIZE "${here}/../../../")
  set(own_files bin/hmrc include/hmr/hmr.hpp lib/libhmr.a)
  list(TRANSFORM own_files PREPEND "${prefix}")
  foreach(file IN LISTS own_files built_LIBRARIES)
    if(NOT EXISTS "${file}")
      set(HMR_FOUND FALSE PARENT_SCOPE)
      set(HMR_NOT_FOUND_MESSAGE "HMR needs ${file}, which is missing" PARENT_SCOPE)
      return()
    endif()
  endforeach()

  add_executable(HMR::hmrc IMPORTED GLOBAL)
  set_property(TARGET HMR::hmrc PROPERTY IMPORTED_LOCATION "${prefix}bin/hmrc")
  add_library(HMR::runtime STATIC IMPORTED GLOBAL)
  set_target_properties(HMR::runtime PROPERTIES
    IMPORTED_LOCATION "${prefix}lib/libhmr.a"
    IMPORTED_LINK_INTERFACE_LANGUAGES CXX
    INTERFACE_INCLUDE_DIRECTORIES "${prefix}include"
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_COMPILE_OPTIONS $<$<COMPILE_LANGUAGE:CXX>:-fopenmp-simd>
    INTERFACE_LINK_LIBRARIES "${built_LIBRARIES};-pthread;${CMAKE_DL_LIBS}")
  if(EXISTS "${prefix}lib/hmr")  # the plugins of the optional formats
    target_link_options(HMR::runtime INTERFACE "LINKER:-rpath,${prefix}lib/hmr")
  endif()
  # Only a program that calls MPI itself needs its headers.
  set(headers "${prefix}include")
  foreach(folder IN LISTS built_MPI_HEADERS)
    if(EXISTS "${folder}")
      list(APPEND headers "${folder}")
    endif()
  endforeach()
  set_property(TARGET HMR::runtime PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${headers}")
  target_compile_definitions(HMR::runtime INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  _hmr_add_dislib("${headers}")
  _hmr_import_cuda("${prefix}lib" "${built_CUDA_VERSION}")
endfunction()

function(_hmr_import_cuda folder built_version)
  string(REGEX MATCH "^[0-9]+" major "${built_version}")
  if(NOT built_version OR NOT EXISTS "${folder}/libhmr_cuda.a")
    set(needs "an HMR that was built where nvcc was found")
  elseif(HMR_GPU STREQUAL "none")
    set(needs "HMR_GPU to be other than none at find_package(HMR)")
  else()
    set(needs "the CUDA toolkit ${major}, as HMR was built with (see CUDAToolkit_ROOT)")
    if(CMAKE_CXX_COMPILER_LOADED OR CMAKE_C_COMPILER_LOADED)
      find_package(CUDAToolkit QUIET)
    endif()
    if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE AND CUDAToolkit_VERSION_MAJOR EQUAL major)
      _hmr_add_gpu_targets("${folder}/libhmr_cuda.a" "${folder}/libhmr_emulator.a")
    endif()
  endif()
  set_property(GLOBAL PROPERTY _HMR_CUDA_NEEDS "${needs}")
endfunction()

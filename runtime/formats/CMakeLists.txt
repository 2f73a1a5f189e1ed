# A format or a file system whose library is optional has a plugin, built from FOLDER/plugin. A
# program finds the plugins by its run path, in lib/hmr.
set(HMR_FORMATS_PREFIX "" CACHE PATH 
  "Where Apache Parquet, ADIOS2, HDF5 and the AWS SDK are, if not on the usual paths")
set(folder ${PROJECT_BINARY_DIR}/lib/hmr)

# Sets `result` to a sentence if `macro` in `header` names a version before `least`.
function(hmr_version_problem result folder header macro least)
  set(line "")
  if(EXISTS ${folder}/${header})
    file(STRINGS ${folder}/${header} line REGEX "^#define ${macro} ")
  endif()
  string(REGEX MATCH "[0-9]+(\\.[0-9]+)+" version "${line}")
  set(${result} "" PARENT_SCOPE)
  if(NOT version VERSION_GREATER_EQUAL least)
    set(${result} "it needs version ${least} or later, but ${folder}/${header} says '${version}'"
      PARENT_SCOPE)
  endif()
endfunction()

# The libraries are looked for one by one: their packages would also bring their own fmt or zstd.
function(hmr_plugin path)
  cmake_path(GET path FILENAME name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" HEADER "LIBRARIES;LEAST_VERSION")
  find_path(headers ${arg_HEADER} HINTS ${HMR_FORMATS_PREFIX}/include NO_CACHE)
  set(libraries "")
  set(run_path "")
  foreach(library IN LISTS arg_LIBRARIES)
    find_library(found_${library} ${library} HINTS ${HMR_FORMATS_PREFIX}/lib NO_CACHE)
    list(APPEND libraries ${found_${library}})
    cmake_path(GET found_${library} PARENT_PATH library_folder)
    list(APPEND run_path ${library_folder})
  endforeach()
  if("${headers};${libraries}" MATCHES NOTFOUND)
    message(STATUS "HMR is built without its ${name} plugin; tools/add-formats adds it")
    file(REMOVE ${folder}/libhmr_${name}.so)
    return()
  endif()

  if(arg_LEAST_VERSION)
    hmr_version_problem(problem ${headers} ${arg_LEAST_VERSION})
    if(problem)
      message(WARNING "HMR is built without its ${name} plugin: ${problem}")
      file(REMOVE ${folder}/libhmr_${name}.so)
      return()
    endif()
  endif()

  file(GLOB sources CONFIGURE_DEPENDS ${path}/plugin/*.cpp)
  add_library(hmr_${name} MODULE ${sources})
  # INSTALL_RPATH_USE_LINK_PATH would leave out build/formats, since it lies within the project.
  set_target_properties(hmr_${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY $<1:${folder}> INSTALL_RPATH "${run_path}" UNITY_BUILD ON)
  # The work is done inside the libraries, and their headers are slow to optimize.
  target_compile_options(hmr_${name} PRIVATE -O1 $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  target_include_directories(hmr_${name} PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
  target_include_directories(hmr_${name} SYSTEM PRIVATE ${headers})
  target_link_libraries(hmr_${name} PRIVATE hmr_headers hmr_warnings ${libraries})
  add_dependencies(hmr_plugins hmr_${name})
  target_link_options(hmr_runtime INTERFACE "LINKER:-rpath,${folder}")
  if(PROJECT_IS_TOP_LEVEL)
    install(TARGETS hmr_${name} DESTINATION lib/hmr COMPONENT formats)
  endif()
endfunction()

add_custom_target(hmr_plugins ALL)
hmr_plugin(parquet HEADER parquet/arrow/reader.h LIBRARIES arrow parquet
  LEAST_VERSION arrow/util/config.h ARROW_VERSION_STRING 24)
hmr_plugin(array/adios HEADER adios2.h LIBRARIES adios2_cxx)
hmr_plugin(array/hdf5 HEADER hdf5.h LIBRARIES hdf5
  LEAST_VERSION H5pubconf.h H5_PACKAGE_VERSION 1.12.1)
hmr_plugin(../io/s3 HEADER aws/s3/S3Client.h LIBRARIES aws-cpp-sdk-s3 aws-cpp-sdk-core aws-crt-cpp)

# Conda's libraries need its C++ library, and a process has only the one that its program loaded.
foreach(library libstdc++.so.6 libgcc_s.so.1)
  file(REMOVE ${folder}/${library})
  if(HMR_FORMATS_PREFIX AND EXISTS ${HMR_FORMATS_PREFIX}/lib/${library})
    file(MAKE_DIRECTORY ${folder})
    file(CREATE_LINK ${HMR_FORMATS_PREFIX}/lib/${library} ${folder}/${library} SYMBOLIC)
    if(PROJECT_IS_TOP_LEVEL)
      install(FILES ${folder}/${library} DESTINATION lib/hmr COMPONENT formats)
    endif()
  endif()
endforeach()

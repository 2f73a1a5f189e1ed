# <hmr/...> is a folder of links into the source tree, to the DSL and the runtime's public headers.
set(include_dir ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${include_dir}/hmr)

# Recreating a link would change its folder's modification time, which invalidates hmrc's
# precompiled headers.
function(hmr_link_header target name)
  file(REAL_PATH ${include_dir}/${name} present)
  file(REAL_PATH ${target} wanted)
  if(NOT present STREQUAL wanted)
    file(CREATE_LINK ${target} ${include_dir}/${name} SYMBOLIC)
  endif()
endfunction()

foreach(entry api core cpu cuda graph arrow.hpp hmr.hpp mpi.hpp)
  hmr_link_header(${CMAKE_CURRENT_SOURCE_DIR}/${entry} hmr/${entry})
endforeach()
hmr_link_header(${PROJECT_SOURCE_DIR}/runtime/abi hmr/abi)
hmr_link_header(${PROJECT_SOURCE_DIR}/runtime/api hmr/runtime)
hmr_link_header(${PROJECT_SOURCE_DIR}/runtime/dislib/dislib.h dislib.h)

add_library(hmr_headers INTERFACE)
target_include_directories(hmr_headers INTERFACE ${include_dir})
target_compile_features(hmr_headers INTERFACE cxx_std_20)
target_compile_options(hmr_headers INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fopenmp-simd>)

# <hmr/...> is a folder of links into the source tree, to the DSL and the runtime's public headers.
set(include_dir ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${include_dir}/hmr)
foreach(entry api core cpu cuda graph arrow.hpp hmr.hpp mpi.hpp)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${entry} ${include_dir}/hmr/${entry} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/runtime/abi ${include_dir}/hmr/abi SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/runtime/api ${include_dir}/hmr/runtime SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/runtime/dislib/dislib.h ${include_dir}/dislib.h SYMBOLIC)

add_library(hmr_headers INTERFACE)
target_include_directories(hmr_headers INTERFACE ${include_dir})
target_compile_features(hmr_headers INTERFACE cxx_std_20)
target_compile_options(hmr_headers INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fopenmp-simd>)

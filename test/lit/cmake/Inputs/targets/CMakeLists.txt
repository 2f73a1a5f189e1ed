# What projects do with their targets. Each part adds a line to what `program` prints.
cmake_minimum_required(VERSION 3.16)
project(Targets C CXX)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra -Wconversion -Werror)

add_subdirectory(library)
find_package(HMR REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/generated.cpp)
add_custom_command(OUTPUT ${generated} DEPENDS generated.cpp.in
  COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/generated.cpp.in ${generated})
hmr_add_library(objects OBJECT ${generated})
set_target_properties(objects PROPERTIES CXX_STANDARD 23)

hmr_add_executable(program)
target_sources(program PRIVATE $<1:${PROJECT_SOURCE_DIR}/main.cpp> plain.c without_hmr.cpp)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS "GREETING=\"a, b\"")
set_source_files_properties(without_hmr.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -ffast-math)
target_include_directories(program SYSTEM PRIVATE vendor)
target_precompile_headers(program PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:<cstdio$<ANGLE-R>;${PROJECT_SOURCE_DIR}/precompiled.hpp>")
target_link_libraries(program archive shared objects)
set_target_properties(program PROPERTIES CXX_COMPILER_LAUNCHER "sh;${PROJECT_SOURCE_DIR}/launcher.sh")

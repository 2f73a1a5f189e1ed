# A project with choices of its own, which has HMR as a subproject.
cmake_minimum_required(VERSION 3.16)
project(Parent CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_DEBUG_POSTFIX _debug)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY_DEBUG ${PROJECT_BINARY_DIR}/programs)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY_DEBUG ${PROJECT_BINARY_DIR}/archives)
add_compile_options(-Wall -Wconversion -Werror -fno-rtti)

add_executable(before plain.cpp)
add_subdirectory(${CHECKOUT} hmr)
add_executable(after plain.cpp)

hmr_add_library(exported STATIC plain.cpp)
install(TARGETS exported EXPORT Parent)
install(EXPORT Parent DESTINATION cmake)

file(GENERATE OUTPUT places CONTENT "$<TARGET_FILE:after>\n$<TARGET_FILE:HMR::hmrc>
$<TARGET_FILE:hmr_runtime>\n")

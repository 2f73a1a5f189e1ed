cmake_minimum_required(VERSION 3.25)
project(Scaled CXX)
find_package(HMR REQUIRED)

add_library(settings INTERFACE)
target_include_directories(settings INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_definitions(settings INTERFACE $<$<COMPILE_LANGUAGE:CXX>:SCALE=2>)

hmr_add_executable(scaled scaled.cpp)
target_link_libraries(scaled PRIVATE settings)

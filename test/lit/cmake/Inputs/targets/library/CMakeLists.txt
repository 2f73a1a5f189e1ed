find_package(HMR REQUIRED)

hmr_add_library(archive STATIC archive.cpp)
target_include_directories(archive PUBLIC include)
target_compile_definitions(archive PRIVATE FACTOR=2)

hmr_add_library(shared SHARED shared.cpp)
target_include_directories(shared PUBLIC include)
target_compile_definitions(shared PRIVATE FACTOR=3)
target_link_libraries(shared PRIVATE m)
set_target_properties(shared PROPERTIES CXX_VISIBILITY_PRESET hidden)

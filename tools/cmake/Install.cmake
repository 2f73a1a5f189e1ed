# An installation is laid out as the build tree is, and can be moved.
install(TARGETS hmrc DESTINATION bin)
foreach(library hmr_runtime hmr_cuda hmr_emulator)
  if(TARGET ${library})
    install(TARGETS ${library} DESTINATION lib)
  endif()
endforeach()
install(DIRECTORY dsl/ runtime/abi DESTINATION include/hmr PATTERN CMakeLists.txt EXCLUDE)
install(DIRECTORY runtime/api/ DESTINATION include/hmr/runtime)

# An installation is laid out as the build tree is, and can be moved.
install(TARGETS hmrc DESTINATION bin)
configure_file(tools/hmr-retry ${PROJECT_BINARY_DIR}/bin/hmr-retry COPYONLY)
install(PROGRAMS tools/hmr-retry DESTINATION bin)
install(TARGETS hmr_runtime DESTINATION lib)
install(TARGETS hmr-struct DESTINATION lib/hmr)
if(TARGET hmr_cuda)
  set(built_cuda_version ${CUDAToolkit_VERSION})
  install(TARGETS hmr_cuda DESTINATION lib)
  install(TARGETS hmr_emulator DESTINATION lib OPTIONAL)  # not every toolkit builds it with hmrc
endif()
install(DIRECTORY dsl/ runtime/abi DESTINATION include/hmr PATTERN CMakeLists.txt EXCLUDE)
install(DIRECTORY runtime/api/ DESTINATION include/hmr/runtime)
install(FILES runtime/dislib/dislib.h DESTINATION include)
install(FILES LICENSE README.md DESTINATION share/doc/hmr)
install(DIRECTORY docs DESTINATION share/doc/hmr)

set(package ${PROJECT_BINARY_DIR}/package)
hmr_configure(tools/cmake/HMRConfig.cmake.in ${package}/HMRConfig.cmake)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${package}/HMRConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${package}/HMRConfig.cmake ${package}/HMRConfigVersion.cmake
              tools/cmake/HMRImport.cmake tools/cmake/HMRTargets.cmake
        DESTINATION lib/cmake/HMR)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME hmr)
# Without the component "formats", whose libraries Debian does not have.
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};HMR;Unspecified;/")
set(CPACK_PACKAGE_CONTACT "The HMR authors")
set(CPACK_PACKAGE_DESCRIPTION "A compiler driver, hmrc, and a runtime, which run C++ lambdas on the
CPUs and GPUs of one host or of an MPI cluster.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake (>= 3.25)")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PROJECT_CONFIG_FILE ${package}/DebianDepends.cmake)
hmr_configure(tools/cmake/DebianDepends.cmake.in ${CPACK_PROJECT_CONFIG_FILE})
include(CPack)

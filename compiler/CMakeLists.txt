list(JOIN runtime_libraries ")\", R\"(" runtime_libraries)
_hmr_dislib_flags(dislib_flags)
list(JOIN dislib_flags ")\", R\"(" dislib_flags)
list(JOIN MPI_C_INCLUDE_DIRS ")\", R\"(" mpi_folders)
hmr_configure(driver/build_config.hpp.in driver/build_config.hpp)

add_executable(hmrc
  analysis/analyze.cpp
  analysis/ast/call_graph.cpp analysis/ast/code_index.cpp analysis/ast/expand_macros.cpp
  analysis/ast/instantiation.cpp analysis/ast/library_shapes.cpp analysis/ast/member_pointers.cpp
  analysis/ast/eigen_types.cpp analysis/ast/operator_calls.cpp
  analysis/ast/short_diagnostics.cpp analysis/ast/source_recorder.cpp analysis/ast/unit.cpp
  analysis/ast/walk.cpp
  analysis/records/columns.cpp analysis/records/own_equality.cpp analysis/records/record_checker.cpp
  analysis/records/records.cpp analysis/records/type_facts.cpp
  analysis/captures/lambda_environment.cpp analysis/captures/lambdas.cpp
  analysis/captures/this_capture.cpp analysis/captures/variable_capture.cpp
  analysis/reducers/calls.cpp analysis/reducers/expressions.cpp analysis/reducers/field_op.cpp
  analysis/reducers/layout.cpp analysis/reducers/memory.cpp analysis/reducers/objects.cpp
  analysis/reducers/recognize.cpp analysis/reducers/statements.cpp analysis/reducers/terms.cpp
  analysis/device/check_slice.cpp analysis/device/class_extras.cpp analysis/device/dependencies.cpp
  analysis/device/device_edits.cpp analysis/device/device_library.cpp
  analysis/device/device_names.cpp analysis/device/discarded_branches.cpp
  analysis/device/empty_folds.cpp analysis/device/hand_kernels.cpp analysis/device/hoist.cpp
  analysis/device/library_names.cpp analysis/device/name_resolutions.cpp
  analysis/device/ptx_entries.cpp analysis/device/slice.cpp analysis/device/slice_extractor.cpp
  analysis/checks/check_calls.cpp analysis/checks/check_views.cpp analysis/checks/check_writes.cpp
  analysis/checks/host_only.cpp analysis/checks/pointer_depth.cpp analysis/checks/view_escapes.cpp
  analysis/checks/view_types.cpp analysis/checks/writes.cpp
  analysis/pushdown/column_tracer.cpp analysis/pushdown/operands.cpp analysis/pushdown/predicates.cpp
  analysis/pushdown/purity.cpp analysis/pushdown/record_layouts.cpp
  analysis/pushdown/stage_flows.cpp analysis/pushdown/traced_calls.cpp
  analysis/simd/builder.cpp analysis/simd/calls.cpp analysis/simd/expressions.cpp
  analysis/simd/shortcuts.cpp analysis/simd/statements.cpp analysis/simd/vectorize.cpp
  driver/clang_flags.cpp driver/dependency_file.cpp driver/doctor.cpp driver/driver.cpp
  driver/flag_rules.cpp driver/forced_includes.cpp driver/fused_sums.cpp
  driver/gpu_architectures.cpp
  driver/header_cache.cpp driver/host_compiler.cpp driver/main.cpp driver/options.cpp
  driver/parse_flags.cpp driver/pass_through.cpp driver/process.cpp driver/scratch_folder.cpp
  driver/toolchain.cpp
  emit/cuda_file.cpp emit/edits.cpp emit/field_list.cpp emit/file_constants.cpp
  emit/hand_kernels.cpp emit/host_file.cpp emit/lane_code.cpp emit/lifting.cpp
  model/divergence.cpp model/lane_code.cpp model/lane_passes.cpp model/nearest_search.cpp
  model/program.cpp model/stage_flow.cpp)
target_include_directories(hmrc PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(hmrc SYSTEM PRIVATE ${llvm_includedir} ${xxhash_INCLUDE_DIRS})
target_link_libraries(hmrc PRIVATE hmr_headers hmr_warnings ${clang_libraries} hmr_fmt Threads::Threads
  ${CMAKE_DL_LIBS})
set_target_properties(hmrc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
if(NOT PROJECT_IS_TOP_LEVEL)  # a parent's sanitizers would misjudge Clang's libraries
  target_compile_options(hmrc PRIVATE -fno-sanitize=all -g0)
  target_link_options(hmrc PRIVATE -fno-sanitize=all)
endif()
if(NOT llvm_has-rtti)
  target_compile_options(hmrc PRIVATE -fno-rtti)
endif()

# hmrc spends its time inside Clang's libraries, and its build spends it on Clang's headers. So it
# is not optimized, and the files that include those headers are compiled as few units.
target_compile_options(hmrc PRIVATE -O0)
set_target_properties(hmrc PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
get_target_property(analysis_steps hmrc SOURCES)
list(FILTER analysis_steps INCLUDE REGEX "^analysis/")
list(REMOVE_ITEM analysis_steps analysis/ast/walk.cpp)
set_source_files_properties(${analysis_steps} PROPERTIES UNITY_GROUP analysis)
list(FILTER analysis_steps INCLUDE REGEX "^analysis/(simd|reducers|pushdown)/")
set_source_files_properties(${analysis_steps} PROPERTIES UNITY_GROUP interpreters)
get_target_property(driver_parts hmrc SOURCES)
list(FILTER driver_parts INCLUDE REGEX "^driver/")
set_source_files_properties(${driver_parts} PROPERTIES UNITY_GROUP driver)
get_target_property(plain_parts hmrc SOURCES)
list(FILTER plain_parts INCLUDE REGEX "^(emit|model)/")
set_source_files_properties(${plain_parts} PROPERTIES UNITY_GROUP emit)

# A build tree has a cache of precompiled headers of its own, which starts with the default flags.
if(PROJECT_IS_TOP_LEVEL)
  file(CONFIGURE OUTPUT precompile.cpp CONTENT "#include <hmr/hmr.hpp>\n")
  add_custom_command(TARGET hmrc POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -E make_directory $<TARGET_FILE_DIR:hmrc>/../precompiled-headers
    COMMAND hmrc --precompile=always --gpu=none -c precompile.cpp)
endif()

option(HMR_SLOW_TESTS "Also test under Slurm, on 7 ranks with GPUs, and with other versions of LLVM" OFF)

find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_file(LIT REQUIRED NAMES lit.py lit PATHS ${llvm_bindir}/../build/utils/lit ${llvm_bindir})

add_executable(unit_tests
  unit/any_order_test.cpp unit/balancer_test.cpp unit/batch_test.cpp unit/channel_test.cpp
  unit/combiner_switch_test.cpp unit/exchange_test.cpp unit/gpu_test.cpp unit/hash_test.cpp
  unit/limits_test.cpp
  unit/parse_test.cpp unit/phase_test.cpp unit/point_set_test.cpp unit/rates_test.cpp
  unit/reliability_test.cpp unit/report_test.cpp
  unit/routes_test.cpp unit/settings_test.cpp unit/str_test.cpp unit/topology_test.cpp
  unit/trackers_test.cpp unit/values_test.cpp extending/operator.cpp extending/pass.cpp)
set_target_properties(unit_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)
target_include_directories(unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_compile_definitions(unit_tests PRIVATE HMR_TEST_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/unit/Inputs")
target_link_libraries(unit_tests PRIVATE hmr_fmt)

add_executable(large_report support/large_report.cpp)
target_include_directories(large_report PRIVATE ${PROJECT_SOURCE_DIR}/runtime)

set(cluster_sources
  cluster/aggregates_test.cpp
  cluster/failures_test.cpp cluster/files_test.cpp cluster/groups_test.cpp cluster/keyed_test.cpp
  cluster/operators_test.cpp cluster/overflow_test.cpp cluster/repeated_actions_test.cpp
  cluster/plan_test.cpp cluster/records_test.cpp
  cluster/reproducible_test.cpp
  cluster/scheduling_test.cpp cluster/sequences_test.cpp cluster/serialization_test.cpp
  cluster/sources_test.cpp cluster/tables_test.cpp cluster/views_test.cpp)
set(gpu_sources
  gpu/accumulate_test.cpp gpu/kernels_test.cpp gpu/rows_test.cpp gpu/runtime_test.cpp
  gpu/table_test.cpp gpu/csv_test.cpp gpu/operators_test.cpp gpu/views_test.cpp
  gpu/graph_test.cpp)
set(programs unit_tests large_report cluster_tests message_tests format_tests)
if(TARGET hmr_cuda)
  set(HMR_GPU emulated)
  set(HMR_FLAGS --keep)  # tools/gpu-check links the same objects for a real GPU
  hmr_add_executable(gpu_tests ${gpu_sources})
  set_target_properties(gpu_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 3)
  target_include_directories(gpu_tests SYSTEM PRIVATE $<TARGET_PROPERTY:hmr_cuda,INCLUDE_DIRECTORIES>)
  hmr_add_executable(counted_jobs gpu/counts/jobs.cpp)
  list(APPEND programs gpu_tests counted_jobs)
endif()
hmr_add_executable(cluster_tests ${cluster_sources})
# Half of what a file takes to compile goes to the headers, which hmrc, nvcc and the host each read.
set_target_properties(cluster_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 4)

set(HMR_GPU none)
unset(HMR_FLAGS)
hmr_add_executable(message_tests
  messages/mailbox_test.cpp messages/misuse_test.cpp messages/pressure_test.cpp
  messages/edge_files_test.cpp messages/algorithms_test.cpp messages/graph500_test.cpp
  messages/graph_test.cpp messages/frontier_test.cpp messages/distributed_test.cpp)
set_target_properties(message_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 4)
target_include_directories(message_tests PRIVATE ${PROJECT_SOURCE_DIR}/samples)

hmr_add_executable(format_tests formats/csv_test.cpp formats/round_trip_test.cpp formats/text_test.cpp
  formats/foreign_test.cpp formats/parquet_test.cpp formats/table_test.cpp
  formats/hdf5_test.cpp formats/hive_test.cpp formats/nested_test.cpp formats/scalar_cast_test.cpp
  extending/file_system.cpp extending/format.cpp)
set_target_properties(format_tests PROPERTIES UNITY_BUILD ON)
target_include_directories(format_tests PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(format_tests PRIVATE PkgConfig::zstd ZLIB::ZLIB hmr_fmt)
target_compile_definitions(format_tests PRIVATE $<$<TARGET_EXISTS:hmr_parquet>:HMR_HAS_FORMATS>)
set(made_inputs ${CMAKE_CURRENT_BINARY_DIR}/made_inputs)
target_compile_definitions(format_tests PRIVATE HMR_MADE_INPUTS="${made_inputs}")
if(TARGET hmr_parquet AND TARGET hmr_adios AND TARGET hmr_hdf5)
  add_executable(make_inputs formats/make_inputs.cpp)
  foreach(plugin hmr_parquet hmr_adios hmr_hdf5)
    get_target_property(libraries ${plugin} LINK_LIBRARIES)
    target_link_libraries(make_inputs PRIVATE ${libraries})
    target_include_directories(make_inputs SYSTEM PRIVATE $<TARGET_PROPERTY:${plugin},INCLUDE_DIRECTORIES>)
  endforeach()
  target_compile_options(make_inputs PRIVATE -O0)
  # The libraries may need a newer C++ library than the linker sees. The run path has theirs.
  target_link_options(make_inputs PRIVATE LINKER:--allow-shlib-undefined)
  add_custom_command(TARGET make_inputs POST_BUILD COMMAND make_inputs ${made_inputs})
  add_dependencies(format_tests make_inputs)
endif()

hmr_add_executable(file_tests files/output_test.cpp files/packed_input_test.cpp files/paths_test.cpp)
set_target_properties(file_tests PROPERTIES UNITY_BUILD ON)
target_include_directories(file_tests PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(file_tests PRIVATE LibArchive::LibArchive)
list(APPEND programs file_tests)

foreach(target IN LISTS programs)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE -O1)
  target_link_libraries(${target} PRIVATE HMR::runtime hmr_warnings GTest::gmock_main)
endforeach()

add_test(NAME unit COMMAND unit_tests)
add_test(NAME cluster COMMAND cluster_tests --gtest_random_seed=1)
add_test(NAME formats COMMAND format_tests --gtest_random_seed=1)
add_test(NAME files COMMAND file_tests --gtest_random_seed=1)
add_test(NAME messages COMMAND message_tests --gtest_random_seed=1)

# For tests only: any number of ranks, as any user, with no traffic beyond this host.
execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE mpirun_version ERROR_QUIET)
if(mpirun_version MATCHES HYDRA)  # MPICH's
  set(mpirun ${MPIEXEC_EXECUTABLE} -hosts 127.0.0.1 -iface lo -genv UCX_NET_DEVICES lo)
  set(over_memory -genv UCX_TLS self,sm)
  set(over_tcp -genv UCX_TLS self,tcp -genv MPIR_CVAR_NOLOCAL 1)
else()
  set(mpirun ${MPIEXEC_EXECUTABLE} --allow-run-as-root --oversubscribe --mca pml ob1
    --mca oob_tcp_if_include lo --mca btl_tcp_if_include lo)
  set(over_memory --mca btl self,vader)
  set(over_tcp --mca btl self,tcp)
endif()
add_test(NAME mpi_shared_memory
  COMMAND ${mpirun} --bind-to none ${over_memory} -np 3 $<TARGET_FILE:cluster_tests> --gtest_brief=1)
add_test(NAME mpi_tcp
  COMMAND ${mpirun} --bind-to none ${over_tcp} -np 2 $<TARGET_FILE:cluster_tests> --gtest_brief=1)
add_test(NAME mpi_formats
  COMMAND ${mpirun} --bind-to none ${over_memory} -np 3 $<TARGET_FILE:format_tests> --gtest_brief=1)
add_test(NAME mpi_files
  COMMAND ${mpirun} --bind-to none ${over_memory} -np 3 $<TARGET_FILE:file_tests> --gtest_brief=1
          --gtest_filter=Output.*:Paths.AFile*:PackedInput.E*)
# Without the tests that only start clusters of their own.
add_test(NAME mpi_messages
  COMMAND ${mpirun} --bind-to none ${over_memory} -np 3 $<TARGET_FILE:message_tests> --gtest_brief=1
          --gtest_filter=-InProcess*:EdgeFiles.*)
if(mpirun_version MATCHES "HYDRA.*Version: +4\\.[01]\\.")  # its MPI_Finalize can hang over UCX's TCP
  set_tests_properties(mpi_tcp PROPERTIES DISABLED ON)
endif()

if(TARGET hmr_cuda)
  add_test(NAME gpu COMMAND gpu_tests --gtest_random_seed=1)
  # These cards have less than half the shared memory, and no access to each other's memory.
  add_test(NAME gpu_small_cards
    COMMAND gpu_tests --gtest_random_seed=2 --gtest_filter=Accumulate.*:Rows.*:Kernels.Captures*:Kernels.KeysAndValues*:GpuShuffle.Pairs*)
  add_test(NAME gpu_counts
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/gpu/counts/check_counts.py
            ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME cluster_gpu COMMAND cluster_tests --gtest_random_seed=2)
  add_test(NAME mpi_hybrid
    COMMAND ${mpirun} --bind-to none ${over_memory} -np 3 $<TARGET_FILE:cluster_tests>
            --gtest_brief=1)
  set_tests_properties(gpu PROPERTIES ENVIRONMENT HMR_EMULATOR_GPUS=2)
  set_tests_properties(gpu_small_cards PROPERTIES ENVIRONMENT "HMR_EMULATOR_CARDS=86,89;HMR_EMULATOR_SEED=2")
  # Seven ranks with two emulated GPUs each take as long as all the smaller clusters together.
  set_tests_properties(cluster_gpu PROPERTIES
    ENVIRONMENT "HMR_DEVICES=gpu;HMR_EMULATOR_GPUS=2;TEST_MOST_RANKS=$<IF:$<BOOL:${HMR_SLOW_TESTS}>,7,3>")
  set_tests_properties(mpi_hybrid PROPERTIES ENVIRONMENT "HMR_DEVICES=hybrid;HMR_EMULATOR_GPUS=2;HMR_EMULATOR_SEED=3")
  set_tests_properties(gpu gpu_small_cards gpu_counts cluster_gpu mpi_hybrid PROPERTIES TIMEOUT 900)
else()
  add_test(NAME gpu COMMAND ${CMAKE_COMMAND} -E echo "skipped: there is no nvcc")
  set_tests_properties(gpu PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()
set_tests_properties(cluster mpi_shared_memory mpi_tcp PROPERTIES ENVIRONMENT HMR_DEVICES=cpu)

list(APPEND mpirun ${over_memory})
list(JOIN mpirun " " mpirun_line)
add_test(NAME lit
  COMMAND Python3::Interpreter ${LIT} --verbose --show-unsupported
    -Dbuild=${PROJECT_BINARY_DIR} -Dllvm_bin=${llvm_bindir} "-Dmpirun=${mpirun_line}"
    ${CMAKE_CURRENT_SOURCE_DIR}/lit)
set_tests_properties(unit cluster formats messages mpi_formats mpi_messages mpi_shared_memory mpi_tcp
  PROPERTIES TIMEOUT 300)
set_tests_properties(files mpi_files PROPERTIES TIMEOUT 300)
set_tests_properties(mpi_messages PROPERTIES PROCESSORS 2)  # its ranks spin while they wait
set_tests_properties(lit PROPERTIES TIMEOUT 1500 PROCESSORS 2)

add_test(NAME differential
  COMMAND Python3::Interpreter -B -m differential --build ${PROJECT_BINARY_DIR}
          --gpu $<IF:$<TARGET_EXISTS:hmr_cuda>,emulated,none>
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tools)
set_tests_properties(differential PROPERTIES TIMEOUT 900)
if(TARGET hmr_parquet)
  add_test(NAME differential_pushdown
    COMMAND Python3::Interpreter -B -m differential --build ${PROJECT_BINARY_DIR} --pushdown --cases 100
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tools)
  set_tests_properties(differential_pushdown PROPERTIES TIMEOUT 900)
else()
  add_test(NAME differential_pushdown COMMAND ${CMAKE_COMMAND} -E echo "skipped: run tools/add-formats")
  set_tests_properties(differential_pushdown PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()
if(TARGET hmr_cuda)
  add_test(NAME differential_reducers
    COMMAND Python3::Interpreter -B -m differential --build ${PROJECT_BINARY_DIR} --reducers
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tools)
  set_tests_properties(differential_reducers PROPERTIES TIMEOUT 900)
endif()

# CTest starts the costliest first, so that no long test is left to run alone at the end.
set_tests_properties(lit PROPERTIES COST 1000)
set_tests_properties(cluster differential PROPERTIES COST 50)
if(TARGET hmr_cuda)
  set_tests_properties(cluster_gpu gpu_counts PROPERTIES COST 300)
endif()

if(HMR_SLOW_TESTS)
  add_test(NAME llvm COMMAND ${PROJECT_SOURCE_DIR}/tools/check-llvm 19 22)  # the oldest and the newest
  set_tests_properties(llvm PROPERTIES TIMEOUT 3600 PROCESSORS 2 SKIP_RETURN_CODE 77)
endif()

add_subdirectory(fuzz)
add_subdirectory(reliability)

# No test may go by the user's calibration, or leave the emulator's there.
get_directory_property(tests TESTS)
set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT HMR_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)

# clang-tidy spends most of its time in the headers, so it reads the cluster tests as one file.
set_target_properties(cluster_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_library(cluster_tests_for_tools OBJECT EXCLUDE_FROM_ALL ${cluster_sources})
target_include_directories(cluster_tests_for_tools PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(cluster_tests_for_tools PRIVATE hmr_headers GTest::gmock_main)
set_target_properties(cluster_tests_for_tools PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# clang-tidy needs the flags of the lit programs that are meant to compile.
file(GLOB_RECURSE lit_programs CONFIGURE_DEPENDS lit/*.cpp)
list(FILTER lit_programs EXCLUDE REGEX "/lit/(cmake|diagnostics|records|signatures)/")
add_library(lit_programs_for_tools OBJECT EXCLUDE_FROM_ALL ${lit_programs})
target_link_libraries(lit_programs_for_tools PRIVATE hmr_headers)
target_include_directories(lit_programs_for_tools PRIVATE lit/lift/Inputs/system)
find_path(EIGEN_HEADERS Eigen/Core PATH_SUFFIXES eigen3)
if(EIGEN_HEADERS)
  target_include_directories(lit_programs_for_tools SYSTEM PRIVATE ${EIGEN_HEADERS})
endif()
target_link_libraries(lit_programs_for_tools PRIVATE HMR::runtime)
add_library(lit_c_programs_for_tools OBJECT EXCLUDE_FROM_ALL lit/dislib/misuse.c lit/dislib/promises.c)
target_link_libraries(lit_c_programs_for_tools PRIVATE HMR::dislib)

# The misuses are many and short, so it reads them as one file, each in a namespace of its own.
file(GLOB misuses CONFIGURE_DEPENDS lit/diagnostics/*.cpp)
list(FILTER misuses EXCLUDE REGEX "plain_error")
add_library(misuses_for_tools OBJECT EXCLUDE_FROM_ALL ${misuses})
target_link_libraries(misuses_for_tools PRIVATE hmr_headers)
target_compile_options(misuses_for_tools PRIVATE "SHELL:-include bits/stdc++.h" "SHELL:-include hmr/hmr.hpp")
set_target_properties(misuses_for_tools PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 UNITY_BUILD_UNIQUE_ID HMR_MISUSE
  UNITY_BUILD_CODE_BEFORE_INCLUDE "namespace HMR_MISUSE {" UNITY_BUILD_CODE_AFTER_INCLUDE "}")
configure_file(lit/.clang-tidy CMakeFiles/misuses_for_tools.dir/.clang-tidy COPYONLY)

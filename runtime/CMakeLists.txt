# One object library per module, so that each sees only the third-party code that it needs.
add_library(hmr_runtime STATIC)
set_target_properties(hmr_runtime PROPERTIES OUTPUT_NAME hmr)
target_link_libraries(hmr_runtime PUBLIC hmr_headers)
if(HMR_SANITIZE)
  set(sanitizing -fsanitize=${HMR_SANITIZE} -fno-sanitize-recover=all)
  add_compile_options(${sanitizing} -O1 -g1)
  target_compile_options(hmr_runtime INTERFACE ${sanitizing} -g1)
  target_link_options(hmr_runtime INTERFACE ${sanitizing})
endif()

function(hmr_runtime_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  list(TRANSFORM arg_SOURCES PREPEND ${name}/)
  add_library(hmr_${name} OBJECT ${arg_SOURCES})
  # The files are small beside the headers that they share, so they are compiled several at a time.
  set_target_properties(hmr_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON)
  # g++ takes a file that is included for a header, where an anonymous namespace would be a mistake.
  target_compile_options(hmr_${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  target_include_directories(hmr_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(hmr_${name} PRIVATE hmr_headers hmr_warnings hmr_fmt ${arg_USES})
  target_link_libraries(hmr_runtime PRIVATE hmr_${name} hmr_fmt ${arg_USES})
endfunction()

hmr_runtime_module(base
  SOURCES budget.cpp buffer.cpp checksum.cpp crash.cpp fault.cpp job_identity.cpp leftover.cpp
          pack.cpp program.cpp settings.cpp slab.cpp status_line.cpp tally.cpp topology.cpp
          exit_in_task.cpp type_names.cpp zeroed_memory.cpp
  USES PkgConfig::hwloc)
target_include_directories(hmr_base SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})
hmr_runtime_module(sched
  SOURCES balancer.cpp device_choice.cpp gpu_sharing.cpp job_tracker.cpp meters.cpp outlook.cpp
          paces.cpp split_queue.cpp task_sizes.cpp task_tracker.cpp)
hmr_runtime_module(data
  SOURCES batch.cpp batch_builder.cpp batch_layout.cpp key_index.cpp scatter.cpp
          select_rows.cpp sort_rows.cpp unique_index.cpp)
hmr_runtime_module(net
  SOURCES channel.cpp collectives.cpp heartbeat.cpp launcher.cpp local_transport.cpp
          mpi_transport.cpp
  USES MPI::MPI_C Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(hmr_net PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
hmr_runtime_module(store
  SOURCES edge_fields.cpp edge_formats.cpp edge_header.cpp metis.cpp table_layout.cpp
          edge_layout.cpp edge_source.cpp example_rows.cpp file.cpp input_file.cpp libsvm.cpp npy.cpp
          number_rows.cpp output_file.cpp source.cpp stored.cpp table_fields.cpp table_source.cpp
          text_file.cpp text_table.cpp unpack.cpp custom_listing.cpp custom_source.cpp
          block.cpp large_group.cpp manifest.cpp pile.cpp stash.cpp workroom.cpp
          archive.cpp byte_stream.cpp compression.cpp decoder_pool.cpp encoding.cpp path_pattern.cpp
          unpacking_reader.cpp draft.cpp input_overlap.cpp output_folder.cpp permissions.cpp
  USES nlohmann_json::nlohmann_json PkgConfig::lz4 PkgConfig::zstd ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_include_directories(hmr_store SYSTEM PRIVATE ${LibArchive_INCLUDE_DIRS})  # it is not linked
hmr_runtime_module(formats
  SOURCES adios.cpp bad_row_log.cpp binary_records.cpp cells.cpp csv_layout.cpp csv_scanner.cpp
          csv_dialect.cpp csv_rows.cpp date_order.cpp fastq.cpp
          csv_source.cpp document_source.cpp fields.cpp jsonl_source.cpp output_format.cpp parquet.cpp
          plugin.cpp sequence_source.cpp spelling.cpp text_formats.cpp
  USES simdjson::simdjson ${CMAKE_DL_LIBS})
hmr_runtime_module(device SOURCES combiner_switch.cpp funnel.cpp nearest.cpp variants.cpp
  USES TBB::tbb)
set_source_files_properties(device/nearest.cpp PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=fast")
hmr_runtime_module(am
  SOURCES clerk.cpp crew.cpp epoch.cpp ledger.cpp post_office.cpp quiescence.cpp routes.cpp
  USES Threads::Threads)
hmr_runtime_module(plan
  SOURCES custom_node.cpp describe.cpp fingerprint.cpp lambdas.cpp lower.cpp node.cpp
          observed_order.cpp predict.cpp printer.cpp refine.cpp refuse.cpp sources.cpp
          passes/adapt_combiner.cpp passes/choose_channel.cpp passes/choose_devices.cpp
          passes/choose_join.cpp passes/combine_per_node.cpp passes/cut_input.cpp passes/fuse_steps.cpp
          passes/keep_local.cpp passes/obey_devices.cpp passes/obey_settings.cpp
          passes/route_by_tree.cpp passes/size_gpu_tasks.cpp passes/size_splits.cpp
          passes/fix_order.cpp)
set_target_properties(hmr_plan PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
hmr_runtime_module(report
  SOURCES advice.cpp charts.cpp page.cpp plan_picture.cpp progress.cpp record.cpp recorder.cpp
          text.cpp trace.cpp track.cpp
  USES simdjson::simdjson)
set_target_properties(hmr_report PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
hmr_runtime_module(gpu
  SOURCES assemble.cpp assign.cpp calibrate.cpp capture_cache.cpp device_batch.cpp device_step.cpp
          download.cpp feeder.cpp hand_kernel.cpp kernel_run.cpp lane.cpp load.cpp load_verbatim.cpp
          made_pieces.cpp memory_pool.cpp residency.cpp shared_plan.cpp sinks.cpp
          size_estimate.cpp start.cpp)
target_include_directories(hmr_gpu SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})
hmr_runtime_module(shuffle
  SOURCES carriage.cpp courier.cpp exchange.cpp file_depot.cpp memory_depot.cpp neighbours.cpp
          segment.cpp)
hmr_runtime_module(engine
  SOURCES actions.cpp arrange.cpp buckets.cpp calibration.cpp cluster.cpp command_line.cpp
          cpu_pipeline.cpp deliver_withheld.cpp dispatcher.cpp engine.cpp evaluate.cpp fold.cpp
          gpu_pipeline.cpp gpu_work.cpp greeting.cpp group.cpp join.cpp local_cluster.cpp
          local_records.cpp mail.cpp maps.cpp phase.cpp process.cpp rate_files.cpp rearranger.cpp
          reduce_by_key.cpp sample_sort.cpp stats.cpp step_runner.cpp top_rows.cpp write.cpp
          bins.cpp bucket_merger.cpp checkpoints.cpp lookup_join.cpp origins.cpp checkpoint_directory.cpp snapshot.cpp
          hot_key.cpp loop.cpp observer.cpp protect_inputs.cpp round_log.cpp
  USES CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)
set_target_properties(hmr_engine PROPERTIES UNITY_BUILD_BATCH_SIZE 20)
hmr_runtime_module(graph SOURCES build.cpp misuse.cpp number_vertices.cpp place_arcs.cpp share_values.cpp)
hmr_runtime_module(dislib SOURCES dislib.cpp session.cpp)

# These run once per process, and are slow to optimize.
set_source_files_properties(engine/command_line.cpp engine/rate_files.cpp engine/stats.cpp
  store/manifest.cpp
  PROPERTIES COMPILE_OPTIONS -O0)

add_subdirectory(plugins)
if(CUDAToolkit_FOUND)
  add_subdirectory(cuda)
endif()

# Clang compiles the readers again, with libFuzzer and the sanitizers. The rest is the usual runtime.
find_program(fuzz_compiler clang++ PATHS ${llvm_bindir} NO_DEFAULT_PATH NO_CACHE)
file(GLOB fuzz_library ${clang_resource_dir}/lib/*/libclang_rt.fuzzer*.a)
if(NOT fuzz_compiler OR NOT fuzz_library)
  add_test(NAME fuzz COMMAND ${CMAKE_COMMAND} -E echo "skipped: there is no Clang with libFuzzer")
  set_tests_properties(fuzz PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

# The harness, for clang-tidy and for its include paths.
add_library(fuzz_for_tools OBJECT EXCLUDE_FROM_ALL readers.cpp)
target_include_directories(fuzz_for_tools PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(fuzz_for_tools PRIVATE hmr_headers hmr_fmt simdjson::simdjson nlohmann_json::nlohmann_json)

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
set(runtime ${PROJECT_SOURCE_DIR}/runtime)
file(GLOB fuzzed CONFIGURE_DEPENDS RELATIVE ${runtime}
  ${runtime}/formats/delimited/*.cpp ${runtime}/formats/json/*.cpp ${runtime}/formats/parquet/*.cpp
  ${runtime}/formats/nested/*.cpp ${runtime}/formats/sequence/*.cpp)
list(FILTER fuzzed EXCLUDE REGEX "_writer|json_text")
list(APPEND fuzzed
  base/buffer.cpp data/batch.cpp data/batch_layout.cpp data/select_rows.cpp net/channel.cpp
  checkpoint/manifest.cpp
  io/byte_stream.cpp io/encoding.cpp io/text_file.cpp io/decoding_reader.cpp source/decoded_files.cpp
  formats/binary/npy.cpp formats/field_texts.cpp formats/fields.cpp formats/parse_values.cpp
  formats/timestamps.cpp)
list(TRANSFORM fuzzed PREPEND --include=)
add_custom_command(OUTPUT readers.o DEPENDS readers.cpp DEPFILE readers.d COMMAND_EXPAND_LISTS VERBATIM
  COMMAND ${fuzz_compiler} -std=c++20 -w -D_GLIBCXX_ASSERTIONS -gline-tables-only ${sanitizers} ${fuzzed}
          "-I$<JOIN:$<TARGET_PROPERTY:fuzz_for_tools,INCLUDE_DIRECTORIES>,;-I>"
          -MD -MF readers.d -c ${CMAKE_CURRENT_SOURCE_DIR}/readers.cpp -o readers.o)
add_custom_command(OUTPUT fuzz_readers DEPENDS readers.o hmr_runtime COMMAND_EXPAND_LISTS VERBATIM
  COMMAND ${fuzz_compiler} ${sanitizers} readers.o $<TARGET_FILE:hmr_runtime> ${runtime_libraries}
          -Wl,--allow-multiple-definition -o fuzz_readers)  # the first, which is fuzzed, wins
add_custom_target(fuzzer ALL DEPENDS fuzz_readers)

add_test(NAME fuzz COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run.py ./fuzz_readers)
set_tests_properties(fuzz PROPERTIES TIMEOUT 300)

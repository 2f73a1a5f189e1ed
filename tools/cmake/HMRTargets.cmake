# hmr_add_executable(name SOURCES...) and hmr_add_library(name [STATIC|SHARED] SOURCES...) make
# ordinary targets whose C++ sources are compiled by hmrc, with the target's own include folders,
# definitions and options. They read two variables: HMR_GPU is hmrc's --gpu, and HMR_FLAGS lists
# further flags for it.

function(hmr_add_executable name)
  add_executable(${name})
  _hmr_add_sources(${name} ${ARGN})
endfunction()

function(hmr_add_library name)
  set(sources ${ARGN})
  set(kind "")
  if(ARGV1 MATCHES "^(STATIC|SHARED)$")
    list(POP_FRONT sources kind)
  endif()
  add_library(${name} ${kind})
  _hmr_add_sources(${name} ${sources})
endfunction()

# Sets `result` to a generator expression for the target's property, each item after `prefix`.
function(_hmr_flags result target property prefix)
  set(items "$<TARGET_PROPERTY:${target},${property}>")
  set(${result} "$<$<BOOL:${items}>:${prefix}$<JOIN:${items},;${prefix}>>" PARENT_SCOPE)
endfunction()

function(_hmr_add_sources target)
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${target} PUBLIC HMR::runtime)

  # Decided here and not by hmrc, since the link must agree.
  set(gpu none)
  set(nvcc_on_path "")
  if(NOT HMR_GPU MATCHES "^(auto|cuda|emulated|none)$")
    message(FATAL_ERROR "HMR_GPU=${HMR_GPU} is not valid: give auto, cuda, emulated or none")
  elseif(TARGET hmr_cuda AND NOT HMR_GPU STREQUAL "none")
    set(gpu ${HMR_GPU})
    get_target_property(nvcc_folder hmr_cuda HMR_NVCC_FOLDER)
    set(nvcc_on_path ${CMAKE_COMMAND} -E env --modify PATH=path_list_prepend:${nvcc_folder})
    target_link_libraries(${target} PRIVATE hmr_cuda
      $<IF:$<STREQUAL:${gpu},emulated>,hmr_emulator,CUDA::cudart_static>)
  elseif(HMR_GPU MATCHES "^(cuda|emulated)$")
    message(FATAL_ERROR "HMR_GPU=${HMR_GPU} needs the CUDA toolkit, 12.1 or later")
  endif()

  _hmr_flags(includes ${target} INCLUDE_DIRECTORIES -I)
  _hmr_flags(definitions ${target} COMPILE_DEFINITIONS -D)
  _hmr_flags(options ${target} COMPILE_OPTIONS "")
  string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
  separate_arguments(flags NATIVE_COMMAND "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${config}}")

  set(cxx_sources "")
  foreach(source IN LISTS ARGN)
    if(NOT source MATCHES "\\.(cpp|cc|cxx)$")
      target_sources(${target} PRIVATE ${source})
      continue()
    endif()
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source FILENAME file)
    list(LENGTH cxx_sources number)
    list(APPEND cxx_sources ${source})
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}.hmr/${number}_${file}.o)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${target}.hmr)
    add_custom_command(
      OUTPUT ${object}
      COMMAND ${nvcc_on_path} $<TARGET_FILE:hmrc> --gpu=${gpu} --host-compiler=${CMAKE_CXX_COMPILER}
              ${flags} ${HMR_FLAGS} -fPIC "${includes}" "${definitions}" "${options}"
              -MD -MF ${object}.d -c ${source} -o ${object}
      DEPENDS ${source} hmrc
      DEPFILE ${object}.d
      COMMENT "Compiling ${file} with hmrc"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE ${object})
  endforeach()

  # Never built. It puts the sources into compile_commands.json, for clangd and clang-tidy.
  if(cxx_sources)
    add_library(${target}_for_tools OBJECT EXCLUDE_FROM_ALL ${cxx_sources})
    foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS)
      set_property(TARGET ${target}_for_tools PROPERTY ${property}
        "$<TARGET_PROPERTY:${target},${property}>")
    endforeach()
    target_compile_features(${target}_for_tools PRIVATE cxx_std_20)
  endif()
endfunction()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Programs find the CUDA plug-in in the lib folder beside their own.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(APPLE)
  set(GROWMLP_OWN_FOLDER @loader_path)
else()
  set(GROWMLP_OWN_FOLDER $ORIGIN)
endif()
set(CMAKE_BUILD_RPATH ${GROWMLP_OWN_FOLDER}/../lib)

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow>")
if(LINUX)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
elseif(WIN32)
  if(NOT MINGW OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    message(FATAL_ERROR "On Windows, growmlp needs MinGW's g++. See docs/platforms.md.")
  endif()
  # There g++ spills AVX registers with aligned moves, to a stack that it cannot align (its bug 54412).
  add_compile_options(-Wa,-muse-unaligned-vector-move -Wa,-mbig-obj)
  # No DLL of MinGW's is needed, and a thread has the stack that it has on Linux.
  add_link_options(-static LINKER:--stack,8388608)
endif()
# A new enumerator, such as an activation, must not compile until every switch handles it.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Werror=switch>)
# Only OpenMP's `simd` loops. Threads come from engine/threads.hpp.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fopenmp-simd>)
if(GROWMLP_WARNINGS_AS_ERRORS)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Werror>
                      $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()
if(GROWMLP_SANITIZE)
  # Not optimised: that would treble the time to compile.
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined -fuse-ld=lld)
endif()

# For code that runs no faster when fully optimised. It then compiles in much less time.
function(optimise_lightly target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

# Pays for a target of three or more folders, each of which spends seconds on these headers.
# fmt is left out: without optimisation it sets a pragma that a precompiled header never undoes.
function(precompile_common_headers target)
  if(GROWMLP_PRECOMPILE)
    target_precompile_headers(${target} PRIVATE
      <algorithm> <chrono> <cmath> <filesystem> <functional> <map> <memory> <numeric> <optional>
      <set> <span> <variant> <vector> ${ARGN})
  endif()
endfunction()

# Under GROWMLP_UNITY, compiles each folder of a target as one file, since headers take most of the
# compiler's time and clang-tidy's. A file whose private names clash with a neighbour's can opt out
# with CMake's SKIP_UNITY_BUILD_INCLUSION.
function(compile_by_folder target)
  if(NOT GROWMLP_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(folder ${source} DIRECTORY)
    # The stages of a method, in folders of their own, are compiled together.
    string(REGEX REPLACE "^(src/methods/[^/]+)/.*" "\\1" folder "${folder}")
    string(MAKE_C_IDENTIFIER "in_${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

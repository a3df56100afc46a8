file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} src/*.cpp)

# Moves the sources under src/ that match a pattern into a list of their own.
macro(take_sources taken pattern)
  set(${taken} ${sources})
  list(FILTER ${taken} INCLUDE REGEX "^src/(${pattern})")
  list(REMOVE_ITEM sources ${${taken}})
endmacro()
take_sources(posix_sources "support/posix/")
take_sources(win32_sources "support/win32/")
take_sources(base_sources "engine/")
take_sources(reading_sources "table/reading/")
take_sources(unicode_sources "support/unicode")
string(JOIN "|" cold_pattern
  "devices/|export/[^/]*$|frontend/|report/|features/table_criterion"
  "model/(assembly|describe|knowledge_json|layers_json|migrations|model_file|smaller_model|trust_json|windows_json)"
  "support/json_file|methods/auto/|methods/window")
take_sources(cold_sources "${cold_pattern}")

# Each file by itself, so that the CUDA plug-in links only the one that it calls.
add_library(growmlp_system STATIC "$<IF:$<BOOL:${WIN32}>,${win32_sources},${posix_sources}>")
target_include_directories(growmlp_system PRIVATE src)
# Without -fopenmp, under which Eigen would start threads and its sums depend on their number.
target_link_libraries(growmlp_system PRIVATE
  Threads::Threads ${OpenMP_CXX_LIBRARIES} ${CMAKE_DL_LIBS}
  $<$<PLATFORM_ID:Darwin>:iconv> $<$<PLATFORM_ID:Windows>:synchronization>)
optimise_lightly(growmlp_system)

# What the back ends build on: networks, rows, threads and the Engine contract.
add_library(growmlp_base STATIC ${base_sources})
target_include_directories(growmlp_base PUBLIC include src)
target_compile_features(growmlp_base PUBLIC cxx_std_20)
target_link_libraries(growmlp_base PRIVATE growmlp_system)
compile_by_folder(growmlp_base)

add_library(growmlp STATIC ${sources})
add_library(growmlp_cold OBJECT ${cold_sources})
optimise_lightly(growmlp_cold)
# It needs vectorised loops, but gains nothing from the rest of -O3, which is slow to compile.
target_compile_options(growmlp PRIVATE
  "$<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-O2;-ftree-vectorize>")
foreach(target growmlp growmlp_cold)
  target_link_libraries(${target}
    PUBLIC growmlp_base
    PRIVATE growmlp_cpu growmlp_reference Eigen3::Eigen ${GROWMLP_FMT} nlohmann_json::nlohmann_json)
  compile_by_folder(${target})
endforeach()
precompile_common_headers(growmlp)
precompile_common_headers(growmlp_cold <nlohmann/json.hpp>)
target_sources(growmlp PRIVATE $<TARGET_OBJECTS:growmlp_cold>)

# `pip install .` needs only what PyPI has. It reads no files, and its binding stands in for utf8proc.
if(NOT GROWMLP_READS_FILES)
  return()
endif()
add_library(growmlp_unicode STATIC ${unicode_sources})
target_include_directories(growmlp_unicode PRIVATE src)
target_link_libraries(growmlp_unicode PRIVATE growmlp_reading_libraries)

add_library(growmlp_csv STATIC ${reading_sources})
target_link_libraries(growmlp_csv
  PUBLIC growmlp
  PRIVATE ${GROWMLP_FMT} growmlp_reading_libraries nlohmann_json::nlohmann_json)
compile_by_folder(growmlp_csv)

# The Python module defines the same function, so its link takes nothing from this archive.
target_link_libraries(growmlp PRIVATE growmlp_unicode)

if(SKBUILD)
  return()
endif()
if(GROWMLP_PARQUET)
  add_subdirectory(parquet)
endif()

# What other projects link: all of the above, behind the public headers.
add_library(growmlp_shared SHARED
  $<TARGET_OBJECTS:growmlp_base> $<TARGET_OBJECTS:growmlp> $<TARGET_OBJECTS:growmlp_cold>
  $<TARGET_OBJECTS:growmlp_csv>)
set_target_properties(growmlp_shared PROPERTIES
  OUTPUT_NAME growmlp EXPORT_NAME growmlp SOVERSION ${PROJECT_VERSION} LINKER_LANGUAGE CXX)
target_include_directories(growmlp_shared INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(growmlp_shared INTERFACE cxx_std_20)
target_link_libraries(growmlp_shared PRIVATE growmlp_csv)
if(WIN32)
  # A program has its own copy of the C++ runtime, which the DLL's must not clash with.
  target_link_options(growmlp_shared PRIVATE LINKER:--exclude-libs,ALL)
endif()
add_library(growmlp::growmlp ALIAS growmlp_shared)

if(GROWMLP_SANITIZE)
  target_compile_options(growmlp_csv PRIVATE -fsanitize=fuzzer-no-link)
  # Tracing each comparison helps a fuzzer into a format, and elsewhere only slows it.
  foreach(target growmlp growmlp_cold)
    target_compile_options(${target} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
  endforeach()
endif()

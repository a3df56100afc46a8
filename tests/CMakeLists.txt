if(GROWMLP_GOOGLETEST_SOURCES)
  set(INSTALL_GTEST OFF CACHE BOOL "")
  add_subdirectory(${GROWMLP_GOOGLETEST_SOURCES} googletest EXCLUDE_FROM_ALL SYSTEM)
else()
  find_package(GTest REQUIRED)
endif()
include(GoogleTest)

# An object library, since a static one would drop the tests that nothing refers to.
file(GLOB suite_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} backends/*.cpp)
list(FILTER suite_sources EXCLUDE REGEX _test.cpp$)
add_library(growmlp_suite OBJECT ${suite_sources})
compile_by_folder(growmlp_suite)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(growmlp_cases STATIC ${support_sources})
target_include_directories(growmlp_cases PUBLIC .)
target_compile_options(growmlp_cases PUBLIC $<$<CONFIG:Release>:-O1>)
target_link_libraries(growmlp_cases PUBLIC
  growmlp growmlp_cpu growmlp_reference GTest::gmock GTest::gtest_main)
target_link_libraries(growmlp_suite PUBLIC growmlp_cases)

function(add_test_program name label)
  add_executable(${name} ${ARGN})
  compile_by_folder(${name})
  target_link_libraries(${name} PRIVATE growmlp_suite)
  gtest_discover_tests(${name} NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${label})
endfunction()

file(GLOB cpu_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  backends/*_test.cpp core/*_test.cpp)
list(REMOVE_ITEM cpu_tests backends/emulated_test.cpp backends/gpu_test.cpp)
if(WIN32)
  # Debian has no RapidCheck for MinGW.
  list(REMOVE_ITEM cpu_tests core/parsers_test.cpp core/properties_test.cpp)
else()
  find_package(rapidcheck REQUIRED)
endif()
add_test_program(growmlp-tests cpu ${cpu_tests})
target_link_libraries(growmlp-tests PRIVATE growmlp_csv Eigen3::Eigen ${GROWMLP_FMT}
  $<TARGET_NAME_IF_EXISTS:rapidcheck> growmlp_reading_libraries)
if(CMAKE_CROSSCOMPILING)
  return()
endif()

if(GROWMLP_SANITIZE)
  foreach(reader table packed sheet date npy model checkpoint)
    add_executable(fuzz-${reader} fuzz/readers.cpp)
    target_compile_definitions(fuzz-${reader} PRIVATE GROWMLP_READER=${reader})
    target_link_libraries(fuzz-${reader} PRIVATE growmlp_csv -fsanitize=fuzzer)
    add_test(NAME fuzz-${reader} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/run ${reader} -seed=1 -runs=1000)
  endforeach()
  return()
endif()

# Never built, but it gives clang-tidy a command for the file.
add_library(growmlp_fuzz_lint OBJECT EXCLUDE_FROM_ALL fuzz/readers.cpp)
target_compile_definitions(growmlp_fuzz_lint PRIVATE GROWMLP_READER=table)
target_link_libraries(growmlp_fuzz_lint PRIVATE growmlp_csv)

if(GROWMLP_HAS_CUDA)
  add_test_program(growmlp-gpu-tests cuda backends/gpu_test.cpp)
  add_dependencies(growmlp-gpu-tests growmlp_cuda)

  find_package(Boost 1.74 REQUIRED COMPONENTS context)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_headers)
  add_library(growmlp_emulator STATIC emulator/grid.cpp emulator/libraries.cpp emulator/runtime.cpp)
  compile_by_folder(growmlp_emulator)
  target_include_directories(growmlp_emulator PUBLIC emulator ${PROJECT_SOURCE_DIR}/cuda)
  target_include_directories(growmlp_emulator SYSTEM PUBLIC ${toolkit_headers} ${toolkit_headers}/cccl)
  target_compile_definitions(growmlp_emulator PUBLIC
    THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP __global__= __device__= __host__=)
  target_link_libraries(growmlp_emulator PRIVATE Boost::context)

  # Source properties are per folder, so here the .cu files go to the host compiler.
  set_source_files_properties(${GROWMLP_CUDA_SOURCES} PROPERTIES LANGUAGE CXX)
  add_test_program(growmlp-emulated-tests cuda
    ${GROWMLP_CUDA_SOURCES} backends/emulated_test.cpp emulator/emulator_test.cpp)
  target_link_libraries(growmlp-emulated-tests PRIVATE growmlp_emulator)
  add_dependencies(growmlp-emulated-tests growmlp_cuda)

  add_subdirectory(ptx)
endif()

if(MPI_FOUND)
  file(GLOB mpi_tests CONFIGURE_DEPENDS mpi/*_test.cpp)
  add_executable(growmlp-mpi-tests ${mpi_tests})
  target_link_libraries(growmlp-mpi-tests PRIVATE growmlp_cases growmlp_mpi_cluster)
endif()

# The programs are tested from outside, in the Python environment that `make` sets up.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
if(NOT GROWMLP_PYTHON)
  list(FILTER suites EXCLUDE REGEX ^python/)
endif()
# Many containers forbid bytecode, and each suite would then compile pandas and scikit-learn again.
set(environment GROWMLP_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} PYTHONPATH=${PROJECT_BINARY_DIR}/python
  PYTHONDONTWRITEBYTECODE= PYTHONPYCACHEPREFIX=${PROJECT_BINARY_DIR}/bytecode)
# With a cost they start first, and the many short tests fill the end.
foreach(suite IN LISTS suites)
  add_test(NAME ${suite} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${PROJECT_SOURCE_DIR}/build/venv/bin/python -m pytest -q -p no:cacheprovider ${suite})
  set_tests_properties(${suite} PROPERTIES LABELS programs ENVIRONMENT "${environment}" COST 1)
endforeach()

find_package(GTest REQUIRED)
include(GoogleTest)

# An object library, since a static one would drop the tests that nothing refers to.
add_library(growmlp_suite OBJECT support/cases.cpp backends/cross_check.cpp)
target_include_directories(growmlp_suite PUBLIC .)
target_link_libraries(growmlp_suite PUBLIC
  growmlp growmlp_cpu growmlp_reference GTest::gmock GTest::gtest_main)

function(add_test_program name label)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE growmlp_suite)
  gtest_discover_tests(${name} NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${label})
endfunction()

add_test_program(growmlp-tests cpu
  backends/cpu_test.cpp
  backends/reference_test.cpp
  core/devices_test.cpp
  core/di_test.cpp
  core/discriminant_test.cpp
  core/model_test.cpp
  core/search_test.cpp)
target_link_libraries(growmlp-tests PRIVATE Eigen3::Eigen)

if(GROWMLP_HAS_CUDA)
  add_test_program(growmlp-gpu-tests cuda backends/gpu_test.cpp)
  add_dependencies(growmlp-gpu-tests growmlp_cuda)

  # Source properties are per folder, so here the .cu files go to the host compiler.
  find_package(Boost 1.74 REQUIRED COMPONENTS context)
  set_source_files_properties(${GROWMLP_CUDA_SOURCES} PROPERTIES LANGUAGE CXX)
  add_test_program(growmlp-emulated-tests cuda
    ${GROWMLP_CUDA_SOURCES}
    backends/emulated_test.cpp
    emulator/emulator_test.cpp
    emulator/grid.cpp
    emulator/libraries.cpp
    emulator/runtime.cpp)
  target_include_directories(growmlp-emulated-tests PRIVATE emulator ${PROJECT_SOURCE_DIR}/cuda)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_headers)
  target_include_directories(growmlp-emulated-tests SYSTEM PRIVATE
    ${toolkit_headers} ${toolkit_headers}/cccl)
  target_compile_definitions(growmlp-emulated-tests PRIVATE
    THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP __global__= __device__= __host__=)
  target_link_libraries(growmlp-emulated-tests PRIVATE Boost::context OpenMP::OpenMP_CXX)
  add_dependencies(growmlp-emulated-tests growmlp_cuda)
endif()

# The command line is tested from outside, in the Python environment that `make` sets up.
add_test(NAME command_line
  COMMAND ${PROJECT_SOURCE_DIR}/build/venv/bin/python -m pytest -q -p no:cacheprovider
          ${CMAKE_CURRENT_SOURCE_DIR}/cli)
set_tests_properties(command_line PROPERTIES
  LABELS cli ENVIRONMENT "GROWMLP_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

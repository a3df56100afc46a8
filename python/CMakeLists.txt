find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS
  binding/criterion.cpp binding/explain.cpp binding/fit.cpp binding/growth.cpp binding/model.cpp
  binding/module.cpp binding/table.cpp binding/unicode.cpp)
target_compile_options(nanobind-static PRIVATE -w)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD ${GROWMLP_UNITY} UNITY_BUILD_BATCH_SIZE 0)
compile_by_folder(_core)
target_link_libraries(_core PRIVATE growmlp)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS _core DESTINATION growmlp)
  if(GROWMLP_HAS_CUDA)
    install(TARGETS growmlp_cuda DESTINATION growmlp)
  endif()
else()
  # So that PYTHONPATH=build/python imports the sources as they stand.
  set(package ${PROJECT_BINARY_DIR}/python/growmlp)
  set_target_properties(_core PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${package} BUILD_RPATH $ORIGIN/../../lib)
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/growmlp growmlp/*.py)
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/growmlp/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()

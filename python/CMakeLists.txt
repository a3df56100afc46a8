find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

if(SKBUILD_SABI_VERSION STREQUAL "3.11")
  # One file then serves every Python, through the package nanobind-backend.
  set(stable_abi BACKEND_MODULE nanobind_backend STABLE_ABI_VERSION 3.11)
endif()
set(package ${PROJECT_BINARY_DIR}/python/growmlp)

function(add_python_module name library)
  nanobind_add_module(${name} NB_SUPPRESS_WARNINGS ${stable_abi} ${ARGN})
  target_link_libraries(${name} PRIVATE ${library})
  if(LINUX)
    target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL)
  endif()
  if(SKBUILD)
    set_target_properties(${name} PROPERTIES INSTALL_RPATH ${GROWMLP_OWN_FOLDER})
    install(TARGETS ${name} DESTINATION growmlp)
  else()
    set_target_properties(${name} PROPERTIES
      LIBRARY_OUTPUT_DIRECTORY ${package} BUILD_RPATH ${GROWMLP_OWN_FOLDER}/../../lib)
  endif()
endfunction()

add_python_module(_core growmlp
  binding/criterion.cpp binding/explain.cpp binding/fit.cpp binding/growth.cpp binding/model.cpp
  binding/module.cpp binding/table.cpp binding/unicode.cpp)
compile_by_folder(_core)
if(GROWMLP_READS_FILES)
  add_python_module(_command growmlp_commands ../cli/python_main.cpp)
endif()
if(TARGET nanobind-static)
  target_compile_options(nanobind-static PRIVATE -w)
  set_target_properties(nanobind-static PROPERTIES UNITY_BUILD ${GROWMLP_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endif()

if(SKBUILD)
  if(GROWMLP_HAS_CUDA)
    install(TARGETS growmlp_cuda DESTINATION growmlp)
  endif()
  if(GROWMLP_LIBRARIES)
    install(DIRECTORY ${GROWMLP_LIBRARIES}/licenses DESTINATION ${SKBUILD_METADATA_DIR})
  endif()
else()
  # So that PYTHONPATH=build/python imports the sources as they stand.
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/growmlp growmlp/*.py)
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/growmlp/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()

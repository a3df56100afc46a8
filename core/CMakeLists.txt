file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} src/*.cpp)
set(base_sources ${sources})
set(reading_sources ${sources})
list(FILTER base_sources INCLUDE REGEX ^src/engine/)
list(FILTER reading_sources INCLUDE REGEX ^src/table/reading/)
list(REMOVE_ITEM sources ${base_sources} ${reading_sources})

# What the back ends build on: networks, rows and the Engine contract.
add_library(growmlp_base STATIC ${base_sources})
target_include_directories(growmlp_base PUBLIC include src)
target_compile_options(growmlp_base PRIVATE -fopenmp-simd)
target_compile_features(growmlp_base PUBLIC cxx_std_20)

add_library(growmlp STATIC ${sources})
target_link_libraries(growmlp
  PUBLIC growmlp_base
  PRIVATE growmlp_cpu growmlp_reference Eigen3::Eigen ${GROWMLP_FMT} nlohmann_json::nlohmann_json
          OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
# Eigen's own threads would make sums depend on the thread count.
target_compile_definitions(growmlp PRIVATE EIGEN_DONT_PARALLELIZE)
foreach(target growmlp_base growmlp)
  compile_by_folder(${target})
endforeach()

# Wheels leave out the reading of files: libcsv is LGPL, and is not on PyPI.
if(SKBUILD)
  return()
endif()
find_library(GROWMLP_LIBCSV csv REQUIRED)
add_library(growmlp_csv STATIC ${reading_sources})
target_link_libraries(growmlp_csv PUBLIC growmlp PRIVATE ${GROWMLP_LIBCSV} ${GROWMLP_FMT})
compile_by_folder(growmlp_csv)

# What other projects link: all of the above, behind the public headers.
add_library(growmlp_shared SHARED
  $<TARGET_OBJECTS:growmlp_base> $<TARGET_OBJECTS:growmlp> $<TARGET_OBJECTS:growmlp_csv>)
set_target_properties(growmlp_shared PROPERTIES
  OUTPUT_NAME growmlp EXPORT_NAME growmlp SOVERSION ${PROJECT_VERSION} LINKER_LANGUAGE CXX)
target_include_directories(growmlp_shared INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(growmlp_shared INTERFACE cxx_std_20)
target_link_libraries(growmlp_shared PRIVATE growmlp_csv)
add_library(growmlp::growmlp ALIAS growmlp_shared)

if(GROWMLP_SANITIZE)
  target_compile_options(growmlp_csv PRIVATE -fsanitize=fuzzer-no-link)
  target_compile_options(growmlp PRIVATE -fsanitize=fuzzer-no-link)
endif()

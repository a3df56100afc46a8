# What the back ends build on: networks, rows and the Engine contract.
add_library(growmlp_base STATIC
  src/base/contract.cpp src/base/minimum_norm.cpp src/base/network.cpp src/base/rows.cpp)
target_include_directories(growmlp_base PUBLIC include src)
target_compile_options(growmlp_base PRIVATE -fopenmp-simd)
target_compile_features(growmlp_base PUBLIC cxx_std_20)

add_library(growmlp STATIC
  src/automatic/checkpoint.cpp
  src/automatic/deep.cpp
  src/automatic/finish.cpp
  src/automatic/inputs.cpp
  src/automatic/judging.cpp
  src/automatic/search.cpp
  src/automatic/search_large.cpp
  src/automatic/split.cpp
  src/automatic/stream.cpp
  src/automatic/taming.cpp
  src/automatic/teaching.cpp
  src/automatic/trainer.cpp
  src/automatic/trials.cpp
  src/automatic/workshop.cpp
  src/data/cells.cpp
  src/data/census.cpp
  src/data/column.cpp
  src/data/encoding.cpp
  src/data/files.cpp
  src/data/fingerprint.cpp
  src/data/inputs.cpp
  src/data/matching.cpp
  src/data/parts.cpp
  src/data/sample.cpp
  src/data/schema.cpp
  src/data/table.cpp
  src/data/table_criterion.cpp
  src/data/text.cpp
  src/devices/choice.cpp
  src/devices/cluster.cpp
  src/devices/self_check.cpp
  src/devices/watch.cpp
  src/di/cover.cpp
  src/di/readout.cpp
  src/di/solvers.cpp
  src/export/c_header.cpp
  src/export/export.cpp
  src/export/onnx.cpp
  src/export/onnx_graph.cpp
  src/export/recipe.cpp
  src/fit.cpp
  src/growth/candidates.cpp
  src/growth/removals.cpp
  src/methods/automatic.cpp
  src/methods/backprop.cpp
  src/methods/checks.cpp
  src/methods/di.cpp
  src/methods/discriminant.cpp
  src/methods/iro.cpp
  src/model/describe.cpp
  src/model/json_file.cpp
  src/model/model_file.cpp
  src/model/predict.cpp
  src/model/score.cpp
  src/options/method_options.cpp
  src/options/values.cpp
  src/report/canvas.cpp
  src/report/figures.cpp
  src/report/importance.cpp
  src/report/network_drawing.cpp
  src/report/page.cpp
  src/search/adam.cpp
  src/search/curvature.cpp
  src/search/evolution.cpp
  src/search/gauss_newton.cpp
  src/search/population.cpp
  src/search/quasi_newton.cpp
  src/search/train.cpp)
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
add_library(growmlp_csv STATIC
  src/reading/bytes.cpp
  src/reading/csv.cpp
  src/reading/layout.cpp
  src/reading/notation.cpp
  src/reading/npy.cpp
  src/reading/records.cpp
  src/reading/table_file.cpp)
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

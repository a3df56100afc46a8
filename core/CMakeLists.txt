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
  src/di/cover.cpp
  src/di/readout.cpp
  src/di/solvers.cpp
  src/fit.cpp
  src/growth/candidates.cpp
  src/growth/removals.cpp
  src/methods/automatic.cpp
  src/methods/backprop.cpp
  src/methods/checks.cpp
  src/methods/di.cpp
  src/methods/discriminant.cpp
  src/methods/iro.cpp
  src/model/json_file.cpp
  src/model/model_file.cpp
  src/model/predict.cpp
  src/model/score.cpp
  src/search/adam.cpp
  src/search/curvature.cpp
  src/search/evolution.cpp
  src/search/gauss_newton.cpp
  src/search/population.cpp
  src/search/quasi_newton.cpp
  src/search/train.cpp)
target_link_libraries(growmlp
  PUBLIC growmlp_base
  PRIVATE growmlp_cpu growmlp_reference Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json
          OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
# Eigen's own threads would make sums depend on the thread count.
target_compile_definitions(growmlp PRIVATE EIGEN_DONT_PARALLELIZE)
add_library(growmlp::growmlp ALIAS growmlp)

# A target of its own, so that a package can leave out libcsv, which is LGPL.
find_library(GROWMLP_LIBCSV csv REQUIRED)
add_library(growmlp_csv STATIC
  src/reading/bytes.cpp
  src/reading/csv.cpp
  src/reading/layout.cpp
  src/reading/notation.cpp
  src/reading/npy.cpp
  src/reading/records.cpp
  src/reading/table_file.cpp)
target_link_libraries(growmlp_csv PUBLIC growmlp PRIVATE ${GROWMLP_LIBCSV} fmt::fmt)
add_library(growmlp::csv ALIAS growmlp_csv)

foreach(target growmlp_base growmlp growmlp_csv)
  compile_by_folder(${target})
endforeach()
if(GROWMLP_SANITIZE)
  target_compile_options(growmlp_csv PRIVATE -fsanitize=fuzzer-no-link)
  target_compile_options(growmlp PRIVATE -fsanitize=fuzzer-no-link)
endif()

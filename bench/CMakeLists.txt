find_package(benchmark REQUIRED)

add_executable(growmlp_bench micro/benchmarks.cpp micro/training.cpp micro/workload.cpp)
compile_by_folder(growmlp_bench)
set_target_properties(growmlp_bench PROPERTIES OUTPUT_NAME growmlp-bench)
target_link_libraries(growmlp_bench PRIVATE growmlp benchmark::benchmark)

add_executable(growmlp_search
  search/chain.cpp search/main.cpp search/parts.cpp search/preconditioner.cpp)
compile_by_folder(growmlp_search)
optimise_lightly(growmlp_search)
set_target_properties(growmlp_search PROPERTIES OUTPUT_NAME growmlp-search)
target_link_libraries(growmlp_search PRIVATE growmlp_csv fmt::fmt)

find_package(CLI11 2.1 REQUIRED)
add_executable(growmlp_paper
  paper/di_experiments.cpp paper/fann_peer.cpp paper/growth_experiments.cpp paper/main.cpp
  paper/pictures.cpp paper/problems.cpp)
compile_by_folder(growmlp_paper)
target_compile_options(growmlp_paper PRIVATE -O1)
set_target_properties(growmlp_paper PROPERTIES OUTPUT_NAME growmlp-paper)
target_include_directories(growmlp_paper PRIVATE ${PROJECT_SOURCE_DIR}/cli)
target_link_libraries(growmlp_paper PRIVATE
  growmlp_csv CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)

find_library(GROWMLP_FANN floatfann)
if(GROWMLP_FANN)
  target_compile_definitions(growmlp_paper PRIVATE GROWMLP_HAS_FANN)
  target_link_libraries(growmlp_paper PRIVATE ${GROWMLP_FANN})
endif()

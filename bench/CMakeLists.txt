find_package(benchmark REQUIRED)

add_executable(growmlp_bench criterion.cpp)
set_target_properties(growmlp_bench PROPERTIES OUTPUT_NAME growmlp-bench)
target_link_libraries(growmlp_bench PRIVATE growmlp benchmark::benchmark)

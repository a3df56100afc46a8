add_executable(growmlp-own-growth own_growth.cpp)
target_link_libraries(growmlp-own-growth PRIVATE growmlp::csv)

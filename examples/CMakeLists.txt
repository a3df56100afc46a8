# Also builds by itself, against an installed growmlp: cmake -S examples -B build-examples
cmake_minimum_required(VERSION 3.25)
project(growmlp_examples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(growmlp REQUIRED)
endif()

add_executable(growmlp-fit-table fit_table.cpp)
target_link_libraries(growmlp-fit-table PRIVATE growmlp::growmlp)

add_executable(growmlp-own-growth own_growth.cpp)
target_link_libraries(growmlp-own-growth PRIVATE growmlp::growmlp)

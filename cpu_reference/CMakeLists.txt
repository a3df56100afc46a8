add_library(growmlp_reference STATIC engine.cpp loss.cpp minibatch.cpp scatter.cpp soap.cpp solve.cpp)
target_include_directories(growmlp_reference INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(growmlp_reference PUBLIC growmlp_base)
compile_by_folder(growmlp_reference)

set(sources
  cover.cu device.cpp engine.cpp fused.cu layers.cu loss.cu
  moments.cu products.cu ranking.cu device_rows.cpp scatter.cu
  workspace.cpp)
# The tests compile the same files again, against their emulator.
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(GROWMLP_CUDA_SOURCES ${sources} PARENT_SCOPE)

# A plug-in, because linking cuBLAS and cuSOLVER would slow every start and need them everywhere.
add_library(growmlp_cuda MODULE ${sources} plugin.cpp)
target_include_directories(growmlp_cuda PRIVATE . platform)
target_link_libraries(growmlp_cuda PRIVATE growmlp_base CUDA::cublas CUDA::cusolver)
set_target_properties(growmlp_cuda PROPERTIES
  CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)

set(sources
  cover.cu device.cpp device_rows.cpp engine.cpp evaluator.cpp fused.cu layers.cu loss.cu own_criterion.cpp
  moments.cu products.cu ranking.cu scatter.cu searches.cu workspace.cpp
  population/bases.cu population/batches.cu population/member.cpp population/optimiser.cu
  population/pass.cu population/phases.cpp population/program.cpp population/trainer.cpp)
# The tests compile the same files again, against their emulator.
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(GROWMLP_CUDA_SOURCES ${sources} PARENT_SCOPE)

# A plug-in, because linking cuBLAS and cuSOLVER would slow every start and need them everywhere.
add_library(growmlp_cuda MODULE ${sources} plugin.cpp)
target_include_directories(growmlp_cuda PRIVATE . platform)
target_compile_options(growmlp_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
target_include_directories(growmlp_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(growmlp_cuda PRIVATE growmlp_base ${GROWMLP_CUDA_LIBRARIES})

# It looks for NVIDIA's libraries in their pip packages beside a wheel, where the toolkit's
# installer puts them, and then in the builder's own toolkit.
string(REGEX MATCH "^[0-9]+" major ${CMAKE_CUDA_COMPILER_VERSION})
set(folders
  $ORIGIN/../nvidia/cu${major}/lib $ORIGIN/../nvidia/cublas/lib $ORIGIN/../nvidia/cusolver/lib
  /usr/local/cuda-${major}/lib64 /usr/local/cuda/lib64 /opt/cuda/lib64)
set_target_properties(growmlp_cuda PROPERTIES
  CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden
  BUILD_RPATH "${CMAKE_BUILD_RPATH};${folders}" INSTALL_RPATH "${folders}" INSTALL_RPATH_USE_LINK_PATH "${CUDAToolkit_FOUND}")

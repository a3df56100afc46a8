# Sets GROWMLP_HAS_CUDA, and enables the language if it is true.
set(GROWMLP_HAS_CUDA ${GROWMLP_CUDA})
if(GROWMLP_CUDA STREQUAL "AUTO")
  include(CheckLanguage)
  check_language(CUDA)
  set(GROWMLP_HAS_CUDA ${CMAKE_CUDA_COMPILER})
endif()

if(GROWMLP_HAS_CUDA)
  # Machine code for the A100 and H100, and PTX that a driver compiles for any other from sm_75 on.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90-real)
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
  # CMake 3.25 does not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
else()
  message(STATUS "Building without CUDA")
endif()

add_library(growmlp_cpu STATIC cover.cpp engine.cpp operations.cpp scatter.cpp tile_worker.cpp
  training/member.cpp training/trainer.cpp)
target_include_directories(growmlp_cpu PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(growmlp_cpu PUBLIC growmlp_base PRIVATE ${GROWMLP_FMT})
compile_by_folder(growmlp_cpu)

function(add_instruction_set name table)
  add_library(growmlp_cpu_${name} OBJECT kernels/table.cpp)
  target_include_directories(growmlp_cpu_${name} PRIVATE .)
  target_link_libraries(growmlp_cpu_${name} PRIVATE growmlp_base)
  target_compile_definitions(growmlp_cpu_${name} PRIVATE
    GROWMLP_ISA=${name} GROWMLP_ISA_NAME="${name}" GROWMLP_ISA_TABLE=${table})
  target_compile_options(growmlp_cpu_${name} PRIVATE -O$<IF:$<BOOL:${GROWMLP_SANITIZE}>,1,3> -ffp-contract=fast -fno-math-errno ${ARGN}
    "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
  target_sources(growmlp_cpu PRIVATE $<TARGET_OBJECTS:growmlp_cpu_${name}>)
endfunction()

add_instruction_set(baseline kBaselineKernels)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_instruction_set(avx2 kAvx2Kernels -mavx2 -mfma)
  add_instruction_set(avx512 kAvx512Kernels -mavx512f -mavx512dq -mavx512vl -mfma)
endif()

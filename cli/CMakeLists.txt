add_library(growmlp_commands STATIC
  arguments.cpp console.cpp fit_command.cpp inspect_commands.cpp predict_commands.cpp)
compile_by_folder(growmlp_commands)
optimise_lightly(growmlp_commands)
target_include_directories(growmlp_commands PUBLIC .)
target_link_libraries(growmlp_commands
  PUBLIC growmlp_csv ${GROWMLP_FMT}
  PRIVATE growmlp_reading_libraries nlohmann_json::nlohmann_json)

if(SKBUILD)
  return()
endif()

add_executable(growmlp_cli main.cpp)
set_target_properties(growmlp_cli PROPERTIES OUTPUT_NAME growmlp)
target_link_libraries(growmlp_cli PRIVATE growmlp_commands)

if(MPI_FOUND)
  add_library(growmlp_mpi_cluster STATIC mpi_cluster.cpp)
  target_link_libraries(growmlp_mpi_cluster PUBLIC growmlp_commands PRIVATE MPI::MPI_CXX)
  add_executable(growmlp-mpi mpi_main.cpp)
  target_link_libraries(growmlp-mpi PRIVATE growmlp_mpi_cluster)
endif()

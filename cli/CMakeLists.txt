find_package(CLI11 2.1 REQUIRED)

add_executable(growmlp_cli
  arguments.cpp console.cpp fit_command.cpp inspect_commands.cpp main.cpp method_options.cpp
  predict_commands.cpp)
set_target_properties(growmlp_cli PROPERTIES OUTPUT_NAME growmlp)
target_compile_definitions(growmlp_cli PRIVATE GROWMLP_VERSION="${PROJECT_VERSION}")
target_link_libraries(growmlp_cli PRIVATE
  growmlp::csv CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)

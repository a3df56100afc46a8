#include "commands.hpp"
#include "frontend/process.hpp"

int main(int argc, char** argv) {
  return growmlp::cli::run_command_line(growmlp::os::command_line(argc, argv));
}

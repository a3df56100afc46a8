#include "commands.hpp"
#include "console.hpp"

int main(int argc, char** argv) {
  using namespace growmlp::cli;
  const auto failure = attempt([&] {
    Arguments arguments;
    if (const Command command = parse_arguments(argc, argv, arguments)) command(arguments);
  });
  return failure ? failure->report() : 0;
}

#include <fmt/core.h>

#include "commands.hpp"
#include "growmlp/error.hpp"

namespace {

constexpr int kFailure = 1;
constexpr int kBadInput = 2;

int fail(const char* message, int status) {
  static_cast<void>(std::fprintf(stderr, "growmlp: %s\n", message));
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    growmlp::cli::Arguments arguments;
    if (const auto command = parse_arguments(argc, argv, arguments)) command(arguments);
    if (std::fflush(stdout) != 0) return fail("cannot write to standard output.", kFailure);
    return 0;
  } catch (const growmlp::InputError& error) {
    return fail(error.what(), kBadInput);
  } catch (const std::bad_alloc&) {
    return fail("out of memory.", kFailure);
  } catch (const std::exception& error) {
    return fail(error.what(), kFailure);
  }
}

#include "frontend/output.hpp"

#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "support/files.hpp"

namespace growmlp {

void refuse_overwriting(const std::string& output, const std::string& input) {
  std::error_code absent;
  const auto whole = [&](const std::string& path) {
    return std::filesystem::absolute(path_of(path), absent).lexically_normal();
  };
  if (input == "-" ? os::is_standard_input(path_of(output))
                   : std::filesystem::equivalent(path_of(output), path_of(input), absent) ||
                         whole(output) == whole(input))
    throw InputError(fmt::format("{}: the output would overwrite an input.", output));
}

void check_output(const std::string& output,
                  std::initializer_list<std::optional<std::string>> inputs) {
  for (const auto& input : inputs) {
    if (input) refuse_overwriting(output, *input);
  }
  check_replaceable(path_of(output));
}

void write_output(const std::optional<std::string>& path,
                  const std::function<void(const TextSink&)>& produce) {
  if (!path) {
    produce([](std::string_view text) { fmt::print("{}", text); });
    return;
  }
  Replacement file(path_of(*path));
  produce([&](std::string_view text) { file.write(text); });
  file.commit();
}

}  // namespace growmlp

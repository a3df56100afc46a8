#include "frontend/output.hpp"

#include <fmt/format.h>

#include "growmlp/error.hpp"
#include "support/files.hpp"

namespace growmlp {

void check_output(const std::string& output,
                  std::initializer_list<std::optional<std::string>> inputs) {
  for (const auto& input : inputs) {
    std::error_code absent;
    if (!input) continue;
    const std::filesystem::path path = *input == "-" ? "/dev/stdin" : *input;
    const bool same = std::filesystem::equivalent(output, path, absent) ||
                      std::filesystem::absolute(output, absent).lexically_normal() ==
                          std::filesystem::absolute(path, absent).lexically_normal();
    if (!same) continue;
    throw InputError(fmt::format("{}: the output would overwrite an input.", output));
  }
  check_replaceable(output);
}

void write_output(const std::optional<std::string>& path,
                  const std::function<void(const TextSink&)>& produce) {
  if (!path) {
    produce([](std::string_view text) { fmt::print("{}", text); });
    return;
  }
  Replacement file(*path);
  produce([&](std::string_view text) { file.write(text); });
  file.commit();
}

}  // namespace growmlp

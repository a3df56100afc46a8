#include "console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "data/files.hpp"
#include "growmlp/error.hpp"

namespace growmlp::cli {

void warn(const std::string& message) { fmt::print(stderr, "growmlp: warning: {}\n", message); }

ProgressBar::ProgressBar(bool wanted) : visible_(wanted && isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(const Progress& progress) const {
  if (!visible_) return;
  constexpr size_t kWidth = 30;
  const auto filled = static_cast<size_t>(std::clamp(progress.fraction, 0.0, 1.0) * kWidth);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  fmt::print(stderr, "\r[{:<{}}] {} units, {:.1f} s\x1b[K", std::string(filled, '#'), kWidth,
             progress.units, elapsed.count());
}

void ProgressBar::erase() const {
  if (visible_) static_cast<void>(std::fputs("\r\x1b[K", stderr));
}

void check_output(const std::string& output,
                  std::initializer_list<std::optional<std::string>> inputs) {
  for (const auto& input : inputs) {
    std::error_code absent;
    if (!input || !std::filesystem::equivalent(output, *input, absent)) continue;
    throw InputError(fmt::format("{}: the output would overwrite an input.", output));
  }
  check_replaceable(output);
}

std::string_view name_of(Task task) { return task == Task::classify ? "classify" : "regress"; }

std::string describe_error(Task task, double error) {
  return task == Task::classify ? fmt::format("{:.2f}% misclassified", 100 * error)
                                : fmt::format("RMSE {:.5g}", error);
}

std::string describe_size(const Architecture& shape) {
  const std::vector<size_t> hidden = shape.hidden_sizes();
  std::string text = std::to_string(shape.inputs());
  for (const size_t units : hidden) text += fmt::format("-{}", units);
  const char* kind = shape.output().reads() == 0 ? " (a constant)"
                     : hidden.empty()            ? " (linear)"
                     : shape.output().shortcuts  ? " with short-cuts"
                                                 : "";
  return fmt::format("{}-{}{}, {} parameters", text, shape.output().units, kind,
                     shape.parameter_count());
}

}  // namespace growmlp::cli

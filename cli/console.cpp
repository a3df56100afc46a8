#include "console.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/column_lists.hpp"
#include "frontend/process.hpp"
#include "growmlp/error.hpp"

namespace growmlp::cli {

namespace {

bool silent = false;

/// In one piece, since a Windows console garbles a character that comes in two.
void tell(const std::string& message) {
  // A message that cannot be shown is no reason to fail.
  static_cast<void>(std::fputs(("growmlp: " + message + "\n").c_str(), stderr));
}

}  // namespace

void warn(const std::string& message) {
  if (!silent) tell("warning: " + message);
}
void silence_warnings() { silent = true; }

int Failure::report() const {
  tell(message);
  return status;
}

std::optional<Failure> attempt(const std::function<void()>& work) {
  constexpr int kFailure = 1;
  constexpr int kBadInput = 2;
  os::prepare_process(discard_unfinished_file);
  try {
    work();
    if (std::fflush(stdout) == 0) return std::nullopt;
    return Failure{kFailure, "cannot write to standard output."};
  } catch (const InputError& error) {
    return Failure{kBadInput, error.what()};
  } catch (const std::bad_alloc&) {
    return Failure{kFailure,
                   "out of memory. Try a smaller --memory or --max-units, or fewer columns."};
  } catch (const std::exception& error) {
    return Failure{kFailure, error.what()};
  }
}

Table read_files(std::span<const std::string> paths, const Layout& layout, const Joining& joining) {
  std::vector<std::filesystem::path> files(paths.size());
  std::ranges::transform(paths, files.begin(), path_of);
  return read_tables(files, layout, joining, warn);
}

void check_against_tables(const std::string& output, std::span<const std::string> paths) {
  for (const std::string& path : paths) {
    for (const std::filesystem::path& file : table_files(path_of(path)))
      refuse_overwriting(output, file.string());
  }
}

Table read_for(const Schema& schema, std::span<const std::string> paths, Layout layout,
               bool labelled) {
  layout.expected = needed_columns(schema);
  // Names that are all numbers could be met in a row.
  if (std::ranges::all_of(layout.expected, reads_as_number)) layout.expected.clear();
  layout.needs_numbers = [&](const std::string& name) { return needs_numbers(schema, name); };
  Joining joining{.marks_files = schema.windowing.has_value()};
  if (labelled && schema.task == Task::classify) joining.class_column = schema.targets[0].name;
  return read_files(paths, layout, joining);
}

ProgressBar::ProgressBar(bool wanted) : visible_(wanted && os::errors_go_to_a_terminal()) {}

void ProgressBar::show(const Progress& progress) const {
  if (!visible_) return;
  constexpr size_t kWidth = 20;
  const auto filled = static_cast<size_t>(std::clamp(progress.fraction, 0.0, 1.0) * kWidth);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  fmt::print(stderr, "\r[{:<{}}] {} rows, {} units, {}{:.1f} s\x1b[K", std::string(filled, '#'),
             kWidth, progress.rows, progress.units,
             progress.error ? fmt::format("error {:.4g}, ", *progress.error) : "", elapsed.count());
}

void ProgressBar::erase() const {
  if (visible_) static_cast<void>(std::fputs("\r\x1b[K", stderr));
}

}  // namespace growmlp::cli

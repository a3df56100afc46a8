// What the commands share in talking to the user.
#pragma once

#include <chrono>
#include <optional>

#include "frontend/output.hpp"
#include "frontend/summary.hpp"
#include "frontend/wording.hpp"
#include "growmlp/fit.hpp"
#include "growmlp/table_file.hpp"

namespace growmlp::cli {

void warn(const std::string& message);
void silence_warnings();

struct Failure {
  int status = 0;
  std::string message;

  /// Returns the status.
  int report() const;
};

/// Runs the work, and turns what it throws into a message and an exit status.
std::optional<Failure> attempt(const std::function<void()>& work);

Table read_files(std::span<const std::string> paths, const Layout& layout,
                 const Joining& joining = {});
/// A table that should have the schema's inputs, which helps to find its header. With `labelled`,
/// the names in a folder may give its classes.
Table read_for(const Schema& schema, std::span<const std::string> paths, Layout layout,
               bool labelled = true);
/// Refuses an output that is one of the files which these paths stand for.
void check_against_tables(const std::string& output, std::span<const std::string> paths);

/// A bar on standard error, if that is a terminal. It is erased when it goes out of scope.
class ProgressBar {
 public:
  explicit ProgressBar(bool wanted);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void show(const Progress& progress) const;
  void erase() const;

 private:
  bool visible_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace growmlp::cli

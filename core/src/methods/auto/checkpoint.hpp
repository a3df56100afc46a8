#pragma once

#include <chrono>
#include <map>

#include "methods/job.hpp"

namespace growmlp::automatic {

/// The outcome of each training so far. A resumed fit takes its decisions again, but recalls these
/// in place of training, so it ends as an unbroken one would.
class Checkpoint {
 public:
  /// One training of some networks.
  struct Step {
    /// A hash of how it started. The steps of format version 1 have none.
    std::optional<std::string> key{};
    size_t rows = 0;
    /// For each network.
    std::vector<std::vector<double>> weights{};
    std::vector<Losses> losses{};
  };
  struct Contents {
    std::string data;
    std::map<std::string, std::string> options;
    std::vector<Step> steps{};
  };

  /// Does nothing unless the method names a file. Throws InputError if that belongs to another fit.
  Checkpoint(const AutomaticMethod& method, const Job& job);

  bool enabled() const { return path_.has_value(); }
  const std::vector<Step>& steps() const { return contents_.steps; }
  void record(Step step);
  /// Steps are otherwise written only as often as that costs little.
  void write();

  /// Throws InputError, with the place and the reason, if the file is damaged or too new.
  static Contents read(std::string_view text, const std::string& source);

 private:
  using Clock = std::chrono::steady_clock;

  void resume();

  const Job& job_;
  std::optional<std::filesystem::path> path_;
  Contents contents_;
  bool full_ = false;
  Clock::time_point next_write_{};
};

}  // namespace growmlp::automatic

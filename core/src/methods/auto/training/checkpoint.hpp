#pragma once

#include <chrono>
#include <map>

#include "methods/job.hpp"

namespace growmlp::automatic {

/// A cache of trainings, in a file. A resumed fit takes every decision again, and only looks up the
/// trainings that it finds here, so it ends as an unbroken one would.
class Checkpoint {
 public:
  /// One training of some networks.
  struct Step {
    /// A hash of how it started. Empty if that is not known, and it is then never looked up.
    std::string key{};
    size_t rows = 0;
    /// For each network.
    std::vector<std::vector<double>> weights{};
    std::vector<Losses> losses{};
  };
  struct Contents {
    std::string data;
    std::map<std::string, std::string> options;
    std::vector<Step> steps{};
    /// Of the file that it was read from.
    size_t version = 0;
  };

  /// Does nothing unless the method names a file. Throws InputError if that belongs to another fit.
  Checkpoint(const AutomaticMethod& method, const Job& job);

  bool enabled() const { return path_.has_value(); }
  /// Returns the outcome of a training that starts from these numbers, if the file has it. If not,
  /// the caller trains, and then calls one of the next two.
  const Step* begin_training(std::span<const std::vector<double>> starts,
                             std::span<const double> teacher_outputs = {});
  void end_training(Step step);
  /// A training that was cut short, and all after it, are not what an unbroken fit would do.
  void abandon_training() { diverged_ = true; }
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
  size_t trainings_ = 0;
  std::string key_;
  bool diverged_ = false;
  bool full_ = false;
  Clock::time_point next_write_{};
};

}  // namespace growmlp::automatic

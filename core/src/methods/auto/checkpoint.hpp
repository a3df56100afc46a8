#pragma once

#include <chrono>
#include <map>

#include "methods/job.hpp"

namespace growmlp::automatic {

/// The outcome of each training so far, in order. A resumed fit takes its decisions again, but
/// recalls these in place of training, so it ends as an unbroken one would.
class Checkpoint {
 public:
  /// Does nothing unless the method names a file. Throws InputError if that belongs to another fit.
  Checkpoint(const AutomaticMethod& method, const Job& job);

  /// Gives the learners their next training's outcome, if it is known.
  bool recall(size_t rows, std::span<Learner> learners);
  void record(size_t rows, std::span<const Learner> learners);
  /// Steps are otherwise written only as often as that costs little.
  void write();

  struct Step {
    size_t rows = 0;
    /// For each learner.
    std::vector<std::vector<double>> weights{};
    std::vector<Losses> losses{};
  };
  struct Contents {
    std::string data;
    std::map<std::string, std::string> options;
    std::vector<Step> steps{};
  };
  /// Throws InputError, with the place and the reason, if the file is damaged or too new.
  static Contents read(std::string_view text, const std::string& source);

 private:
  using Clock = std::chrono::steady_clock;

  void resume();

  const Job& job_;
  std::optional<std::filesystem::path> path_;
  Contents contents_;
  size_t next_ = 0;
  Clock::time_point next_write_{};
};

}  // namespace growmlp::automatic

// docs/model-file.md describes the format.
#include "methods/auto/checkpoint.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/files.hpp"
#include "support/json_file.hpp"
#include "support/limits.hpp"

namespace growmlp::automatic {
namespace {

constexpr std::string_view kFormat = "growmlp-checkpoint";
constexpr int kVersion = 1;
/// Writing takes at most one part in this many of the time.
constexpr int kWritingShare = 20;

std::string fingerprint_of(const Table& table) {
  return fmt::format("{:016x}", fingerprint(table));
}

/// Those that were given and that shape the model, as the command line names them.
std::map<std::string, std::string> options_of(const AutomaticMethod& method,
                                              const FitOptions& options) {
  std::map<std::string, std::string> given;
  const auto add = [&](const char* flag, const auto& value) {
    if (value) given[flag] = fmt::format("{}", *value);
  };
  const auto add_names = [&](const char* flag, const std::vector<std::string>& names) {
    if (!names.empty()) given[flag] = fmt::format("{}", fmt::join(names, ","));
  };
  given["--seed"] = std::to_string(options.seed);
  add_names("--target", options.roles.targets);
  add_names("--ignore", options.roles.ignored);
  add_names("--categories", options.roles.categories);
  if (options.roles.task)
    given["--task"] = options.roles.task == Task::classify ? "classify" : "regress";
  if (options.precision)
    given["--precision"] = options.precision == Precision::mixed ? "mixed" : "f64";
  add("--memory", options.hardware.memory);
  add("--max-units", options.max_units);
  add("--max-parameters", method.max_parameters);
  add("--max-inputs", method.max_inputs);
  add("--weights", method.weights);
  add("--groups", method.groups);
  if (method.balanced) given["--balanced"] = "yes";
  if (method.validation) given["--validation"] = fingerprint_of(*method.validation);
  return given;
}

Checkpoint::Step read_step(const Field& field) {
  Checkpoint::Step step{field["rows"].count()};
  for (const Field& learner : field["learners"].items()) {
    std::vector<double>& weights = step.weights.emplace_back();
    for (const Field& weight : learner["weights"].items())
      weights.push_back(weight.number_or_nan());
    step.losses.push_back({learner["training"].number_or_nan(), learner["held_out"].number_or_nan(),
                           learner["criterion"].number_or_nan()});
  }
  return step;
}

}  // namespace

Checkpoint::Contents Checkpoint::read(std::string_view text, const std::string& source) {
  Contents contents;
  read_json(text, source, {"checkpoint", kFormat}, [&](const Field& root) {
    contents.data = root["data"].text();
    for (const Field& option : root["options"].items())
      contents.options[option["name"].text()] = option["value"].text();
    for (const Field& step : root["steps"].items()) contents.steps.push_back(read_step(step));
  });
  return contents;
}

Checkpoint::Checkpoint(const AutomaticMethod& method, const Job& job)
    : job_(job), path_(method.checkpoint) {
  if (!method.checkpoint) return;
  contents_ = {fingerprint_of(job.table), options_of(method, job.options)};
  std::error_code unreadable;
  if (std::filesystem::exists(*method.checkpoint, unreadable)) resume();
  if (job.cluster != nullptr && !job.cluster->agree(contents_.steps.size())) {
    throw InputError(method.checkpoint->string() +
                     ": the ranks do not all see the same checkpoint.");
  }
  if (contents_.steps.empty()) write();
}

void Checkpoint::resume() {
  Contents saved = read(read_file(path_.value(), kLargestJsonFile), path_.value().string());
  const auto refuse = [&](std::string_view difference) {
    throw InputError(fmt::format("{}: this checkpoint was made with {}. Remove it to start afresh.",
                                 path_.value().string(), difference));
  };
  for (const auto& [flag, value] : saved.options) {
    const auto own = contents_.options.find(flag);
    if (own == contents_.options.end() || own->second != value) {
      refuse(flag == "--validation" ? "another --validation file"
                                    : fmt::format("{} {}", flag, value));
    }
  }
  for (const auto& [flag, value] : contents_.options) {
    if (!saved.options.contains(flag)) refuse("no " + flag);
  }
  if (saved.data != contents_.data) refuse("other data");
  contents_.steps = std::move(saved.steps);
}

bool Checkpoint::recall(size_t rows, std::span<Learner> learners) {
  std::vector<Step>& steps = contents_.steps;
  if (next_ == steps.size()) return false;
  const Step& step = steps[next_];
  const auto length = [](const Learner& learner) { return learner.network.weights.size(); };
  if (step.rows != rows ||
      !std::ranges::equal(step.weights, learners, {}, &std::vector<double>::size, length)) {
    job_.warn(fmt::format(
        "{}: this fit takes another way after {} of its {} steps, and trains the rest again.",
        path_.value().string(), next_, steps.size()));
    steps.resize(next_);
    return false;
  }
  for (size_t k = 0; k < learners.size(); ++k) {
    learners[k].network.weights = step.weights[k];
    learners[k].losses = step.losses[k];
  }
  ++next_;
  return true;
}

void Checkpoint::record(size_t rows, std::span<const Learner> learners) {
  if (!path_) return;
  Step& step = contents_.steps.emplace_back(Step{rows});
  for (const Learner& learner : learners) {
    step.weights.push_back(learner.network.weights);
    step.losses.push_back(learner.losses);
  }
  ++next_;
  if (Clock::now() >= next_write_) write();
}

void Checkpoint::write() {
  if (!path_ || (job_.cluster != nullptr && job_.cluster->rank() > 0)) return;
  const Clock::time_point start = Clock::now();
  Json root{{"format", kFormat},
            {"version", kVersion},
            {"data", contents_.data},
            {"options", Json::array()},
            {"steps", Json::array()}};
  for (const auto& [name, value] : contents_.options)
    root["options"].push_back({{"name", name}, {"value", value}});
  for (const auto& [rows, weights, losses] : contents_.steps) {
    Json learners = Json::array();
    for (size_t k = 0; k < weights.size(); ++k) {
      learners.push_back({{"training", losses[k].training},
                          {"held_out", losses[k].held_out},
                          {"criterion", losses[k].criterion},
                          {"weights", weights[k]}});
    }
    root["steps"].push_back({{"rows", rows}, {"learners", std::move(learners)}});
  }
  replace_file(path_.value(), root.dump() + "\n");
  next_write_ = start + kWritingShare * (Clock::now() - start);
}

}  // namespace growmlp::automatic

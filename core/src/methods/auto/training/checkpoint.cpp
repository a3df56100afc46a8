// docs/model-file.md describes the format.
#include "methods/auto/training/checkpoint.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/activation.hpp"
#include "engine/losses.hpp"
#include "support/files.hpp"
#include "support/fingerprint.hpp"
#include "support/json_file.hpp"
#include "support/limits.hpp"
#include "table/dates.hpp"

namespace growmlp::automatic {
namespace {

/// Version 2 adds each step's key and the checksum. Version 3 hashes the table as it was given.
/// Neither changes what an earlier file holds.
const FileFormat& checkpoint_format() {
  const auto unchanged = [](nlohmann::json&) {};
  static const FileFormat format{"checkpoint", "growmlp-checkpoint", {unchanged, unchanged}};
  return format;
}

/// Writing takes at most one part in this many of the time.
constexpr int kWritingShare = 20;

std::string fingerprint_of(const Table& table) {
  return fmt::format("{:016x}", fingerprint(table));
}

/// Before version 3, the hash was of the rows with a target, with the date fields of that time and
/// only the marks that the user gave.
std::string fingerprint_before_version_3(const Job& job) {
  using Part = DateField::Part;
  Schema schema = job.schema;
  schema.inputs.clear();
  schema.column_marks.clear();
  std::erase_if(schema.date_fields, [&](const DateField& field) {
    if (field.part == Part::elapsed || field.part == Part::gap) return true;
    const DateEvidence evidence(job.given->cells().column(job.given->find(field.column)));
    return field.part != Part::hour && evidence.order_by_spacing && !job.options.roles.dates;
  });
  return fingerprint_of(rows_with_targets(schema, conformed(schema, *job.given)));
}

/// Those that were given and that shape the model, as the command line names them.
std::map<std::string, std::string> options_of(const AutomaticMethod& method,
                                              const FitOptions& options, Loss loss) {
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
  add_names("--missing", options.roles.missing);
  add_names("--keep", options.roles.kept);
  if (options.roles.dates)
    given["--dates"] = options.roles.dates == DateOrder::day_first ? "dmy" : "mdy";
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
  if (method.shuffle) given["--shuffle"] = "yes";
  if (method.validation) given["--validation"] = fingerprint_of(*method.validation);
  add("--max-error", method.max_error);
  add("--order", method.order);
  add_names("--increasing", method.increasing);
  add_names("--decreasing", method.decreasing);
  if (method.bounds != Bounds{})
    given["--bounds"] = fmt::format("{}:{}", method.bounds.low, method.bounds.high);
  for (const auto& [target, known] : method.by_target) {
    given["what is known of " + target] =
        fmt::format("{}:{} +{} -{}", known.bounds.low, known.bounds.high,
                    fmt::join(known.increasing, ","), fmt::join(known.decreasing, ","));
  }
  if (loss != Loss::squared) given["--loss"] = name_of(loss);
  add("--exposure", method.exposure);
  add("--max-flash", method.max_flash);
  if (method.max_flash) {
    given["--flash-precision"] =
        std::array{"f32", "f64", "i16", "i8"}.at(static_cast<size_t>(method.flash_type));
  }
  if (method.effort != Effort::normal)
    given["--effort"] = method.effort == Effort::quick ? "quick" : "thorough";
  if (method.activation) given["--activation"] = activation_name(*method.activation);
  return given;
}

Checkpoint::Step read_step(const Field& field) {
  Checkpoint::Step step{.rows = field["rows"].count()};
  if (field.has("key")) step.key = field["key"].text();
  for (const Field& learner : field["learners"].items()) {
    std::vector<double>& weights = step.weights.emplace_back();
    for (const Field& weight : learner["weights"].items())
      weights.push_back(weight.number_or_nan());
    step.losses.push_back({learner["training"].number_or_nan(), learner["held_out"].number_or_nan(),
                           learner["criterion"].number_or_nan()});
  }
  return step;
}

/// Of all that a resumed fit takes on trust.
std::string checksum(const Checkpoint::Contents& contents) {
  Fingerprint hash;
  const auto add = [&](double number) {
    // A file holds every number that is not finite as null.
    const auto bits = std::bit_cast<std::uint64_t>(std::isfinite(number) ? number : 0x1p-1074);
    hash.add(bits).add(bits >> 32U);
  };
  for (const auto& [key, rows, weights, losses] : contents.steps) {
    hash.add(key).add(std::uint64_t{rows});
    for (size_t k = 0; k < weights.size(); ++k) {
      std::ranges::for_each(weights[k], add);
      std::ranges::for_each(std::array{losses[k].training, losses[k].held_out, losses[k].criterion},
                            add);
      hash.add(std::uint64_t{weights[k].size()});
    }
  }
  return fmt::format("{:016x}", hash.value());
}

}  // namespace

Checkpoint::Contents Checkpoint::read(std::string_view text, const std::string& source) {
  Contents contents;
  read_json(text, source, checkpoint_format(), [&](const Field& root) {
    contents.data = root["data"].text();
    for (const Field& option : root["options"].items())
      contents.options[option["name"].text()] = option["value"].text();
    for (const Field& step : root["steps"].items()) contents.steps.push_back(read_step(step));
    contents.version = root["version"].count();
    if (contents.version == 1) return;
    root["checksum"].require(root["checksum"].text() == checksum(contents),
                             "that of the steps, which have been altered");
  });
  return contents;
}

Checkpoint::Checkpoint(const AutomaticMethod& method, const Job& job)
    : job_(job), path_(method.checkpoint) {
  if (!method.checkpoint) return;
  contents_ = {fingerprint_of(*job.given), options_of(method, job.options, job.schema.loss)};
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
  const bool is_old = saved.version < 3;
  for (const auto& [flag, value] : contents_.options) {
    // No loss was chosen by the fit itself before version 3.
    const bool chosen =
        is_old && flag == "--loss" && !std::get<AutomaticMethod>(job_.options.method).loss;
    if (!saved.options.contains(flag) && !chosen) refuse("no " + flag);
  }
  if (saved.data != (is_old ? fingerprint_before_version_3(job_) : contents_.data))
    refuse("other data");
  contents_.steps = std::move(saved.steps);
}

const Checkpoint::Step* Checkpoint::begin_training(std::span<const std::vector<double>> starts,
                                                   std::span<const double> teacher_outputs) {
  if (!path_ || diverged_) return nullptr;
  // The data and the options have been checked. With the release and the order of the classes
  // they decide what each training is, so no other fit's outcome is taken for it.
  Fingerprint hash;
  hash.add(GROWMLP_VERSION);
  // An earlier version's fit made other rows and inputs of the same table.
  hash.add(std::uint64_t{checkpoint_format().version()});
  for (const std::string& label : job_.schema.classes) hash.add(label);
  hash.add(std::uint64_t{trainings_++});
  for (const std::vector<double>& start : starts) {
    for (const double number : start) hash.add(number);
  }
  for (const double output : teacher_outputs) hash.add(output);
  key_ = fmt::format("{:016x}", hash.value());
  const auto found = std::ranges::find(contents_.steps, key_, &Step::key);
  const auto length = &std::vector<double>::size;
  const bool usable = found != contents_.steps.end() &&
                      std::ranges::equal(found->weights, starts, {}, length, length);
  return usable ? &*found : nullptr;
}

void Checkpoint::end_training(Step step) {
  // The longest that a number is written, with its comma.
  constexpr size_t kNumberBytes = 25;
  if (!path_ || diverged_ || full_) return;
  step.key = key_;
  contents_.steps.push_back(std::move(step));
  size_t bytes = 0;
  for (const Step& each : contents_.steps) {
    for (const std::vector<double>& weights : each.weights)
      bytes += kNumberBytes * (weights.size() + 10);
  }
  if (bytes > kLargestJsonFile) {
    full_ = true;
    contents_.steps.pop_back();
    job_.warn(fmt::format("{}: the checkpoint has reached its limit of {} MB, and keeps no more.",
                          path_.value().string(), kLargestJsonFile / 1'000'000));
  }
  if (Clock::now() >= next_write_) write();
}

void Checkpoint::write() {
  if (!path_ || (job_.cluster != nullptr && job_.cluster->rank() > 0)) return;
  const Clock::time_point start = Clock::now();
  Json root{{"format", checkpoint_format().name}, {"version", checkpoint_format().version()},
            {"checksum", checksum(contents_)},    {"data", contents_.data},
            {"options", Json::array()},           {"steps", Json::array()}};
  for (const auto& [name, value] : contents_.options)
    root["options"].push_back({{"name", name}, {"value", value}});
  for (const auto& [key, rows, weights, losses] : contents_.steps) {
    Json learners = Json::array();
    for (size_t k = 0; k < weights.size(); ++k) {
      learners.push_back({{"training", losses[k].training},
                          {"held_out", losses[k].held_out},
                          {"criterion", losses[k].criterion},
                          {"weights", weights[k]}});
    }
    root["steps"].push_back({{"rows", rows}, {"learners", std::move(learners)}});
    if (!key.empty()) root["steps"].back()["key"] = key;
  }
  replace_file(path_.value(), root.dump() + "\n");
  next_write_ = start + kWritingShare * (Clock::now() - start);
}

}  // namespace growmlp::automatic

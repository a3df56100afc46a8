#include "frontend/summary.hpp"

#include <nlohmann/json.hpp>

#include "features/conforming.hpp"
#include "frontend/values.hpp"
#include "frontend/wording.hpp"

namespace growmlp {
namespace {

nlohmann::ordered_json to_json(const GrowthStep& step) {
  nlohmann::ordered_json json{{"step", step.pruning ? "prune" : "grow"},
                              {"layer", step.layer},
                              {"units", step.units},
                              {"parameters", step.parameters},
                              {"criterion", step.criterion}};
  if (step.held_out_criterion) json["held_out_criterion"] = *step.held_out_criterion;
  if (step.recomputed_criterion) json["recomputed_criterion"] = *step.recomputed_criterion;
  return json;
}

void add_estimates(const Schema& schema, const Estimates& estimates, nlohmann::ordered_json& json) {
  const auto add = [&](const char* key, std::optional<double> value) {
    if (value && !std::isnan(*value)) json[key] = *value;
  };
  json["estimated_error"] = estimates.error;
  json["validation"] = name_of(estimates.validation);
  json["validation_reason"] = estimates.validation_reason;
  add("shuffled_error", estimates.shuffled_error);
  add("baseline_error", estimates.baseline_error);
  add("linear_error", estimates.linear_error);
  add("teacher_error", estimates.teacher_error);
  add("estimated_log_loss", estimates.log_loss);
  add("estimated_loss", estimates.loss);
  add("baseline_loss", estimates.baseline_loss);
  add("estimated_auc", estimates.auc);
  for (size_t c = 0; c < estimates.errors.size(); ++c)
    json["estimated_errors"][schema.targets[c].name] = estimates.errors[c];
  for (size_t c = 0; c < estimates.recalls.size(); ++c)
    json["estimated_recalls"][schema.classes[c]] = estimates.recalls[c];
}

}  // namespace

std::vector<std::string> columns_read(const Model& model) {
  // A constant names one column, by which prediction counts the rows.
  const auto& exposure = model.schema.exposure;
  if (model.parameters() == model.schema.outputs())
    return exposure ? std::vector{exposure->name} : std::vector<std::string>();
  return source_columns(model.schema, model.schema.input_columns());
}

std::string summary_json(const Fitted& fitted, const std::optional<Score>& test) {
  const auto& [model, report] = fitted;
  nlohmann::ordered_json json{{"task", choice_name(model.schema.task)},
                              {"rows", report.rows},
                              {"hidden", model.network.shape.hidden_sizes()},
                              {"parameters", model.parameters()},
                              {"columns", columns_read(model)},
                              {"device", report.device},
                              {"seconds", report.seconds},
                              {"stop_reason", name_of(report.stop_reason)},
                              {"train_error", report.train_error}};
  if (model.schema.windowing) json["window"] = model.schema.windowing->length;
  if (test) json["test_error"] = test->error;
  json["loss"] = loss_name(model.schema);
  if (model.threshold != 0.5) json["threshold"] = model.threshold;
  if (test && test->loss) json["test_loss"] = *test->loss;
  if (report.estimates) add_estimates(model.schema, *report.estimates, json);
  if (report.cross_validated) {
    json["cv_error"] = report.cross_validated->error;
    json["cv_spread"] = report.cross_validated->spread;
  }
  if (report.teacher_gap) json["teacher_gap"] = *report.teacher_gap;
  for (const GrowthStep& step : report.history) json["history"].push_back(to_json(step));
  return json.dump();
}

FitReport report_in(const std::string& summary) {
  const auto json = nlohmann::json::parse(summary);
  FitReport report;
  report.rows = json.value("rows", size_t{0});
  report.device = json.value("device", "");
  report.seconds = json.value("seconds", 0.0);
  report.train_error = json.value("train_error", 0.0);
  if (json.contains("estimated_error")) {
    report.estimates = {.error = json["estimated_error"],
                        .linear_error = json.value("linear_error", std::nan("")),
                        .baseline_error = json.value("baseline_error", std::nan(""))};
  }
  for (const auto& step : json.value("history", nlohmann::json::array())) {
    report.history.emplace_back().parameters = step["parameters"];
    report.history.back().criterion = step["criterion"];
  }
  return report;
}

}  // namespace growmlp

#include "frontend/summary.hpp"

#include <nlohmann/json.hpp>

#include "features/conforming.hpp"
#include "frontend/values.hpp"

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

}  // namespace

std::vector<std::string> columns_read(const Model& model) {
  // A constant names one column, by which prediction counts the rows.
  if (model.parameters() == model.schema.outputs()) return {};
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
  if (test) json["test_error"] = test->error;
  if (report.estimates) {
    json["estimated_error"] = report.estimates->error;
    json["validation"] = name_of(report.estimates->validation);
    json["validation_reason"] = report.estimates->validation_reason;
    if (report.estimates->shuffled_error)
      json["shuffled_error"] = *report.estimates->shuffled_error;
    if (!std::isnan(report.estimates->linear_error))
      json["linear_error"] = report.estimates->linear_error;
    if (report.estimates->log_loss) json["estimated_log_loss"] = *report.estimates->log_loss;
    if (report.estimates->teacher_error) json["teacher_error"] = *report.estimates->teacher_error;
  }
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
  if (json.contains("estimated_error"))
    report.estimates = {json["estimated_error"], json.value("linear_error", std::nan(""))};
  for (const auto& step : json.value("history", nlohmann::json::array())) {
    report.history.emplace_back().parameters = step["parameters"];
    report.history.back().criterion = step["criterion"];
  }
  return report;
}

}  // namespace growmlp

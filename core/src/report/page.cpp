#include <fmt/format.h>

#include "growmlp/explain.hpp"
#include "growmlp/export.hpp"
#include "model/describe.hpp"
#include "report/figures.hpp"
#include "support/files.hpp"
#include "trust/signals.hpp"
#include "validation/sample.hpp"

namespace growmlp {
namespace {

constexpr std::string_view kStyle = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: white; max-width: 1060px; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.5em; overflow-wrap: anywhere }
h2 { font-size: 1.1em; margin: 0 }
p { color: #555; margin: .2em 0 .8em; font-size: .9em }
main { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(500px, 100%), 1fr)); gap: 2em; margin-top: 2em }
section { overflow-x: auto }
section:has(.confusion tr:nth-child(12)), section:has(.curves > :nth-child(3)) { grid-column: 1 / -1; order: 1 }
table { border-collapse: collapse }
th { font-weight: normal; color: #555; text-align: right; padding: 2px 10px 2px 0; max-width: 14em; overflow-wrap: anywhere }
.confusion { font-size: .85em }
.confusion th, .confusion td { text-align: center; padding: 5px 7px; border: 1px solid #eee; overflow-wrap: normal }
.bars span { display: inline-block; height: .9em; background: #0072B2 }
)";

std::string section(std::string_view title, std::string_view note, const std::string& figure) {
  return figure.empty()
             ? ""
             : fmt::format("<section><h2>{}</h2><p>{}</p>\n{}</section>\n", title, note, figure);
}

std::string facts(const Fitted& fitted, const std::string& shown) {
  const Schema& schema = fitted.model.schema;
  const FitReport& fit = fitted.report;
  std::string html;
  const auto add = [&](std::string_view name, const std::string& value) {
    html += fmt::format("<tr><th>{}<td>{}\n", name, report::escaped(value));
  };
  add("Network", describe_size(fitted.model));
  // A model that was loaded comes with no record of its fit.
  if (fit.rows > 0) {
    add("Fitted", fmt::format("{} rows in {:.2f} s on {}", fit.rows, fit.seconds, fit.device));
    add("Training error", describe_error(schema, fit.train_error));
  }
  if (const auto& estimates = fit.estimates) add("Held out", describe_held_out(schema, *estimates));
  add("Shown below", shown);
  return html;
}

std::string importance_section(const Model& model) {
  return section("Input importance",
                 model.importances.empty()
                     ? "Each column's mean share of the predictions."
                     : "Each column's share of the rise in loss when it is shuffled, as the fit "
                       "measured it. Columns that are alike share theirs.",
                 report::importance_bars(column_importances(model)));
}

std::string effects_section(const Model& model, const Table& rows) {
  return section("Effects",
                 "Each column's share of each row's prediction. Spread at one value comes from the "
                 "other columns.",
                 report::column_effects(model, rows));
}

void write_page(const Fitted& fitted, const std::string& shown, const std::string& of_rows,
                const std::filesystem::path& path) {
  using namespace report;
  const Schema& schema = fitted.model.schema;
  const std::string sections =
      section("Size and error", "Each size that was tried.", size_curve(fitted)) +
      section("Network", "Blue weights are positive and orange ones negative. Darker is larger.",
              network_drawing(fitted.model)) +
      of_rows +
      section("Input curves", "The learned curves that each column passes through.",
              input_curves(schema));
  replace_file(path, fmt::format(R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>growmlp: {0}</title><style>{1}</style>
<h1>A model of {0}</h1>
<table>{2}</table>
<main>{3}</main></html>
)",
                                 escaped(schema.targets[0].name) +
                                     (schema.targets.size() > 1 ? " and more" : ""),
                                 kStyle, facts(fitted, shown), sections));
}

}  // namespace

void write_report(const Fitted& fitted, const Table& table, const std::filesystem::path& path) {
  using namespace report;
  constexpr size_t kRowsDrawn = 2000;
  const Model& model = fitted.model;
  const Schema& schema = model.schema;
  const bool classes = schema.task == Task::classify;
  const Table kept = rows_with_targets(schema, conformed(schema, table), {}, Gaps::kept);
  const Score scored = score(model, kept);
  // An even draw, with no favour to rare classes.
  const Table drawn = draw_sample({}, kept, kRowsDrawn, Random(0)).table;

  std::string sections =
      classes ? section("Confusion matrix", "True classes down, predicted ones across.",
                        confusion_matrix(schema, scored))
              : section("Predicted against actual", "A perfect model would lie on the line.",
                        predicted_against_actual(model, drawn));
  sections += importance_section(model);
  if (!classes) {
    sections +=
        section("Residuals in row order", "A trend or waves mean that the rows drift: see --order.",
                residuals_in_order(model, drawn));
  }
  sections += effects_section(model, drawn);
  if (has_two_inputs(schema)) {
    sections +=
        section(classes ? "Decision boundary" : "Prediction",
                "Regions show the model, and dots the rows.", prediction_map(model, drawn).svg());
  }
  write_page(fitted,
             fmt::format("{}: {} on {} rows", path_of(kept.source()).filename().string(),
                         describe_error(schema, scored.error), scored.rows),
             sections, path);
}

void write_report(const Fitted& fitted, const std::filesystem::path& path) {
  const Model& model = fitted.model;
  const std::string sections =
      importance_section(model) + effects_section(model, synthetic_table(model));
  write_page(fitted, "rows that are made up from each column's range", sections, path);
}

}  // namespace growmlp

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "experiment.hpp"
#include "growmlp/error.hpp"
#include "option_kinds.hpp"

namespace growmlp::paper {
namespace {

using Experiment = void (*)(Lab&);
const std::vector<std::pair<std::string, Experiment>> kExperiments{
    {"spirals", run_spirals}, {"sines", run_sines},       {"gaussians", run_gaussians},
    {"radial", run_radial},   {"criteria", run_criteria}, {"sleep", run_sleep},
    {"di", run_di},           {"parity", run_parity}};

void print_row(const Figure& figure) {
  const auto cell = [](const std::optional<double>& value, const char* prefix = "") {
    return value ? fmt::format("{}{:.4g}", prefix, *value) : "";
  };
  fmt::print("{:<62} {:>9} {:>9} {:>10}  {}{}\n", figure.name, cell(figure.published),
             cell(figure.measured), cell(figure.at_most, "<= ") + cell(figure.at_least, ">= "),
             figure.missed() ? "MISSED " : "", figure.note);
}

nlohmann::ordered_json to_json(const Figure& figure) {
  using Json = nlohmann::ordered_json;
  const auto cell = [](const std::optional<double>& value) {
    return value ? Json(*value) : Json();
  };
  Json json{{"figure", figure.name},
            {"published", cell(figure.published)},
            {"measured", cell(figure.measured)}};
  if (figure.at_most) json["at_most"] = *figure.at_most;
  if (figure.at_least) json["at_least"] = *figure.at_least;
  if (figure.at_most || figure.at_least) json["reached"] = !figure.missed();
  if (!figure.note.empty()) json["note"] = figure.note;
  return json;
}

int run(int argc, char** argv) {
  const auto build = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
  Lab lab{{}, build / "tables", build / "figures", {}, {}};
  std::string chosen;
  bool json = false;
  std::vector<std::string> names{"all"};
  for (const auto& experiment : kExperiments) names.push_back(experiment.first);

  CLI::App app("Reruns the papers' experiments, and prints published and measured figures.",
               "growmlp-paper");
  app.add_option("EXPERIMENT", chosen)->required()->check(CLI::IsMember(names));
  app.add_option("--data", lab.data, "The folder with sleep.train.csv and sleep.test.csv")
      ->type_name("DIR");
  app.add_option("--tables", lab.tables, "The tables from scikit-learn (default: build/tables)")
      ->type_name("DIR");
  app.add_option("--figures", lab.pictures, "Where to draw (default: build/figures)")
      ->type_name("DIR");
  cli::add_hardware(app, lab.hardware);
  app.add_flag("--json", json, "Print one JSON list");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  create_directories(lab.pictures);
  if (!json)
    fmt::print("{:<62} {:>9} {:>9} {:>10}\n", "figure", "published", "measured", "must reach");
  auto list = nlohmann::ordered_json::array();
  for (const auto& [name, experiment] : kExperiments) {
    if (chosen != "all" && chosen != name) continue;
    experiment(lab);
    for (const Figure& figure : std::exchange(lab.figures, {})) {
      list.push_back(to_json(figure));
      if (!json) print_row(figure);
    }
  }
  if (json) fmt::print("{}\n", list.dump(1));
  return 0;
}

}  // namespace
}  // namespace growmlp::paper

int main(int argc, char** argv) {
  try {
    return growmlp::paper::run(argc, argv);
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "growmlp-paper: %s\n", error.what()));
    return dynamic_cast<const growmlp::InputError*>(&error) != nullptr ? 2 : 1;
  }
}
